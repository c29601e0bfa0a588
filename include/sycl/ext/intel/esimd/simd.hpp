// simd and simd_mask: vectors of any length that hold their elements.

#pragma once

#include "simd_view.hpp"

namespace sycl::ext::intel::esimd {

namespace detail {

template <class Self, class T, int N, bool IsMask>
class stored_vector : public vector_interface<Self, T, N, IsMask> {
    using interface = vector_interface<Self, T, N, IsMask>;
    using raw = vector_type_t<T, N>;
    static_assert(N > 0 && is_scalar<T> && !__is_same(T, bool), "a simd holds one or more numbers");

public:
    static constexpr bool is_view = false, is_dense = true;

    stored_vector() = default;
    stored_vector(const raw &elements) : elements_(elements) {}
    stored_vector(const T (&&elements)[N]) { this->copy_from(elements); }
    template <class Other, when<are_operands<Self, Other>> = 0> stored_vector(const Other &other) {
        if constexpr (operand<Other>::length > 1)
            convert(other.read());
        else
            elements_ = __builtin_bit_cast(raw_t<T>, T(element_t<Other>(other)));
    }
    // A template, so that `simd(0)` is no null pointer.
    template <class U, when<__is_same(U, T)> = 0> explicit stored_vector(const U *from, hint = {}) {
        this->copy_from(from);
    }
    template <class Accessor, when<is_accessor<Accessor>> = 0>
    explicit stored_vector(const Accessor &from, std::uint64_t offset, hint = {}) {
        this->copy_from(from, offset);
    }

    const Self &read() const { return static_cast<const Self &>(*this); }
    Self &write(const Self &value) { return static_cast<Self &>(*this) = value; }
    raw &data_ref() { return elements_; }
    const raw &data_ref() const { return elements_; }
    char *bytes() { return reinterpret_cast<char *>(&elements_); }
    const char *bytes() const { return reinterpret_cast<const char *>(&elements_); }

    template <int Size, int Stride> auto select(int offset = 0) & {
        return view<region1d_t<T, Size, Stride>>(offset);
    }
    template <int Size, int Stride> auto select(int offset = 0) const & {
        return this->template replicate_vs_w_hs<1, 0, Size, Stride>(offset);
    }

    auto operator[](int index) & { return select<1, 1>(index); }
    T operator[](int index) const & { return this->element(index); }

    template <class U> auto bit_cast_view() & {
        return view<region1d_t<U, interface::template length_as<U>(), 1>>(0);
    }
    template <class U> auto bit_cast_view() const & {
        return simd<U, interface::template length_as<U>()>(reinterpret_cast<const U *>(bytes()));
    }
    template <class U, int Height, int Width> auto bit_cast_view() & {
        static_assert(Height * Width == interface::template length_as<U>(), "the sizes differ");
        return view<region2d_t<U, Height, 1, Width, 1>>(0);
    }

private:
    template <class Region> auto view(int offset) {
        return simd_view<Self, Region>(static_cast<Self &>(*this), offset);
    }

    // A bfloat16 is the upper half of a float, and converts by way of one.
    template <class From> void convert(const From &from) {
        using U = element_t<From>;
        using Bits = vector_type_t<std::uint32_t, N>;
        if constexpr (__is_same(U, T)) {
            elements_ = from.data_ref();
        } else if constexpr (__is_same(U, oneapi::bfloat16)) {
            const Bits bits = __builtin_convertvector(from.data_ref(), Bits) << 16;
            convert(simd<float, N>(reinterpret_cast<const float *>(&bits)));
        } else if constexpr (__is_same(T, oneapi::bfloat16)) {
            const simd<float, N> wide = from;
            const Bits bits = wide.template bit_cast_view<std::uint32_t>().data_ref();
            const Bits nearest = bits + 0x7fff + (bits >> 16 & 1);
            const auto is_nan = wide.data_ref() != wide.data_ref();
            elements_ = __builtin_convertvector((is_nan ? bits | 0x400000 : nearest) >> 16, raw);
        } else {
            elements_ = __builtin_convertvector(from.data_ref(), raw);
        }
    }

    raw elements_;
};

} // namespace detail

template <class T, int N> class simd : public detail::stored_vector<simd<T, N>, T, N, false> {
    using base = detail::stored_vector<simd, T, N, false>;

public:
    using base::base;
    simd() = default;

    // The elements `first`, `first + step` and so on.
    simd(T first, T step) : simd(counting(std::make_integer_sequence<int, N>()) * step + first) {}

private:
    template <int... Index> static simd counting(std::integer_sequence<int, Index...>) {
        return simd<int, N>(detail::vector_type_t<int, N>{Index...});
    }
};

// An element is set if it is not zero.
template <int N>
class simd_mask : public detail::stored_vector<simd_mask<N>, std::uint16_t, N, true> {
    using base = detail::stored_vector<simd_mask, std::uint16_t, N, true>;

public:
    using base::base;
    simd_mask() = default;
};

template <class To, class From, detail::when<detail::is_vector<From>> = 0>
simd<To, From::length> convert(const From &from) {
    return from;
}

} // namespace sycl::ext::intel::esimd

#include "operators.hpp"
