// The geometric functions.

#pragma once

#include "math.hpp"

namespace sycl {

namespace detail {

template <class V> inline constexpr int dimensions_of = has_elements<V> ? operand<V>::size : 1;

template <int Arity, class... A>
using point_t = std::enable_if_t<dimensions_of<shape_t<A...>> <= 4, real_shape_t<Arity, A...>>;

// The coordinates of a point of any shape, in the precision in which to compute.
template <class V, class A> auto coordinates(const A &point) {
    return generate<vec<widened_t<element_t<V>>, dimensions_of<V>>>(
        [&](int i) { return element_at<V>(point, i); });
}

template <class V, class T, int N> V point_at(const vec<T, N> &x) {
    return generate<V>([&](int i) { return x[i]; });
}

template <class T, int N> T sum_of_products(const vec<T, N> &x, const vec<T, N> &y) {
    T sum = x[0] * y[0];
    for_each_element<N - 1>([&](int i) { sum = scalar::mad(x[i + 1], y[i + 1], sum); });
    return sum;
}

// A sum of squares that overflowed, or is so small that it may have lost bits, is taken again from
// the vector times this. It is 1 for any other sum.
template <class T> T rescuing_scale(T squares) {
    if constexpr (__is_same(T, float))
        return squares < 0x1p-100f ? 0x1p+100f : squares > __FLT_MAX__ ? 0x1p-66f : 1;
    else
        return squares < 0x1p-960 ? 0x1p+600 : squares > __DBL_MAX__ ? 0x1p-600 : 1;
}

template <class T, int N> T careful_length(const vec<T, N> &x) {
    T squares = sum_of_products(x, x), scale = rescuing_scale(squares);
    if (__builtin_expect(scale != 1, 0))
        return sycl::sqrt(sum_of_products(x * scale, x * scale)) / scale;
    return sycl::sqrt(squares);
}

template <class T, int N> vec<T, N> quick_direction(const vec<T, N> &x) {
    T squares = sum_of_products(x, x);
    return x * sycl::rsqrt(squares == 0 ? 1 : squares);
}

template <class T, int N> vec<T, N> careful_direction(vec<T, N> x) {
    T squares = sum_of_products(x, x), scale = rescuing_scale(squares);
    if (__builtin_expect(scale == 1, 1))
        return x * sycl::rsqrt(squares);
    x *= scale;
    if (sum_of_products(x, x) > std::numeric_limits<T>::max())
        x = generate<vec<T, N>>(
            [&](int i) { return sycl::copysign(T(__builtin_isinf(x[i])), x[i]); });
    return quick_direction(x);
}

} // namespace detail

template <class... A, class V = detail::point_t<2, A...>> detail::element_t<V> dot(A... points) {
    return detail::sum_of_products(detail::coordinates<V>(points)...);
}

template <class... A, class V = detail::point_t<2, A...>,
          std::enable_if_t<detail::dimensions_of<V> >= 3, int> = 0>
V cross(A... points) {
    auto product = [](auto x, auto y) {
        return detail::generate<V>([&](int i) {
            int next = (i + 1) % 3, last = (i + 2) % 3;
            return i == 3 ? 0 : detail::scalar::mad(x[next], y[last], -x[last] * y[next]);
        });
    };
    return product(detail::coordinates<V>(points)...);
}

template <class... A, class V = detail::point_t<1, A...>> detail::element_t<V> length(A... point) {
    return detail::careful_length(detail::coordinates<V>(point)...);
}

template <class... A, class V = detail::point_t<2, A...>>
detail::element_t<V> distance(A... points) {
    return detail::careful_length((detail::coordinates<V>(points) - ...));
}

template <class... A, class V = detail::point_t<1, A...>> V normalize(A... point) {
    return detail::point_at<V>(detail::careful_direction(detail::coordinates<V>(point)...));
}

template <class... A, class V = detail::point_t<1, A...>>
detail::element_t<V> fast_length(A... point) {
    return sycl::sqrt(detail::sum_of_products(detail::coordinates<V>(point)...,
                                              detail::coordinates<V>(point)...));
}

template <class... A, class V = detail::point_t<2, A...>>
detail::element_t<V> fast_distance(A... points) {
    return sycl::fast_length((detail::coordinates<V>(points) - ...));
}

template <class... A, class V = detail::point_t<1, A...>> V fast_normalize(A... point) {
    return detail::point_at<V>(detail::quick_direction(detail::coordinates<V>(point)...));
}

} // namespace sycl
