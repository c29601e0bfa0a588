// The intrinsics that name their rounding, and those that move bits between types.
//
// Each rounds to nearest, finds on which side the exact result lies, and steps there if it must.

#pragma once

#include "bits.hpp"
#include "c_library.hpp"

namespace lockstep {

enum rounding { rn, rz, ru, rd };

// `excess` has the sign of the exact result less `nearest`.
template <rounding Mode, class T, class Excess> __device__ T rounded(T nearest, Excess excess) {
    const bool up = excess > 0 && (Mode == ru || (Mode == rz && nearest < 0));
    const bool down = excess < 0 && (Mode == rd || (Mode == rz && nearest > 0));
    return up || down ? std::nextafter(nearest, T(up ? INFINITY : -INFINITY)) : nearest;
}

// The same, where an infinity from finite operands lies beyond the exact result.
template <rounding Mode, class T, class Excess>
__device__ T bounded(T nearest, Excess excess, bool are_finite) {
    return rounded<Mode>(nearest, !are_finite           ? 0
                                  : std::isinf(nearest) ? -Excess(nearest)
                                                        : excess);
}

// What is lost in rounding `x + y` to `sum`.
template <class T> __device__ T lost(T x, T y, T sum) {
#pragma clang fp contract(off) reassociate(off)
    return std::fabs(x) < std::fabs(y) ? x - (sum - y) : y - (sum - x);
}

template <rounding Mode, class T> __device__ T add(T x, T y) {
#pragma clang fp contract(off) reassociate(off)
    // Only in rounding down do opposites cancel to a negative zero.
    const T sum = Mode == rd ? -(-x - y) : x + y;
    return Mode == rn ? sum
                      : bounded<Mode>(sum, lost(x, y, sum), std::isfinite(x) && std::isfinite(y));
}

// The sign of `x * y - z`, however small that is. The three are finite, and z is near the product.
template <class T> __device__ T beyond(T x, T y, T z) {
    int x_exponent, y_exponent;
    const T x_part = std::frexp(x, &x_exponent), y_part = std::frexp(y, &y_exponent);
    return std::fma(x_part, y_part, -std::ldexp(z, -x_exponent - y_exponent));
}

template <rounding Mode, class T> __device__ T multiply(T x, T y) {
#pragma clang fp contract(off) reassociate(off)
    const T product = x * y;
    return Mode == rn ? product
                      : bounded<Mode>(product, beyond(x, y, product),
                                      std::isfinite(x) && std::isfinite(y));
}

template <rounding Mode, class T> __device__ T divide(T x, T y) {
#pragma clang fp reciprocal(off)
    const T quotient = x / y;
    if (Mode == rn)
        return quotient;
    const T rest = quotient == 0 ? x : -beyond(quotient, y, x);
    return bounded<Mode>(quotient, y < 0 ? -rest : rest,
                         std::isfinite(x) && std::isfinite(y) && y != 0);
}

template <rounding Mode, class T> __device__ T root(T x) {
    const T nearest = std::sqrt(x);
    return Mode == rn ? nearest
                      : bounded<Mode>(nearest, -beyond(nearest, nearest, x), std::isfinite(x));
}

template <rounding Mode, class T> __device__ T fuse(T x, T y, T z) {
#pragma clang fp contract(off) reassociate(off)
    const T nearest = Mode == rd ? -std::fma(-x, y, -z) : std::fma(x, y, z);
    if (Mode == rn)
        return nearest;
    // The error of a fused product, by Boldo and Muller's method, scaled so that none of it is
    // lost.
    int x_exponent, y_exponent;
    const T x_part = std::frexp(x, &x_exponent), y_part = std::frexp(y, &y_exponent);
    const int scale = -x_exponent - y_exponent;
    const T z_scaled = std::ldexp(z, scale),
            z_part = z_scaled == 0 && z != 0
                         ? std::copysign(T(sizeof(T) == 4 ? __FLT_MIN__ : __DBL_MIN__), z)
                         : z_scaled;
    const T high = x_part * y_part, low = std::fma(x_part, y_part, -high);
    const T small = low + z_part, large = high + small;
    const T error = ((large - std::ldexp(nearest, scale)) + lost(high, small, large)) +
                    lost(low, z_part, small);
    const T excess = nearest == z ? high : error;
    return bounded<Mode>(nearest, excess, std::isfinite(x) && std::isfinite(y) && std::isfinite(z));
}

template <rounding Mode, class T> __device__ T whole(T x) {
    return Mode == rn   ? std::rint(x)
           : Mode == rz ? std::trunc(x)
           : Mode == ru ? std::ceil(x)
                        : std::floor(x);
}

// It saturates. A NaN gives 0 from a float to 32 bits, and otherwise only the highest bit.
template <class Integer, rounding Mode, class T> __device__ Integer to_integer(T x) {
    constexpr Integer top = Integer(1ull << (8 * sizeof(Integer) - 1));
    constexpr Integer least = __is_signed(Integer) ? top : 0, most = ~least;
    const T value = whole<Mode>(x);
    if (x != x)
        return sizeof(T) == 4 && sizeof(Integer) <= 4 ? 0 : top;
    return value >= T(most) ? most : value <= T(least) ? least : Integer(value);
}

template <class T, rounding Mode, class Integer> __device__ T from_integer(Integer x) {
    const T nearest = T(x), limit = T(1ull << (8 * sizeof x - 1)) * (__is_signed(Integer) ? 1 : 2);
    return rounded<Mode>(nearest,
                         nearest >= limit ? -1 : (x > Integer(nearest)) - (x < Integer(nearest)));
}

} // namespace lockstep

