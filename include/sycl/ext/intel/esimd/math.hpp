// Saturation, reductions and floating-point math. Each function takes vectors, views and scalars.

#pragma once

#include "simd.hpp"

namespace sycl::ext::intel::esimd {

namespace detail {

// Operands as a vector of `T`. Scalars count as vectors of one.
template <class T, class... A> using simd_for = simd<T, std::max(1, length_of<A...>)>;

// What a function of these operands gives: a scalar, if they are.
template <class T, class... A>
using result_t = std::enable_if_t<are_operands<A...>,
                                  std::conditional_t<(is_scalar<A> && ...), T, simd_for<T, A...>>>;

// The type of the first vector among the operands, or else of the first scalar.
template <class A, class B>
using leading_t = element_t<std::conditional_t<is_vector<B> && !is_vector<A>, B, A>>;

// Applies a scalar function in a loop that the device's compiler turns into vector code.
template <class T, int N, class Function, class... Rest>
simd<T, N> each(Function function, const simd<T, N> &first, const Rest &...rest) {
    simd<T, N> results;
    const auto apply = [&](int i) {
        const T result = function(first[i], rest[i]...);
        __builtin_memcpy(results.bytes() + i * sizeof(T), &result, sizeof(T));
    };
    if (__lockstep_is_device()) {
#pragma clang loop vectorize_width(N >= 16 ? 16 : N >= 8 ? 8 : 4) interleave(disable)
        for (int i = 0; i < N; i++)
            apply(i);
    } else {
        for (int i = 0; i < N; i++)
            apply(i);
    }
    return results;
}

// Combines the two halves of a vector until one element is left.
template <class T, int N, class Combine> T fold(const simd<T, N> &all, Combine combine) {
    if constexpr (N == 1) {
        return all;
    } else {
        const simd<T, N / 2> pairs =
            combine(all.template select<N / 2, 1>(0), all.template select<N / 2, 1>(N / 2));
        const simd<T, 1> total = fold(pairs, combine);
        return simd<T, 1>(N % 2 ? combine(total, all.template select<1, 1>(N - 1))[0] : total[0]);
    }
}

} // namespace detail

template <class A, class B, int N, detail::when<detail::are_operands<A, B, simd_mask<N>>> = 0>
auto merge(const A &chosen, const B &otherwise, const simd_mask<N> &mask) {
    simd<detail::leading_t<A, B>, N> merged = otherwise;
    merged.merge(chosen, mask);
    return merged;
}

// Converts to `T`, within its range if it is an integer, and within [0, 1] if it is not.
template <class T, class A> detail::result_t<T, A> saturate(const A &a) {
    using From = detail::computed_t<detail::element_t<A>>;
    using limits = std::numeric_limits<T>;
    using Result = detail::simd_for<T, A>;
    const detail::simd_for<From, A> x = a;
    if constexpr (!std::is_integral_v<T>) {
        return merge(merge(Result(1), Result(x), x > 1), Result(0), x > 0);
    } else if constexpr (!std::is_integral_v<From>) {
        // The largest `T` may round up as a float, but never down.
        const detail::simd_for<std::conditional_t<sizeof(From) == 8, double, float>, A> wide = x;
        Result result = merge(Result(wide), Result(0), wide == wide);
        result.merge(limits::max(), wide >= limits::max());
        result.merge(limits::min(), wide <= limits::min());
        return result;
    } else {
        Result result = x;
        if constexpr (std::numeric_limits<From>::digits > limits::digits)
            result.merge(limits::max(), x > From(limits::max()));
        if constexpr (std::is_signed_v<From> && (std::is_unsigned_v<T> || sizeof(T) < sizeof(From)))
            result.merge(limits::min(), x < From(limits::min()));
        return result;
    }
}

namespace detail {

// The last step of a function that may be asked to saturate.
template <class T, class Saturation, class U, int N> simd<T, N> finish(const simd<U, N> &result) {
    if constexpr (Saturation::value)
        return saturate<T>(result);
    else
        return result;
}

} // namespace detail

// The template arguments that name a function's types and length are optional.
#define LOCKSTEP_EXTREME(name)                                                                     \
    template <class T = void, int = 0, class A, class B, class Saturation = saturation_off_tag>    \
    detail::result_t<detail::given_or<T, detail::leading_t<A, B>>, A, B> name(                     \
        const A &a, const B &b, Saturation = {}) {                                                 \
        using Result = detail::given_or<T, detail::leading_t<A, B>>;                               \
        detail::simd_for<detail::computed_t<Result>, A, B> x = a, y = b;                           \
        if constexpr (std::is_integral_v<Result>)                                                  \
            x.data_ref() = __builtin_elementwise_##name(x.data_ref(), y.data_ref());               \
        else                                                                                       \
            x.data_ref() = __builtin_elementwise_##name##num(x.data_ref(), y.data_ref());          \
        return detail::finish<Result, Saturation>(x);                                              \
    }                                                                                              \
    template <class T = void, class = void, int = 0, class A>                                      \
    detail::given_or<T, detail::element_t<A>> h##name(const A &a) {                                \
        return detail::fold(a.read(), [](auto x, auto y) { return esimd::name(x, y); });           \
    }
