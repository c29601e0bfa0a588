// The operators on vectors, masks and views, element by element.

#pragma once

#include "simd.hpp"

// They are found through the base class that all of those have.
namespace sycl::ext::intel::esimd::detail {

template <class... A> using if_vectors = when<are_operands<A...> && (is_vector<A> || ...)>;

// The same with no view of a single element and no scalar left, or else with nothing but those.
template <class... A> inline constexpr bool are_scalars = (acts_as_scalar<A> && ...);

template <class T> using computed_t = std::conditional_t<__is_same(T, oneapi::bfloat16), float, T>;

template <class A, class B>
using computed_simd = simd<computed_t<promoted_t<A, B>>, length_of<A, B>>;

template <class A, class B>
inline constexpr bool are_masks =
    (operand<A>::is_mask || operand<B>::is_mask) && (operand<A>::is_mask || is_scalar<A>) &&
    (operand<B>::is_mask || is_scalar<B>);

// A comparison of Clang's vectors gives -1 for true.
template <int N, class Truths> simd_mask<N> mask_of(const Truths &truths) {
    simd_mask<N> mask;
    mask.data_ref() = __builtin_convertvector(-truths, vector_type_t<std::uint16_t, N>);
    return mask;
}

// A product and a sum are separate calls here, and may still be fused, as on a GPU.
#define LOCKSTEP_ARITHMETIC(op, keeps_masks)                                                       \
    template <class A, class B, if_vectors<A, B> = 0> auto operator op(const A &a, const B &b) {   \
        _Pragma("clang fp contract(fast)");                                                        \
        if constexpr (are_scalars<A, B>) {                                                         \
            return element_t<A>(a) op element_t<B>(b);                                             \
        } else {                                                                                   \
            computed_simd<A, B> x = a, y = b;                                                      \
            x.data_ref() = x.data_ref() op y.data_ref();                                           \
            return value_t < promoted_t<A, B>, length_of<A, B>, keeps_masks && are_masks < A,      \
                   B >> (x);                                                                       \
        }                                                                                          \
    }
LOCKSTEP_ARITHMETIC(+, false)
LOCKSTEP_ARITHMETIC(-, false)
LOCKSTEP_ARITHMETIC(*, false)
LOCKSTEP_ARITHMETIC(/, false)
LOCKSTEP_ARITHMETIC(%, false)
LOCKSTEP_ARITHMETIC(<<, false)
LOCKSTEP_ARITHMETIC(>>, false)
LOCKSTEP_ARITHMETIC(&, true)
LOCKSTEP_ARITHMETIC(|, true)
LOCKSTEP_ARITHMETIC(^, true)
#undef LOCKSTEP_ARITHMETIC

#define LOCKSTEP_COMPARISON(op)                                                                    \
    template <class A, class B, if_vectors<A, B> = 0> auto operator op(const A &a, const B &b) {   \
        if constexpr (are_scalars<A, B>) {                                                         \
            return element_t<A>(a) op element_t<B>(b);                                             \
        } else {                                                                                   \
            const computed_simd<A, B> x = a, y = b;                                                \
            return mask_of<length_of<A, B>>(x.data_ref() op y.data_ref());                         \
        }                                                                                          \
    }
LOCKSTEP_COMPARISON(==)
LOCKSTEP_COMPARISON(!=)
LOCKSTEP_COMPARISON(<)
LOCKSTEP_COMPARISON(<=)
LOCKSTEP_COMPARISON(>)
LOCKSTEP_COMPARISON(>=)
#undef LOCKSTEP_COMPARISON

// Scalars keep the built-in operators, which skip their second operand.
template <class A, class B, when<are_operands<A, B> && !are_scalars<A, B>> = 0>
simd_mask<length_of<A, B>> operator&&(const A &a, const B &b) {
    return (a != 0) & (b != 0);
}
template <class A, class B, when<are_operands<A, B> && !are_scalars<A, B>> = 0>
simd_mask<length_of<A, B>> operator||(const A &a, const B &b) {
    return (a != 0) | (b != 0);
}

template <class A, if_vectors<A> = 0> auto operator!(const A &a) { return a == 0; }

template <class A, if_vectors<A> = 0> typename A::value_type operator+(const A &a) { return a; }

template <class A, if_vectors<A> = 0> typename A::value_type operator-(const A &a) {
    simd<computed_t<element_t<A>>, A::length> x = a;
    x.data_ref() = -x.data_ref();
    return x;
}

template <class A, if_vectors<A> = 0> typename A::value_type operator~(const A &a) {
    typename A::value_type x = a;
    x.data_ref() = ~x.data_ref();
    return x;
}

} // namespace sycl::ext::intel::esimd::detail
