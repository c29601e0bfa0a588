// Integer functions, and masks as bits.

#pragma once

#include "math.hpp"

namespace sycl::ext::intel::esimd {

namespace detail {

template <class A> using unsigned_simd = simd_for<std::make_unsigned_t<element_t<A>>, A>;

// The result has the type `T`, if that is given.
template <class T, class A, class... Rest>
using same_or = result_t<given_or<T, element_t<A>>, A, Rest...>;

template <class T, int N> simd<T, N> leading_zeros(simd<T, N> x) {
    const simd<T, N> width = 8 * sizeof(T);
    x.data_ref() = __builtin_elementwise_clzg(x.data_ref(), width.data_ref());
    return x;
}

// A shift counts modulo 32, or 64 for such elements.
template <class A, class B> simd_for<int, A, B> shift_count(const B &count) {
    return simd_for<int, A, B>(count) & (sizeof(element_t<A>) == 8 ? 63 : 31);
}

// A shift to the left is done in 64 bits, so that it can saturate.
template <class A, class B>
using long_simd =
    simd_for<std::conditional_t<std::is_signed_v<element_t<A>>, std::int64_t, std::uint64_t>, A, B>;

} // namespace detail

// Bit `i` says whether element `i` is not zero.
template <int = 0, class A, detail::when<detail::is_vector<A>> = 0> unsigned pack_mask(const A &a) {
    static_assert(A::length <= 32, "a mask of more than 32 elements does not fit");
    using Bits __attribute__((ext_vector_type(32))) = bool;
    simd<detail::element_t<A>, 32> padded = 0;
    padded.template select<A::length, 1>() = a;
    return __builtin_bit_cast(unsigned, __builtin_convertvector(padded.data_ref() != 0, Bits));
}

template <class = void, int = 0, class A> unsigned ballot(const A &a) { return pack_mask(a); }

template <int N> simd_mask<N> unpack_mask(unsigned bits) {
    static_assert(N <= 32, "a mask of more than 32 elements does not fit");
    return (bits & 1u << simd<unsigned, N>(0, 1)) != 0;
}

template <class = void, int = 0, class A> detail::result_t<std::uint32_t, A> cbit(const A &a) {
    detail::unsigned_simd<A> x = a;
    x.data_ref() = __builtin_elementwise_popcount(x.data_ref());
    return x;
}

// The place of the lowest bit that is set; all ones if there is none.
template <class = void, int = 0, class A> detail::same_or<void, A> fbl(const A &a) {
    detail::unsigned_simd<A> x = a, none = -1;
    x.data_ref() = __builtin_elementwise_ctzg(x.data_ref(), none.data_ref());
    return x;
}

// How many bits lie above the highest that is set, or that differs from the sign; all ones if none.
template <class = void, int = 0, class A> detail::same_or<void, A> fbh(const A &a) {
    detail::simd_for<detail::element_t<A>, A> x = a;
    x.merge(~x, x < 0);
    return merge(-1, detail::leading_zeros(x), x == 0);
}

template <class T = void, class = void, int = 0, class A, class B,
          class Saturation = saturation_off_tag>
detail::same_or<T, A, B> shl(const A &a, const B &count, Saturation = {}) {
    using Result = detail::given_or<T, detail::element_t<A>>;
    const detail::long_simd<A, B> x = a;
    const auto by = detail::shift_count<A>(count);
    auto result = detail::finish<Result, Saturation>(x << by);
    if constexpr (Saturation::value && sizeof(detail::element_t<A>) == 8) {
        const auto loses_bits = x << by >> by != x;
        result.merge(std::numeric_limits<Result>::max(), loses_bits && x > 0);
        result.merge(std::numeric_limits<Result>::min(), loses_bits && x < 0);
    }
    return result;
}

// A narrow element is promoted to `int`, and only then taken as signed or unsigned.
#define LOCKSTEP_RIGHT_SHIFT(name, Operand)                                                        \
    template <class T = void, class = void, int = 0, class A, class B,                             \
              class Saturation = saturation_off_tag>                                               \
    detail::same_or<T, A, B> name(const A &a, const B &count, Saturation = {}) {                   \
        using Promoted = detail::promoted_t<A, A>;                                                 \
        const auto shifted = detail::simd_for<Operand, A, B>(a) >> detail::shift_count<A>(count);  \
        return detail::finish<detail::given_or<T, detail::element_t<A>>, Saturation>(shifted);     \
    }
LOCKSTEP_RIGHT_SHIFT(shr, Promoted)
LOCKSTEP_RIGHT_SHIFT(lsr, std::make_unsigned_t<Promoted>)
LOCKSTEP_RIGHT_SHIFT(asr, std::make_signed_t<Promoted>)
#undef LOCKSTEP_RIGHT_SHIFT

#define LOCKSTEP_ROTATION(name, funnel)                                                            \
    template <class T = void, class = void, int = 0, class A, class B>                             \
    detail::same_or<T, A, B> name(const A &a, const B &count) {                                    \
        detail::simd_for<detail::element_t<A>, A, B> x = a, by = count;                            \
        x.data_ref() = __builtin_elementwise_##funnel(x.data_ref(), x.data_ref(), by.data_ref());  \
        return x;                                                                                  \
    }
LOCKSTEP_ROTATION(rol, fshl)
LOCKSTEP_ROTATION(ror, fshr)
#undef LOCKSTEP_ROTATION

template <class Carry, class A, class B>
detail::same_or<void, Carry, A, B> addc(Carry &carry, const A &a, const B &b) {
    const detail::simd_for<detail::element_t<Carry>, Carry> x = a, sum = x + b;
    carry = decltype(x)(sum < x);
    return sum;
}

template <class Borrow, class A, class B>
detail::same_or<void, Borrow, A, B> subb(Borrow &borrow, const A &a, const B &b) {
    const detail::simd_for<detail::element_t<Borrow>, Borrow> x = a, y = b;
    borrow = decltype(x)(x < y);
    return x - y;
}

// Adds to `sum` the products of the four bytes of each element, which are signed if that is.
template <class T, class Sum, class A, class B, int N, class Saturation = saturation_off_tag>
simd<T, N> dp4a(const simd<Sum, N> &sum, const simd<A, N> &a, const simd<B, N> &b,
                Saturation = {}) {
    const auto byte = [](const auto &x, int index) { return simd<int, N>(x << 8 * index >> 24); };
    simd<std::int64_t, N> total = sum;
    for (int index = 0; index < 4; index++)
        total += byte(a, index) * byte(b, index);
    return detail::finish<T, Saturation>(total);
}

// The truth table of a function of three bits, to be written as an expression in these.
enum class bfn_t : std::uint8_t { x = 0xAA, y = 0xCC, z = 0xF0 };
constexpr bfn_t operator~(bfn_t a) { return bfn_t(~int(a)); }
constexpr bfn_t operator&(bfn_t a, bfn_t b) { return bfn_t(int(a) & int(b)); }
constexpr bfn_t operator|(bfn_t a, bfn_t b) { return bfn_t(int(a) | int(b)); }
constexpr bfn_t operator^(bfn_t a, bfn_t b) { return bfn_t(int(a) ^ int(b)); }

template <bfn_t Table, class = void, int = 0, class A, class B, class C>
detail::same_or<void, A, B, C> bfn(const A &a, const B &b, const C &c) {
    detail::simd_for<detail::element_t<A>, A, B, C> x = a, y = b, z = c, result = 0;
#pragma unroll
    for (int row = 0; row < 8; row++)
        if (int(Table) >> row & 1)
            result |= (row & 1 ? x : ~x) & (row & 2 ? y : ~y) & (row & 4 ? z : ~z);
    return result;
}

} // namespace sycl::ext::intel::esimd

namespace sycl::ext::intel::experimental::esimd {

template <class T = void, class = void, int = 0, class A> detail::same_or<T, A> lzd(const A &a) {
    return detail::leading_zeros(detail::simd_for<std::uint32_t, A>(a));
}

} // namespace sycl::ext::intel::experimental::esimd