#define LOCKSTEP_ARITHMETIC(T, prefix, mode)                                                       \
    LOCKSTEP_INTRINSIC T prefix##add_##mode(T x, T y) {                                            \
        return lockstep::add<lockstep::mode>(x, y);                                                \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T prefix##sub_##mode(T x, T y) {                                            \
        return lockstep::add<lockstep::mode>(x, -y);                                               \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T prefix##mul_##mode(T x, T y) {                                            \
        return lockstep::multiply<lockstep::mode>(x, y);                                           \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T prefix##div_##mode(T x, T y) {                                            \
        return lockstep::divide<lockstep::mode>(x, y);                                             \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T prefix##rcp_##mode(T x) {                                                 \
        return lockstep::divide<lockstep::mode>(T(1), x);                                          \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T prefix##sqrt_##mode(T x) { return lockstep::root<lockstep::mode>(x); }

#define LOCKSTEP_CONVERSIONS(T, Integer, name, mode)                                               \
    LOCKSTEP_INTRINSIC Integer __##T##2##name##_##mode(T x) {                                      \
        return lockstep::to_integer<Integer, lockstep::mode>(x);                                   \
    }                                                                                              \
    LOCKSTEP_INTRINSIC T __##name##2##T##_##mode(Integer x) {                                      \
        return lockstep::from_integer<T, lockstep::mode>(x);                                       \
    }
#define LOCKSTEP_INTEGER(Integer, name, mode)                                                      \
    LOCKSTEP_CONVERSIONS(float, Integer, name, mode)                                               \
    LOCKSTEP_CONVERSIONS(double, Integer, name, mode)

#define LOCKSTEP_MODE(mode)                                                                        \
    LOCKSTEP_ARITHMETIC(float, __f, mode)                                                          \
    LOCKSTEP_ARITHMETIC(double, __d, mode)                                                         \
    LOCKSTEP_INTEGER(int, int, mode)                                                               \
    LOCKSTEP_INTEGER(unsigned, uint, mode)                                                         \
    LOCKSTEP_INTEGER(long long, ll, mode)                                                          \
    LOCKSTEP_INTEGER(unsigned long long, ull, mode)                                                \
    LOCKSTEP_INTRINSIC float __fmaf_##mode(float x, float y, float z) {                            \
        return lockstep::fuse<lockstep::mode>(x, y, z);                                            \
    }                                                                                              \
    LOCKSTEP_INTRINSIC float __fmaf_ieee_##mode(float x, float y, float z) {                       \
        return __fmaf_##mode(x, y, z);                                                             \
    }                                                                                              \
    LOCKSTEP_INTRINSIC double __fma_##mode(double x, double y, double z) {                         \
        return lockstep::fuse<lockstep::mode>(x, y, z);                                            \
    }                                                                                              \
    LOCKSTEP_INTRINSIC float __double2float_##mode(double x) {                                     \
        return lockstep::bounded<lockstep::mode>(float(x), x - float(x), std::isfinite(x));        \
    }

LOCKSTEP_MODE(rn)
LOCKSTEP_MODE(rz)
LOCKSTEP_MODE(ru)
LOCKSTEP_MODE(rd)

#undef LOCKSTEP_MODE
#undef LOCKSTEP_INTEGER
#undef LOCKSTEP_CONVERSIONS
#undef LOCKSTEP_ARITHMETIC

LOCKSTEP_INTRINSIC float __frsqrt_rn(float x) { return float(1 / sqrt(double(x))); }

LOCKSTEP_INTRINSIC int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
LOCKSTEP_INTRINSIC unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
LOCKSTEP_INTRINSIC float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
LOCKSTEP_INTRINSIC float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
LOCKSTEP_INTRINSIC long long __double_as_longlong(double x) {
    return __builtin_bit_cast(long long, x);
}
LOCKSTEP_INTRINSIC double __longlong_as_double(long long x) {
    return __builtin_bit_cast(double, x);
}
LOCKSTEP_INTRINSIC int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
LOCKSTEP_INTRINSIC int __double2loint(double x) { return int(__double_as_longlong(x)); }
LOCKSTEP_INTRINSIC double __hiloint2double(int high, int low) {
    return __builtin_bit_cast(double, (unsigned long)high << 32 | unsigned(low));
}