LOCKSTEP_EXTREME(max)
LOCKSTEP_EXTREME(min)
#undef LOCKSTEP_EXTREME

template <class T = void, int = 0, class A, class Low, class High>
detail::result_t<detail::element_t<A>, A, Low, High> clamp(const A &a, const Low &low,
                                                           const High &high) {
    return esimd::min(esimd::max(a, low), high);
}

// The operation is `std::plus` or `std::multiplies`. Only the total is converted to `T`.
template <class T = void, class = void, int = 0, class A, template <class> class Operation, class U>
detail::given_or<T, detail::element_t<A>> reduce(const A &a, Operation<U>) {
    const simd<detail::promoted_t<A, A>, A::length> all = a;
    return detail::fold(all, Operation<void>());
}

template <class T = void, class = void, int = 0, class A>
detail::result_t<detail::given_or<T, detail::element_t<A>>, A> abs(const A &a) {
    detail::simd_for<detail::computed_t<detail::element_t<A>>, A> x = a;
    if constexpr (std::is_unsigned_v<detail::element_t<A>>) {
        return detail::simd_for<detail::given_or<T, detail::element_t<A>>, A>(x);
    } else {
        x.data_ref() = __builtin_elementwise_abs(x.data_ref());
        if constexpr (std::is_integral_v<detail::element_t<A>>)
            return detail::simd_for<std::make_unsigned_t<detail::element_t<A>>, A>(x);
        else
            return x;
    }
}

namespace detail {

// Only doubles are not computed as floats.
template <class... A>
using real_simd =
    simd_for<std::conditional_t<(__is_same(element_t<A>, double) && ...), double, float>, A...>;

} // namespace detail

#define LOCKSTEP_REAL_FUNCTION(name, statement)                                                    \
    template <class T = void, int = 0, class A, class Saturation = saturation_off_tag>             \
    detail::result_t<detail::given_or<T, detail::element_t<A>>, A> name(const A &a,                \
                                                                        Saturation = {}) {         \
        detail::real_simd<A> x = a;                                                                \
        statement;                                                                                 \
        return detail::finish<detail::given_or<T, detail::element_t<A>>, Saturation>(x);           \
    }
