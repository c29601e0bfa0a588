// The functions of a warp. Each is one meeting or more, at which the lanes of a mask wait for each
// other.

#pragma once

#include "threads.hpp"

extern "C" {
__device__ unsigned __lockstep_warp_meet(unsigned kind, unsigned mask, unsigned value,
                                         unsigned lane);
__device__ unsigned long __lockstep_sub_group_ballot(int);
__device__ __attribute__((const)) size_t __lockstep_sub_group_local_id();
}

namespace lockstep {

// Lanes meet only those that ask for the same.
enum meeting { sync, ballot, shuffle_index, shuffle_up, shuffle_down, shuffle_xor };

LOCKSTEP_DEVICE unsigned lane() { return unsigned(__lockstep_sub_group_local_id()); }

template <meeting Kind, unsigned Word = 0, unsigned Count>
__device__ void shuffle_words(unsigned mask, unsigned (&words)[Count], unsigned source) {
    words[Word] = __lockstep_warp_meet(Kind, mask, words[Word], source);
    if constexpr (Word + 1 < Count)
        shuffle_words<Kind, Word + 1>(mask, words, source);
}

template <meeting Kind, class T> __device__ T shuffle(unsigned mask, T value, unsigned source) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, __builtin_addressof(value), sizeof(T));
    shuffle_words<Kind>(mask, words, source);
    __builtin_memcpy((void *)__builtin_addressof(value), words, sizeof(T));
    return value;
}

// The lane that a shuffle reads, in segments of `width`. One that would leave its segment stays.
template <meeting Kind> __device__ unsigned source_of(unsigned operand, unsigned width) {
    const unsigned own = lane(), first = own & -width, distance = operand & 31;
    const unsigned other = Kind == shuffle_index  ? first | (distance & (width - 1))
                           : Kind == shuffle_up   ? own - distance
                           : Kind == shuffle_down ? own + distance
                                                  : own ^ distance;
    const bool is_within = Kind == shuffle_up ? int(other) >= int(first)
                                              : Kind == shuffle_index || other < first + width;
    return is_within ? other : own;
}

// Shows `visit` the value of each lane that takes part, with that lane.
template <class T, class Visit> __device__ void visit_lanes(unsigned mask, T value, Visit visit) {
    const unsigned members = __lockstep_warp_meet(ballot, mask, 1, 0);
    for (unsigned other = 0; other < 32; other++) {
        const bool is_member = members >> other & 1;
        const T theirs = shuffle<shuffle_index>(mask, value, other);
        if (is_member)
            visit(theirs, other);
    }
}

template <class T> __device__ bool have_same_bits(T x, T y) {
    unsigned long bits[2] = {};
    __builtin_memcpy(&bits[0], &x, sizeof x);
    __builtin_memcpy(&bits[1], &y, sizeof y);
    return bits[0] == bits[1];
}

} // namespace lockstep

LOCKSTEP_DEVICE unsigned __activemask() { return unsigned(__lockstep_sub_group_ballot(1)); }
LOCKSTEP_DEVICE void __syncwarp(unsigned mask = ~0u) {
    __lockstep_warp_meet(lockstep::sync, mask, 0, 0);
}
LOCKSTEP_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) {
    return __lockstep_warp_meet(lockstep::ballot, mask, predicate != 0, 0);
}
LOCKSTEP_DEVICE int __any_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
LOCKSTEP_DEVICE int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}
LOCKSTEP_DEVICE int __uni_sync(unsigned mask, int predicate) {
    return __all_sync(mask, predicate) | __all_sync(mask, !predicate);
}

// Those without a mask work among the lanes that are together.
#ifdef __HIPCC__
LOCKSTEP_DEVICE unsigned long long __ballot(int predicate) {
    return __lockstep_sub_group_ballot(predicate != 0);
}
#else
LOCKSTEP_DEVICE unsigned __ballot(int predicate) {
    return unsigned(__lockstep_sub_group_ballot(predicate != 0));
}
#endif
LOCKSTEP_DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
LOCKSTEP_DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }

