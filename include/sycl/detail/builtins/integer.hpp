// The integer functions. `min`, `max` and `clamp` are among the common functions.

#pragma once

#include "overloads.hpp"

namespace sycl {

namespace detail::on_device {
// A device has no integers of 128 bits.
std::int64_t mul_hi(std::int64_t, std::int64_t) noexcept __asm__("_Z6mul_hill");
std::uint64_t mul_hi(std::uint64_t, std::uint64_t) noexcept __asm__("_Z6mul_himm");
} // namespace detail::on_device

namespace detail::scalar {

template <class T> inline constexpr int width = sizeof(T) * 8;

// The integer of `Bytes` bytes that is signed if `T` is.
template <class T, std::size_t Bytes>
using resized_t = std::conditional_t<std::is_signed_v<T>, signed_of_size<Bytes>,
                                     std::make_unsigned_t<signed_of_size<Bytes>>>;

// Sums and products of these wrap around.
template <class T> constexpr auto modular(T x) { return bits_of(x) + 0u; }

template <class T> T abs(T x) {
    if constexpr (is_real<T>)
        return __builtin_elementwise_abs(widened_t<T>(x));
    else
        return x < 0 ? 0 - modular(x) : x;
}

template <class T> T abs_diff(T x, T y) {
    return x < y ? modular(y) - modular(x) : modular(x) - modular(y);
}

template <class T> T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }
template <class T> T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }
template <class T> T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
template <class T> T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
template <class T> T clz(T x) { return __builtin_clzg(bits_of(x), width<T>); }
template <class T> T ctz(T x) { return __builtin_ctzg(bits_of(x), width<T>); }
template <class T> T popcount(T x) { return __builtin_popcountg(bits_of(x)); }
template <class T> T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }

// Operands of more than 24 bits may give any result.
template <class T> T mul24(T x, T y) { return modular(x) * modular(y); }
template <class T> T mad24(T x, T y, T z) { return modular(x) * modular(y) + modular(z); }

template <class T> T mul_hi(T x, T y) {
    if constexpr (sizeof(T) < 8) {
        return resized_t<T, 2 * sizeof(T)>(x) * y >> width<T>;
    } else {
        if (__lockstep_is_device())
            return on_device::mul_hi(resized_t<T, 8>(x), resized_t<T, 8>(y));
        return std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>(x) * y >> 64;
    }
}

template <class T> T mad_hi(T x, T y, T z) { return modular(mul_hi(x, y)) + modular(z); }

// The sum is formed in two words, and fits if the upper one only extends the lower.
template <class T> T mad_sat(T x, T y, T z) {
    T low = modular(x) * modular(y) + modular(z);
    T high = mul_hi(x, y) - (z < 0) + (bits_of(low) < bits_of(z));
    if (high == T(-(low < 0)))
        return low;
    return high < 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

} // namespace detail::scalar

LOCKSTEP_GENERIC(1, abs, numeric)
LOCKSTEP_GENERIC(1, clz, integer)
LOCKSTEP_GENERIC(1, ctz, integer)
LOCKSTEP_GENERIC(1, popcount, integer)
LOCKSTEP_GENERIC(2, abs_diff, integer)
LOCKSTEP_GENERIC(2, add_sat, integer)
LOCKSTEP_GENERIC(2, hadd, integer)
LOCKSTEP_GENERIC(2, mul24, integer)
LOCKSTEP_GENERIC(2, mul_hi, integer)
LOCKSTEP_GENERIC(2, rhadd, integer)
LOCKSTEP_GENERIC(2, rotate, integer)
LOCKSTEP_GENERIC(2, sub_sat, integer)
LOCKSTEP_GENERIC(3, mad24, integer)
LOCKSTEP_GENERIC(3, mad_hi, integer)
LOCKSTEP_GENERIC(3, mad_sat, integer)

template <class High, class Low, class V = detail::integer_shape_t<1, High>,
          class T = detail::element_t<V>, class Lows = detail::reshaped_t<V, detail::bits_t<T>>,
          std::enable_if_t<sizeof(T) < 8 && __is_same(detail::whole_t<Low>, Lows), int> = 0>
auto upsample(High high, Low low) {
    using Wide = detail::scalar::resized_t<T, 2 * sizeof(T)>;
    return detail::generate<detail::reshaped_t<V, Wide>>([&](int i) {
        return detail::bits_t<Wide>(detail::element_at<V>(high, i)) << detail::scalar::width<T> |
               detail::element_at<Lows>(low, i);
    });
}

} // namespace sycl
