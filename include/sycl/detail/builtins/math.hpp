// The math functions.

#pragma once

#include "scalar_math.hpp"

namespace sycl {

// The compiler gives device code its own versions of the C library's functions.
#define LOCKSTEP_C(arity, name) LOCKSTEP_REAL(arity, name, __builtin_##name##f, __builtin_##name)
#define LOCKSTEP_OWN(arity, name)                                                                  \
    LOCKSTEP_REAL(arity, name, detail::scalar::name, detail::scalar::name)

LOCKSTEP_C(1, acos)
LOCKSTEP_C(1, acosh)
LOCKSTEP_C(1, asin)
LOCKSTEP_C(1, asinh)
LOCKSTEP_C(1, atan)
LOCKSTEP_C(1, atanh)
LOCKSTEP_C(1, cbrt)
LOCKSTEP_C(1, ceil)
LOCKSTEP_C(1, cos)
LOCKSTEP_C(1, cosh)
LOCKSTEP_C(1, erf)
LOCKSTEP_C(1, erfc)
LOCKSTEP_C(1, exp)
LOCKSTEP_C(1, exp2)
LOCKSTEP_C(1, expm1)
LOCKSTEP_C(1, fabs)
LOCKSTEP_C(1, floor)
LOCKSTEP_C(1, lgamma)
LOCKSTEP_C(1, log)
LOCKSTEP_C(1, log10)
LOCKSTEP_C(1, log1p)
LOCKSTEP_C(1, log2)
LOCKSTEP_C(1, logb)
LOCKSTEP_C(1, rint)
LOCKSTEP_C(1, round)
LOCKSTEP_C(1, sin)
LOCKSTEP_C(1, sinh)
LOCKSTEP_C(1, tan)
LOCKSTEP_C(1, tanh)
LOCKSTEP_C(1, tgamma)
LOCKSTEP_C(1, trunc)
LOCKSTEP_C(2, atan2)
LOCKSTEP_C(2, copysign)
LOCKSTEP_C(2, fdim)
LOCKSTEP_C(2, fmax)
LOCKSTEP_C(2, fmin)
LOCKSTEP_C(2, fmod)
LOCKSTEP_C(2, hypot)
LOCKSTEP_C(2, pow)
LOCKSTEP_C(2, remainder)
LOCKSTEP_OWN(1, acospi)
LOCKSTEP_OWN(1, asinpi)
LOCKSTEP_OWN(1, atanpi)
LOCKSTEP_OWN(1, cospi)
LOCKSTEP_OWN(1, exp10)
LOCKSTEP_OWN(1, rsqrt)
LOCKSTEP_OWN(1, sinpi)
LOCKSTEP_OWN(1, tanpi)
LOCKSTEP_OWN(2, atan2pi)
LOCKSTEP_OWN(2, maxmag)
LOCKSTEP_OWN(2, minmag)
LOCKSTEP_OWN(2, powr)
LOCKSTEP_OWN(3, mad)
LOCKSTEP_REAL(1, sqrt, __builtin_elementwise_sqrt, __builtin_elementwise_sqrt)

#undef LOCKSTEP_OWN
#undef LOCKSTEP_C

// Through `float`, a half result would be rounded twice.
LOCKSTEP_SCALAR(3, fma, half, double, __builtin_fma)
LOCKSTEP_SCALAR(3, fma, float, float, __builtin_fmaf)
LOCKSTEP_SCALAR(3, fma, double, double, __builtin_fma)
LOCKSTEP_OVER_ELEMENTS(3, sycl, fma)

LOCKSTEP_SCALAR(2, nextafter, half, half, detail::scalar::nextafter)
LOCKSTEP_SCALAR(2, nextafter, float, float, detail::scalar::nextafter)
LOCKSTEP_SCALAR(2, nextafter, double, double, detail::scalar::nextafter)
LOCKSTEP_OVER_ELEMENTS(2, sycl, nextafter)

#define LOCKSTEP_WITH_COUNT(name)                                                                  \
    template <class = void> half name(half x, int n) { return detail::scalar::name<float>(x, n); } \
    template <class = void> float name(float x, int n) { return detail::scalar::name(x, n); }      \
    template <class = void> double name(double x, int n) { return detail::scalar::name(x, n); }    \
    template <class X, class N, class V = detail::real_elements_t<1, X>,                           \
              class Counts = detail::reshaped_t<V, int>>                                           \
    std::enable_if_t<detail::fits_shape<Counts, N>, V> name(X x, N n) {                            \
        return detail::generate<V>(                                                                \
            [&](int i) { return name(x[i], detail::element_at<Counts>(n, i)); });                  \
    }

LOCKSTEP_WITH_COUNT(ldexp)
LOCKSTEP_WITH_COUNT(pown)
LOCKSTEP_WITH_COUNT(rootn)

#undef LOCKSTEP_WITH_COUNT

template <class = void> int ilogb(half x) { return detail::scalar::ilogb(float(x)); }
template <class = void> int ilogb(float x) { return detail::scalar::ilogb(x); }
template <class = void> int ilogb(double x) { return detail::scalar::ilogb(x); }
template <class... A, class V = detail::real_elements_t<1, A...>>
detail::reshaped_t<V, int> ilogb(A... x) {
    return detail::map_elements<detail::reshaped_t<V, int>>(
        [](detail::widened_t<detail::element_t<V>> each) { return detail::scalar::ilogb(each); },
        x...);
}

template <class Code, class Bits = detail::element_t<Code>,
          std::enable_if_t<std::is_unsigned_v<Bits> && (sizeof(Bits) > 1), int> = 0>
auto nan(Code code) {
    using T = std::conditional_t<sizeof(Bits) == 2, half,
                                 std::conditional_t<sizeof(Bits) == 4, float, double>>;
    return detail::map_elements<detail::reshaped_t<detail::whole_t<Code>, T>>(
        [](Bits bits) {
            return detail::from_bits<T>(bits |
                                        detail::bits_of(std::numeric_limits<T>::quiet_NaN()));
        },
        code);
}
// These take what converts to a code.
template <int = 0> half nan(unsigned short code) { return nan<unsigned short>(code); }
template <int = 0> float nan(unsigned int code) { return nan<unsigned int>(code); }
template <int = 0> double nan(unsigned long code) { return nan<unsigned long>(code); }

namespace detail {

// Returns what `f` returns for each element, and stores through `out` what it writes.
template <class Second, class Pointer, class F, class... A>
shape_t<A...> with_second_result(const Pointer &out, F f, const A &...a) {
    using V = shape_t<A...>;
    Second seconds[has_elements<V> ? operand<V>::size : 1];
    V first = generate<V>([&](int i) { return f(element_at<V>(a, i)..., &seconds[i]); });
    *out = generate<reshaped_t<V, Second>>([&](int i) { return seconds[i]; });
    return first;
}

// The shape of a call whose last argument points to as many of `Second`.
template <class Pointer, class Second, class V>
using if_points_to = std::enable_if_t<
    __is_same(std::decay_t<decltype(*std::declval<Pointer>())>, reshaped_t<V, Second>), V>;

} // namespace detail

// Scalars have overloads of their own, whose one template parameter is the pointer.
#define LOCKSTEP_FOR_EACH_REAL(declare, ...)                                                       \
    declare(half, __VA_ARGS__) declare(float, __VA_ARGS__) declare(double, __VA_ARGS__)
#define LOCKSTEP_SCALAR_WITH_POINTER(Real, name, arity)                                            \
    template <class Pointer>                                                                       \
    auto name(LOCKSTEP_PARAMETERS_##arity(Real), Pointer second)                                   \
        -> decltype(name<LOCKSTEP_TYPES_##arity(Real), Pointer>(LOCKSTEP_ARGUMENTS_##arity(Real),  \
                                                                second)) {                         \
        return name<LOCKSTEP_TYPES_##arity(Real), Pointer>(LOCKSTEP_ARGUMENTS_##arity(Real),       \
                                                           second);                                \
    }
