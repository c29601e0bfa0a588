// Conversions between scalars under a rounding mode.

#pragma once

#include "half.hpp"

namespace sycl {

enum class rounding_mode { automatic, rte, rtz, rtp, rtn };

namespace detail {

// Floating-point types of any width, the classes among them included.
template <class T>
inline constexpr bool is_inexact = std::is_floating_point_v<T> || std::is_class_v<T>;

// `automatic` goes by the type converted from, so unlike a cast it rounds to nearest.
template <rounding_mode Mode, class T> T round_to_whole(T x) {
    if constexpr (Mode == rounding_mode::rte || Mode == rounding_mode::automatic)
        return __builtin_elementwise_roundeven(x);
    else if constexpr (Mode == rounding_mode::rtp)
        return __builtin_elementwise_ceil(x);
    else if constexpr (Mode == rounding_mode::rtn)
        return __builtin_elementwise_floor(x);
    else
        return x;
}

// Whether `rounded` is above `exact` (1), below it (-1), or neither.
template <class To, class From> int rounding_direction(To rounded, From exact) {
    if constexpr (is_inexact<From>) {
        auto wide = static_cast<From>(rounded);
        return (wide > exact) - (wide < exact);
    } else {
        // Rounding may have left the range of the integer type.
        constexpr float end = 2.f * float(std::numeric_limits<From>::max() / 2 + 1);
        if (rounded >= end || rounded < -end)
            return rounded > 0 ? 1 : -1;
        auto whole = static_cast<From>(rounded);
        return (whole > exact) - (whole < exact);
    }
}

// Takes the nearest value, and moves to its neighbor if it lies on the wrong side.
template <class To, rounding_mode Mode, class From> To round_directed(From x) {
    auto nearest = static_cast<To>(x);
    bool is_negative = top_bit(nearest);
    int outwards = rounding_direction(nearest, x) * (is_negative ? -1 : 1);
    bool wants_outer = Mode == (is_negative ? rounding_mode::rtn : rounding_mode::rtp);
    int step = wants_outer ? outwards < 0 : -(outwards > 0);
    return from_bits<To>(static_cast<bits_t<To>>(bits_of(nearest) + step));
}

template <class To, rounding_mode Mode, class From> To convert_scalar(From x) {
    constexpr bool is_directed = Mode != rounding_mode::automatic && Mode != rounding_mode::rte;
    if constexpr (__is_same(To, From))
        return x;
    else if constexpr (std::is_enum_v<From>)
        return convert_scalar<To, Mode>(static_cast<std::underlying_type_t<From>>(x));
    else if constexpr (std::is_enum_v<To>)
        return static_cast<To>(convert_scalar<std::underlying_type_t<To>, Mode>(x));
    else if constexpr (std::is_class_v<From>)
        return convert_scalar<To, Mode>(static_cast<float>(x));
    else if constexpr (is_inexact<From> && !is_inexact<To>)
        return static_cast<To>(round_to_whole<Mode>(x));
    else if constexpr (is_inexact<To> && is_directed &&
                       std::numeric_limits<From>::digits > std::numeric_limits<To>::digits)
        return round_directed<To, Mode>(x);
    else
        return static_cast<To>(x);
}

} // namespace detail
} // namespace sycl
