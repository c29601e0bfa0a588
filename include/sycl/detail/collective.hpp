// The device's collectives: reductions and scans of numbers, shuffles of anything, and ballots.

#pragma once

#include <cstdint>
#include <utility>

#include "memory.hpp"
#include "values/bit_cast.hpp"

#define LOCKSTEP_COLLECTIVE extern "C" __attribute__((convergent))

namespace sycl::detail {

enum class fold_form { reduce, inclusive_scan, exclusive_scan };

// A tag for each way to combine numbers, by the vocabulary's name for it.
namespace by {
struct add;
struct mul;
struct smin;
struct smax;
struct umin;
struct umax;
struct and_;
struct or_;
struct xor_;
struct fadd;
struct fmul;
struct fmin;
struct fmax;
} // namespace by

// Tells the checker that the whole sub-group must come here.
LOCKSTEP_COLLECTIVE void __lockstep_sub_group_together() noexcept;

// `name` keeps the underscore before it, since `and`, `or` and `xor` cannot be macro arguments.
#define LOCKSTEP_FOLD(T, suffix, tag, name)                                                        \
    LOCKSTEP_COLLECTIVE T __lockstep_group_reduce##name##suffix(T) noexcept;                       \
    LOCKSTEP_COLLECTIVE T __lockstep_group_inclusive_scan##name##suffix(T) noexcept;               \
    LOCKSTEP_COLLECTIVE T __lockstep_group_exclusive_scan##name##suffix(T) noexcept;               \
    LOCKSTEP_COLLECTIVE T __lockstep_sub_group_reduce##name##suffix(T) noexcept;                   \
    LOCKSTEP_COLLECTIVE T __lockstep_sub_group_inclusive_scan##name##suffix(T) noexcept;           \
    LOCKSTEP_COLLECTIVE T __lockstep_sub_group_exclusive_scan##name##suffix(T) noexcept;           \
    template <memory_scope Members, fold_form Form> T fold_number(by::tag *, T x) noexcept {       \
        constexpr bool wide = Members == memory_scope::work_group;                                 \
        if (!__lockstep_is_device())                                                               \
            return x;                                                                              \
        if constexpr (!wide)                                                                       \
            __lockstep_sub_group_together();                                                       \
        if constexpr (Form == fold_form::reduce)                                                   \
            return wide ? __lockstep_group_reduce##name##suffix(x)                                 \
                        : __lockstep_sub_group_reduce##name##suffix(x);                            \
        else if constexpr (Form == fold_form::inclusive_scan)                                      \
            return wide ? __lockstep_group_inclusive_scan##name##suffix(x)                         \
                        : __lockstep_sub_group_inclusive_scan##name##suffix(x);                    \
        else                                                                                       \
            return wide ? __lockstep_group_exclusive_scan##name##suffix(x)                         \
                        : __lockstep_sub_group_exclusive_scan##name##suffix(x);                    \
    }

#define LOCKSTEP_SHUFFLE(T, suffix)                                                                \
    LOCKSTEP_COLLECTIVE T __lockstep_group_shuffle##suffix(T, std::uint32_t) noexcept;             \
    LOCKSTEP_COLLECTIVE T __lockstep_sub_group_shuffle##suffix(T, std::uint32_t) noexcept;         \
    template <memory_scope Members> T shuffle_number(T x, std::uint32_t from) noexcept {           \
        if (!__lockstep_is_device())                                                               \
            return x;                                                                              \
        return Members == memory_scope::work_group                                                 \
                   ? __lockstep_group_shuffle##suffix(x, from)                                     \
                   : __lockstep_sub_group_shuffle##suffix(x, from);                                \
    }

#define LOCKSTEP_INTEGER(T, suffix)                                                                \
    LOCKSTEP_SHUFFLE(T, suffix)                                                                    \
    LOCKSTEP_FOLD(T, suffix, add, _add)                                                            \
    LOCKSTEP_FOLD(T, suffix, mul, _mul)                                                            \
    LOCKSTEP_FOLD(T, suffix, smin, _smin)                                                          \
    LOCKSTEP_FOLD(T, suffix, smax, _smax)                                                          \
    LOCKSTEP_FOLD(T, suffix, umin, _umin)                                                          \
    LOCKSTEP_FOLD(T, suffix, umax, _umax)                                                          \
    LOCKSTEP_FOLD(T, suffix, and_, _and)                                                           \
    LOCKSTEP_FOLD(T, suffix, or_, _or)                                                             \
    LOCKSTEP_FOLD(T, suffix, xor_, _xor)
#define LOCKSTEP_FLOAT(T, suffix)                                                                  \
    LOCKSTEP_SHUFFLE(T, suffix)                                                                    \
    LOCKSTEP_FOLD(T, suffix, fadd, _fadd)                                                          \
    LOCKSTEP_FOLD(T, suffix, fmul, _fmul)                                                          \
    LOCKSTEP_FOLD(T, suffix, fmin, _fmin)                                                          \
    LOCKSTEP_FOLD(T, suffix, fmax, _fmax)

LOCKSTEP_INTEGER(std::uint8_t, _i8)
LOCKSTEP_INTEGER(std::uint16_t, _i16)
LOCKSTEP_INTEGER(std::uint32_t, _i32)
LOCKSTEP_INTEGER(std::uint64_t, _i64)
LOCKSTEP_FLOAT(_Float16, _f16)
LOCKSTEP_FLOAT(float, _f32)
LOCKSTEP_FLOAT(double, _f64)

LOCKSTEP_COLLECTIVE std::uint64_t __lockstep_sub_group_ballot(std::int32_t) noexcept;

#undef LOCKSTEP_FLOAT
#undef LOCKSTEP_INTEGER
#undef LOCKSTEP_SHUFFLE
#undef LOCKSTEP_FOLD
#undef LOCKSTEP_COLLECTIVE

// A bit for each work-item of the sub-group that passes true.
inline std::uint64_t ballot(bool predicate) noexcept {
    return __lockstep_is_device() ? __lockstep_sub_group_ballot(predicate) : predicate;
}

template <memory_scope Members, class Part, std::size_t... Index>
void shuffle_parts(void *object, std::uint32_t from, std::index_sequence<Index...>) noexcept {
    Part parts[sizeof...(Index)];
    __builtin_memcpy(parts, object, sizeof parts);
    ((parts[Index] = shuffle_number<Members>(parts[Index], from)), ...);
    __builtin_memcpy(object, parts, sizeof parts);
}

// The `x` of another work-item. Across a work-group, all must name the same one.
template <memory_scope Members, class T> T shuffle(T x, std::uint32_t from) noexcept {
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return shuffle_number<Members>(x, from);
    } else {
        // Parts that match the members stay in their registers. Most members have four bytes.
        constexpr std::size_t size = std::is_scalar_v<T> && sizeof(T) == 8 ? 8
                                     : sizeof(T) % 4 == 0                  ? 4
                                     : sizeof(T) % 2 == 0                  ? 2
                                                                           : 1;
        shuffle_parts<Members, bits_t<char[size]>>(__builtin_addressof(x), from,
                                                   std::make_index_sequence<sizeof(T) / size>());
        return x;
    }
}

} // namespace sycl::detail
