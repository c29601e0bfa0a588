// The common functions.

#pragma once

#include "scalar_math.hpp"

namespace sycl {

namespace detail::scalar {

template <class T> T min(T x, T y) { return y < x ? y : x; }
template <class T> T max(T x, T y) { return x < y ? y : x; }

template <class T> T clamp(T x, T low, T high) {
    using Wide = widened_t<T>;
    if constexpr (is_real<T>)
        return __builtin_elementwise_minnum(__builtin_elementwise_maxnum(Wide(x), Wide(low)),
                                            Wide(high));
    else
        return scalar::min(scalar::max(x, low), high);
}

template <class T> T degrees(T x) { return x * widened_t<T>(180 / M_PI); }
template <class T> T radians(T x) { return x * widened_t<T>(M_PI / 180); }
template <class T> T step(T edge, T x) { return x < edge ? 0 : 1; }
template <class T> T sign(T x) { return x > 0 ? T(1) : x < 0 ? T(-1) : x == 0 ? x : T(0); }

template <class T> T mix(T x, T y, T share) {
    return scalar::mad<widened_t<T>>(widened_t<T>(y) - x, share, x);
}

template <class T> T smoothstep(T from, T to, T x) {
    using Wide = widened_t<T>;
    Wide t = scalar::clamp<Wide>((Wide(x) - from) / (Wide(to) - from), 0, 1);
    return t * t * scalar::mad<Wide>(t, -2, 3);
}

} // namespace detail::scalar

LOCKSTEP_GENERIC(1, degrees, real)
LOCKSTEP_GENERIC(1, radians, real)
LOCKSTEP_GENERIC(1, sign, real)
LOCKSTEP_GENERIC(2, step, real)
LOCKSTEP_GENERIC(3, mix, real)
LOCKSTEP_GENERIC(3, smoothstep, real)
LOCKSTEP_GENERIC(2, min, numeric)
LOCKSTEP_GENERIC(2, max, numeric)
LOCKSTEP_GENERIC(3, clamp, numeric)

// With scalar edges, the one template argument that a program may give is the type of `x`.
template <class X, class V = detail::if_elements<detail::whole_t<X>>>
V step(detail::element_t<V> edge, std::enable_if_t<true, X> x) {
    return step(edge, x);
}
template <class X, class V = detail::if_elements<detail::whole_t<X>>>
V smoothstep(detail::element_t<V> from, detail::element_t<V> to, std::enable_if_t<true, X> x) {
    return smoothstep(from, to, x);
}

// <algorithm> has these three for any one type. For vectors, swizzles and arrays, a more
// specialized overload keeps it from being chosen.
#define LOCKSTEP_SAME_TYPES(name, parameters, ...)                                                 \
    template <template <class, auto...> class C, class T, auto... Rest,                            \
              class V = detail::if_elements<detail::whole_t<C<T, Rest...>>>>                       \
    V name parameters {                                                                            \
        return detail::map_elements<V>([](auto... each) { return detail::scalar::name(each...); }, \
                                       __VA_ARGS__);                                               \
    }

LOCKSTEP_SAME_TYPES(min, (C<T, Rest...> x, C<T, Rest...> y), x, y)
LOCKSTEP_SAME_TYPES(max, (C<T, Rest...> x, C<T, Rest...> y), x, y)
LOCKSTEP_SAME_TYPES(clamp, (C<T, Rest...> x, C<T, Rest...> low, C<T, Rest...> high), x, low, high)

#undef LOCKSTEP_SAME_TYPES

} // namespace sycl