#define LOCKSTEP_INSTRUCTION(name, built_in)                                                       \
    LOCKSTEP_REAL_FUNCTION(name, x.data_ref() = __builtin_elementwise_##built_in(x.data_ref()))
#define LOCKSTEP_FROM_LIBRARY(name, scalar)                                                        \
    LOCKSTEP_REAL_FUNCTION(name, x = detail::each([](auto v) { return scalar(v); }, x))

LOCKSTEP_INSTRUCTION(sqrt, sqrt)
LOCKSTEP_INSTRUCTION(sqrt_ieee, sqrt)
LOCKSTEP_INSTRUCTION(rndd, floor)
LOCKSTEP_INSTRUCTION(floor, floor)
LOCKSTEP_INSTRUCTION(rndu, ceil)
LOCKSTEP_INSTRUCTION(ceil, ceil)
LOCKSTEP_INSTRUCTION(rnde, roundeven)
LOCKSTEP_INSTRUCTION(rndz, trunc)
LOCKSTEP_INSTRUCTION(trunc, trunc)
LOCKSTEP_REAL_FUNCTION(inv, x = 1 / x)
LOCKSTEP_REAL_FUNCTION(rsqrt, x = 1 / esimd::sqrt(x))
LOCKSTEP_FROM_LIBRARY(exp, sycl::exp)
LOCKSTEP_FROM_LIBRARY(exp2, sycl::exp2)
LOCKSTEP_FROM_LIBRARY(log, sycl::log)
LOCKSTEP_FROM_LIBRARY(log2, sycl::log2)
LOCKSTEP_FROM_LIBRARY(sin, sycl::native::sin)
LOCKSTEP_FROM_LIBRARY(cos, sycl::native::cos)

#define LOCKSTEP_REAL_PAIR(name, expression)                                                       \
    template <class T = void, int = 0, class A, class B, class Saturation = saturation_off_tag>    \
    detail::result_t<detail::given_or<T, detail::leading_t<A, B>>, A, B> name(                     \
        const A &a, const B &b, Saturation = {}) {                                                 \
        using Result = detail::given_or<T, detail::leading_t<A, B>>;                               \
        const detail::real_simd<detail::simd_for<Result, A, B>> x = a, y = b;                      \
        return detail::finish<Result, Saturation>(expression);                                     \
    }
LOCKSTEP_REAL_PAIR(div_ieee, x / y)
LOCKSTEP_REAL_PAIR(pow, detail::each([](auto u, auto v) { return sycl::pow(u, v); }, x, y))

} // namespace sycl::ext::intel::esimd

namespace sycl::ext::intel::experimental::esimd {

namespace detail = intel::esimd::detail;
using intel::esimd::saturation_off_tag;

LOCKSTEP_REAL_FUNCTION(frc, x -= intel::esimd::floor(x))
LOCKSTEP_FROM_LIBRARY(acos, sycl::acos)
LOCKSTEP_FROM_LIBRARY(asin, sycl::asin)
LOCKSTEP_FROM_LIBRARY(atan, sycl::atan)
LOCKSTEP_FROM_LIBRARY(tanh, sycl::tanh)
LOCKSTEP_REAL_PAIR(atan2, detail::each([](auto u, auto v) { return sycl::atan2(u, v); }, x, y))
LOCKSTEP_REAL_PAIR(fmod, detail::each([](auto u, auto v) { return sycl::fmod(u, v); }, x, y))

template <class = void, int = 0, class A, class B, class C>
detail::result_t<detail::element_t<A>, A, B, C> fma(const A &a, const B &b, const C &c) {
    detail::simd_for<detail::computed_t<detail::element_t<A>>, A, B, C> x = a, y = b, z = c;
    x.data_ref() = __builtin_elementwise_fma(x.data_ref(), y.data_ref(), z.data_ref());
    return x;
}

} // namespace sycl::ext::intel::experimental::esimd

#undef LOCKSTEP_REAL_PAIR
#undef LOCKSTEP_FROM_LIBRARY
#undef LOCKSTEP_INSTRUCTION
#undef LOCKSTEP_REAL_FUNCTION

namespace sycl {

// These keep SYCL's error bounds.
#define LOCKSTEP_PRECISE(name)                                                                     \
    template <int N> auto name(const ext::intel::esimd::simd<float, N> &x) {                       \
        return ext::intel::esimd::detail::each([](float v) { return sycl::name(v); }, x);          \
    }
LOCKSTEP_PRECISE(sin)
LOCKSTEP_PRECISE(cos)
LOCKSTEP_PRECISE(exp)
LOCKSTEP_PRECISE(log)
#undef LOCKSTEP_PRECISE

} // namespace sycl
