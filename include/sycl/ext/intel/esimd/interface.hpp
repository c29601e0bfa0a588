// What vectors, masks and views have in common. It all rests on their `read` and `write`.

#pragma once

#include "region.hpp"

namespace sycl::ext::intel::esimd::detail {

template <class T, int N, bool IsMask>
using value_t = std::conditional_t<IsMask, simd_mask<N>, simd<T, N>>;

// Pointers and accessors.
template <class Memory, class = void> inline constexpr bool is_accessor = false;
template <class Memory>
inline constexpr bool is_accessor<Memory, std::void_t<decltype(&Memory::get_pointer)>> = true;
template <class Memory>
inline constexpr bool is_memory = std::is_pointer_v<Memory> || is_accessor<Memory>;

template <class Memory> auto *start_of(const Memory &memory) {
    if constexpr (std::is_pointer_v<Memory>)
        return memory;
    else
        return memory.get_pointer().get();
}
template <class Memory>
using stored_t = std::remove_pointer_t<decltype(start_of(std::declval<Memory>()))>;

// The bytes of some memory, which are constant if its elements are.
template <class Memory> auto *bytes_of(const Memory &memory) {
    using Byte = std::conditional_t<std::is_const_v<stored_t<Memory>>, const char, char>;
    return reinterpret_cast<Byte *>(start_of(memory));
}

template <class Self, class T, int N, bool IsMask> class vector_interface : public any_vector {
    struct no_scalar {};

public:
    using element_type = T;
    using raw_element_type = raw_t<T>;
    using value_type = value_t<T, N, IsMask>;
    using raw_vector_type = vector_type_t<T, N>;
    static constexpr int length = N;
    static constexpr bool is_mask = IsMask;

    operator std::conditional_t<N == 1, T, no_scalar>() const { return element(0); }

    raw_vector_type data() const { return self().read().data_ref(); }

    void merge(const value_type &chosen, const simd_mask<N> &mask) {
        merge(chosen, self().read(), mask);
    }
    void merge(const value_type &chosen, const value_type &otherwise, const simd_mask<N> &mask) {
        using Bits =
            std::conditional_t<sizeof(T) <= 2,
                               std::conditional_t<sizeof(T) == 1, std::int8_t, std::int16_t>,
                               std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>;
        const auto takes = __builtin_convertvector(mask.data_ref() != 0, vector_type_t<Bits, N>);
        value_type merged;
        merged.data_ref() = takes ? chosen.data_ref() : otherwise.data_ref();
        self().write(merged);
    }

    template <int Times> auto replicate() const { return replicate_w<Times, N>(0); }
    template <int Times, int Width> auto replicate_w(int offset) const {
        return replicate_vs_w_hs<Times, 0, Width, 1>(offset);
    }
    template <int Times, int Step, int Width> auto replicate_vs_w(int offset) const {
        return replicate_vs_w_hs<Times, Step, Width, 1>(offset);
    }
    template <int Times, int Step, int Width, int Stride>
    auto replicate_vs_w_hs(int offset = 0) const {
        using Pattern = pattern<T, Times, Step, Width, Stride>;
        static_assert(Pattern::span <= N, "the region is larger than the vector");
        value_t<T, Times * Width, IsMask> copies;
        Pattern::read(copies.data_ref(), self().read().bytes() + offset * sizeof(T));
        return copies;
    }

    template <class Indices, when<is_vector<Indices>> = 0>
    auto iselect(const Indices &indices) const {
        const auto &all = self().read();
        value_t<T, Indices::length, IsMask> picked{};
        for (int i = 0; i < Indices::length; i++)
            picked.data_ref()[i] = all.data_ref()[indices[i]];
        return picked;
    }
    void iupdate(int index, T value) { self()[index] = value; }
    template <class Indices, when<is_vector<Indices>> = 0>
    void iupdate(const Indices &indices, const value_t<T, Indices::length, IsMask> &values,
                 const simd_mask<Indices::length> &mask) {
        value_type all = self().read();
        for (int i = 0; i < Indices::length; i++)
            if (mask[i])
                all.data_ref()[indices[i]] = values.data_ref()[i];
        self().write(all);
    }

    std::uint16_t any() const { return __builtin_reduce_or(self().read().data_ref() != 0) != 0; }
    std::uint16_t all() const { return __builtin_reduce_and(self().read().data_ref() != 0) != 0; }

    void copy_from(const T *from, hint = {}) {
        value_type loaded;
        __builtin_memcpy(loaded.bytes(), from, N * sizeof(T));
        self().write(loaded);
    }
    void copy_to(T *to, hint = {}) const {
        __builtin_memcpy(static_cast<void *>(to), self().read().bytes(), N * sizeof(T));
    }
    template <class Accessor, when<is_accessor<Accessor>> = 0>
    void copy_from(const Accessor &from, std::uint64_t offset, hint = {}) {
        copy_from(reinterpret_cast<const T *>(bytes_of(from) + offset));
    }
    template <class Accessor, when<is_accessor<Accessor>> = 0>
    void copy_to(const Accessor &to, std::uint64_t offset, hint = {}) const {
        copy_to(reinterpret_cast<T *>(bytes_of(to) + offset));
    }

#define LOCKSTEP_COMPOUND(op)                                                                      \
    template <class Other, when<is_operand<Other>> = 0> Self &operator op## = (const Other &y) {   \
        self().write(self().read() op y);                                                          \
        return self();                                                                             \
    }
    LOCKSTEP_COMPOUND(+)
    LOCKSTEP_COMPOUND(-)
    LOCKSTEP_COMPOUND(*)
    LOCKSTEP_COMPOUND(/)
    LOCKSTEP_COMPOUND(%)
    LOCKSTEP_COMPOUND(&)
    LOCKSTEP_COMPOUND(|)
    LOCKSTEP_COMPOUND(^)
    LOCKSTEP_COMPOUND(<<)
    LOCKSTEP_COMPOUND(>>)
#undef LOCKSTEP_COMPOUND

    Self &operator++() { return *this += T(1); }
    Self &operator--() { return *this -= T(1); }
    value_type operator++(int) {
        const value_type before = self().read();
        ++*this;
        return before;
    }
    value_type operator--(int) {
        const value_type before = self().read();
        --*this;
        return before;
    }

protected:
    T element(int index) const {
        T value;
        __builtin_memcpy(static_cast<void *>(&value), self().read().bytes() + index * sizeof(T),
                         sizeof(T));
        return value;
    }

    template <class U> static constexpr int length_as() {
        static_assert(N * sizeof(T) % sizeof(U) == 0, "the new elements do not fill the vector");
        return N * sizeof(T) / sizeof(U);
    }

private:
    Self &self() { return static_cast<Self &>(*this); }
    const Self &self() const { return static_cast<const Self &>(*this); }
};

} // namespace sycl::ext::intel::esimd::detail