#define LOCKSTEP_SHUFFLE(T, name, kind, Operand)                                                   \
    LOCKSTEP_YIELDING __device__ T name##_sync(unsigned mask, T value, Operand operand,            \
                                               int width = 32) {                                   \
        return lockstep::shuffle<lockstep::kind>(                                                  \
            mask, value, lockstep::source_of<lockstep::kind>(operand, width));                     \
    }                                                                                              \
    LOCKSTEP_YIELDING __device__ T name(T value, Operand operand, int width = 32) {                \
        return name##_sync(__activemask(), value, operand, width);                                 \
    }

#define LOCKSTEP_SHUFFLES(T)                                                                       \
    LOCKSTEP_SHUFFLE(T, __shfl, shuffle_index, int)                                                \
    LOCKSTEP_SHUFFLE(T, __shfl_up, shuffle_up, unsigned)                                           \
    LOCKSTEP_SHUFFLE(T, __shfl_down, shuffle_down, unsigned)                                       \
    LOCKSTEP_SHUFFLE(T, __shfl_xor, shuffle_xor, int)

#define LOCKSTEP_WARP_FUNCTIONS(T)                                                                 \
    LOCKSTEP_SHUFFLES(T)                                                                           \
    LOCKSTEP_YIELDING __device__ unsigned __match_any_sync(unsigned mask, T value) {               \
        return lockstep::matches(mask, value);                                                     \
    }                                                                                              \
    LOCKSTEP_YIELDING __device__ unsigned __match_all_sync(unsigned mask, T value,                 \
                                                           int *are_same) {                        \
        *are_same = lockstep::matches(mask, value) == __ballot_sync(mask, 1);                      \
        return *are_same ? mask : 0;                                                               \
    }

namespace lockstep {
template <class T> __device__ unsigned matches(unsigned mask, T value) {
    unsigned found = 0;
    visit_lanes(mask, value, [&](T theirs, unsigned other) {
        found |= unsigned(have_same_bits(theirs, value)) << other;
    });
    return found;
}
} // namespace lockstep

LOCKSTEP_WARP_FUNCTIONS(int)
LOCKSTEP_WARP_FUNCTIONS(unsigned)
LOCKSTEP_WARP_FUNCTIONS(long)
LOCKSTEP_WARP_FUNCTIONS(unsigned long)
LOCKSTEP_WARP_FUNCTIONS(long long)
LOCKSTEP_WARP_FUNCTIONS(unsigned long long)
LOCKSTEP_WARP_FUNCTIONS(float)
LOCKSTEP_WARP_FUNCTIONS(double)

#define LOCKSTEP_REDUCE(T, name, start, step)                                                      \
    LOCKSTEP_YIELDING __device__ T __reduce_##name##_sync(unsigned mask, T value) {                \
        T all = start;                                                                             \
        lockstep::visit_lanes(mask, value, [&](T x, unsigned) { all = step; });                    \
        return all;                                                                                \
    }

LOCKSTEP_REDUCE(int, add, 0, unsigned(all) + x)
LOCKSTEP_REDUCE(int, min, value, x < all ? x : all)
LOCKSTEP_REDUCE(int, max, value, x > all ? x : all)
LOCKSTEP_REDUCE(unsigned, add, 0, all + x)
LOCKSTEP_REDUCE(unsigned, min, value, x < all ? x : all)
LOCKSTEP_REDUCE(unsigned, max, value, x > all ? x : all)
LOCKSTEP_REDUCE(unsigned, and, value, all &x)
LOCKSTEP_REDUCE(unsigned, or, value, all | x)
LOCKSTEP_REDUCE(unsigned, xor, 0, all ^ x)

#undef LOCKSTEP_REDUCE
#undef LOCKSTEP_WARP_FUNCTIONS