#define LOCKSTEP_TYPES_1(T) T
#define LOCKSTEP_TYPES_2(T) T, T

// `Second` and `Wide` may name the element type `T`.
#define LOCKSTEP_TWO_RESULTS(name, Second, Wide)                                                   \
    template <class X, class Pointer, class V = detail::real_shape_t<1, X>,                        \
              class T = detail::element_t<V>>                                                      \
    detail::if_points_to<Pointer, Second, V> name(X x, Pointer second) {                           \
        return detail::with_second_result<Second>(                                                 \
            second, [](T each, Second *out) { return detail::scalar::name<Wide>(each, out); }, x); \
    }                                                                                              \
    LOCKSTEP_FOR_EACH_REAL(LOCKSTEP_SCALAR_WITH_POINTER, name, 1)

LOCKSTEP_TWO_RESULTS(fract, T, T)
LOCKSTEP_TWO_RESULTS(modf, T, T)
LOCKSTEP_TWO_RESULTS(sincos, T, T)
LOCKSTEP_TWO_RESULTS(frexp, int, detail::widened_t<T>)
LOCKSTEP_TWO_RESULTS(lgamma_r, int, detail::widened_t<T>)

#undef LOCKSTEP_TWO_RESULTS

template <class X, class Y, class Pointer, class V = detail::real_shape_t<2, X, Y>>
detail::if_points_to<Pointer, int, V> remquo(X x, Y y, Pointer quotient) {
    using Wide = detail::widened_t<detail::element_t<V>>;
    return detail::with_second_result<int>(
        quotient, [](Wide a, Wide b, int *out) { return detail::scalar::remquo(a, b, out); }, x, y);
}
LOCKSTEP_FOR_EACH_REAL(LOCKSTEP_SCALAR_WITH_POINTER, remquo, 2)

#undef LOCKSTEP_FOR_EACH_REAL
#undef LOCKSTEP_SCALAR_WITH_POINTER
#undef LOCKSTEP_TYPES_1
#undef LOCKSTEP_TYPES_2

} // namespace sycl
