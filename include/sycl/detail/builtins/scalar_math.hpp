// The math functions that the C library lacks or defines differently, on float and double.
// A device takes them from its OpenCL C library, and the host computes them in long double.

#pragma once

#include <cmath>

#include "overloads.hpp"

namespace sycl::detail {

namespace on_host {

using wide = long double;
inline constexpr wide pi = 3.141592653589793238462643383279502884L;

inline wide acospi(wide x) { return __builtin_acosl(x) / pi; }
inline wide asinpi(wide x) { return __builtin_asinl(x) / pi; }
inline wide atanpi(wide x) { return __builtin_atanl(x) / pi; }
inline wide atan2pi(wide y, wide x) { return __builtin_atan2l(y, x) / pi; }
inline wide exp10(wide x) { return __builtin_powl(10, x); }
inline wide rsqrt(wide x) { return 1 / __builtin_sqrtl(x); }
inline wide pown(wide x, int n) { return __builtin_powl(x, n); }

// The reductions of the angle are exact, and so are the zeros and poles.
inline wide sinpi(wide x) {
    wide angle = __builtin_remainderl(x, 2), size = __builtin_fabsl(angle);
    wide sine = __builtin_sinl(pi * (size > 0.5L ? 1 - size : size));
    return __builtin_copysignl(sine, sine == 0 ? x : angle);
}

inline wide cospi(wide x) {
    return __builtin_sinl(pi * (0.5L - __builtin_fabsl(__builtin_remainderl(x, 2))));
}

inline wide tanpi(wide x) { return sinpi(x) / cospi(x); }

inline wide powr(wide x, wide y) {
    bool is_extreme = x == 0 || __builtin_isinf(x);
    if (!(x >= 0) || y != y || (is_extreme && y == 0) || (x == 1 && __builtin_isinf(y)))
        return NAN;
    return __builtin_powl(__builtin_fabsl(x), y);
}

inline wide rootn(wide x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    wide root = __builtin_powl(__builtin_fabsl(x), 1.0L / n);
    return n % 2 ? __builtin_copysignl(root, x) : root;
}

// The C library may give only three bits of the quotient, and SYCL asks for seven.
template <class T> T remquo(T x, T y, int *quotient) {
    wide divisor = __builtin_fabsl(y), rest = __builtin_fmodl(__builtin_fabsl(x), 128 * divisor);
    wide whole = __builtin_rintl((rest - __builtin_remainderl(rest, divisor)) / divisor);
    *quotient = whole == whole ? int(whole) % 128 * (top_bit(x) == top_bit(y) ? 1 : -1) : 0;
    return T(__builtin_remainderl(x, y));
}

template <class T> T frexp(T x, int *exponent) { return std::frexp(x, exponent); }

} // namespace on_host

// `symbol` is the function's name after its length, and `f` and `d` are its mangled parameters.
#define LOCKSTEP_FROM_LIBRARY(name, symbol, f, d, parameters, ...)                                 \
    namespace on_device {                                                                          \
    float name(parameters(float)) noexcept __asm__("_Z" symbol f);                                 \
    double name(parameters(double)) noexcept __asm__("_Z" symbol d);                               \
    }                                                                                              \
    namespace scalar {                                                                             \
    template <class T> T name(parameters(T)) {                                                     \
        if (__lockstep_is_device())                                                                \
            return on_device::name(__VA_ARGS__);                                                   \
        return T(on_host::name(__VA_ARGS__));                                                      \
    }                                                                                              \
    }
#define LOCKSTEP_UNARY(length, name)                                                               \
    LOCKSTEP_FROM_LIBRARY(name, #length #name, "f", "d", LOCKSTEP_PARAMETERS_1, x)
#define LOCKSTEP_WITH_COUNT(T) T x, int n
#define LOCKSTEP_WITH_EXPONENT(T) T x, int *n
#define LOCKSTEP_WITH_QUOTIENT(T) T x, T y, int *n

LOCKSTEP_UNARY(6, acospi)
LOCKSTEP_UNARY(6, asinpi)
LOCKSTEP_UNARY(6, atanpi)
LOCKSTEP_UNARY(5, cospi)
LOCKSTEP_UNARY(5, sinpi)
LOCKSTEP_UNARY(5, tanpi)
LOCKSTEP_UNARY(5, exp10)
LOCKSTEP_UNARY(5, rsqrt)
LOCKSTEP_FROM_LIBRARY(atan2pi, "7atan2pi", "ff", "dd", LOCKSTEP_PARAMETERS_2, x, y)
LOCKSTEP_FROM_LIBRARY(powr, "4powr", "ff", "dd", LOCKSTEP_PARAMETERS_2, x, y)
LOCKSTEP_FROM_LIBRARY(pown, "4pown", "fi", "di", LOCKSTEP_WITH_COUNT, x, n)
LOCKSTEP_FROM_LIBRARY(rootn, "5rootn", "fi", "di", LOCKSTEP_WITH_COUNT, x, n)
LOCKSTEP_FROM_LIBRARY(frexp, "5frexp", "fPi", "dPi", LOCKSTEP_WITH_EXPONENT, x, n)
LOCKSTEP_FROM_LIBRARY(remquo, "6remquo", "ffPi", "ddPi", LOCKSTEP_WITH_QUOTIENT, x, y, n)

#undef LOCKSTEP_WITH_QUOTIENT
#undef LOCKSTEP_WITH_EXPONENT
#undef LOCKSTEP_WITH_COUNT
#undef LOCKSTEP_UNARY
#undef LOCKSTEP_FROM_LIBRARY

namespace scalar {

template <class T> T ldexp(T x, int n) { return std::ldexp(x, n); }

template <class T> T mad(T x, T y, T z) {
#pragma clang fp contract(on)
    return x * y + z;
}

template <class T> T maxmag(T x, T y) {
    T a = __builtin_elementwise_abs(x), b = __builtin_elementwise_abs(y);
    return a > b ? x : b > a ? y : __builtin_elementwise_maxnum(x, y);
}

template <class T> T minmag(T x, T y) {
    T a = __builtin_elementwise_abs(x), b = __builtin_elementwise_abs(y);
    return a < b ? x : b < a ? y : __builtin_elementwise_minnum(x, y);
}

// Serves every width, which a detour through `float` would not.
template <class T> T nextafter(T x, T y) {
    if (x != x || y != y)
        return x + y;
    if (x == y)
        return y;
    if (x == 0)
        return y < 0 ? -std::numeric_limits<T>::denorm_min() : std::numeric_limits<T>::denorm_min();
    return from_bits<T>(static_cast<bits_t<T>>(bits_of(x) + ((x < y) == (x > 0) ? 1 : -1)));
}

// The C library and OpenCL C disagree on the result for a NaN, and programs compare it with this.
template <class T> int ilogb(T x) { return x != x ? FP_ILOGBNAN : std::ilogb(x); }

// Each of these has a second result.

template <class T> T fract(T x, T *whole) {
    constexpr T below_one = 1 - std::numeric_limits<T>::epsilon() / 2;
    widened_t<T> wide = x, floor = __builtin_elementwise_floor(wide);
    *whole = floor;
    if (x == 0 || __builtin_isinf(wide))
        return __builtin_elementwise_copysign(widened_t<T>(0), wide);
    T part = wide - floor;
    return below_one < part ? below_one : part;
}

template <class T> T modf(T x, T *whole) {
    widened_t<T> wide = x, truncated = __builtin_elementwise_trunc(wide);
    *whole = truncated;
    return __builtin_elementwise_copysign(__builtin_isinf(wide) ? 0 : wide - truncated, wide);
}

template <class T> T sincos(T x, T *cosine) {
    *cosine = std::cos(widened_t<T>(x));
    return std::sin(widened_t<T>(x));
}

template <class T> T lgamma_r(T x, int *sign) {
    T whole = __builtin_elementwise_floor(x);
    bool is_even = __builtin_elementwise_floor(whole / 2) * 2 == whole;
    *sign = x > 0 ? 1 : !(whole < x) ? 0 : is_even ? 1 : -1;
    return std::lgamma(x);
}

} // namespace scalar
} // namespace sycl::detail
