// The math functions that CUDA has beyond C's, and the fast ones.

#pragma once

#include "bits.hpp"
#include "c_library.hpp"

#define LOCKSTEP_EXTREMES(T, X, Y)                                                                 \
    LOCKSTEP_BOTH T min(X x, Y y) { return (T)y < (T)x ? (T)y : (T)x; }                            \
    LOCKSTEP_BOTH T max(X x, Y y) { return (T)x < (T)y ? (T)y : (T)x; }
#define LOCKSTEP_INTEGER(T)                                                                        \
    LOCKSTEP_EXTREMES(T, T, T)                                                                     \
    LOCKSTEP_EXTREMES(unsigned T, unsigned T, unsigned T)                                          \
    LOCKSTEP_EXTREMES(unsigned T, T, unsigned T)                                                   \
    LOCKSTEP_EXTREMES(unsigned T, unsigned T, T)
#define LOCKSTEP_FLOAT(T, F, X, Y)                                                                 \
    LOCKSTEP_BOTH T min(X x, Y y) { return __builtin_fmin##F(x, y); }                              \
    LOCKSTEP_BOTH T max(X x, Y y) { return __builtin_fmax##F(x, y); }

LOCKSTEP_INTEGER(int)
LOCKSTEP_INTEGER(long)
LOCKSTEP_INTEGER(long long)
LOCKSTEP_FLOAT(float, f, float, float)
LOCKSTEP_FLOAT(double, , double, double)
LOCKSTEP_FLOAT(double, , float, double)
LOCKSTEP_FLOAT(double, , double, float)

#undef LOCKSTEP_FLOAT
#undef LOCKSTEP_INTEGER
#undef LOCKSTEP_EXTREMES

#define LOCKSTEP_MATH LOCKSTEP_YIELDING __host__ __device__

LOCKSTEP_MATH unsigned umin(unsigned x, unsigned y) { return min(x, y); }
LOCKSTEP_MATH unsigned umax(unsigned x, unsigned y) { return max(x, y); }
LOCKSTEP_MATH long long llmin(long long x, long long y) { return min(x, y); }
LOCKSTEP_MATH long long llmax(long long x, long long y) { return max(x, y); }
LOCKSTEP_MATH unsigned long long ullmin(unsigned long long x, unsigned long long y) {
    return min(x, y);
}
LOCKSTEP_MATH unsigned long long ullmax(unsigned long long x, unsigned long long y) {
    return max(x, y);
}

// The device takes it from OpenCL C. `on_host` is in terms of the double `x`.
#define LOCKSTEP_FROM_LIBRARY(name, symbol, on_host)                                               \
    extern "C" __device__ float LOCKSTEP_LIBRARY(symbol##f)(float);                                \
    extern "C" __device__ double LOCKSTEP_LIBRARY(symbol##d)(double);                              \
    namespace lockstep {                                                                           \
    LOCKSTEP_DEVICE float name##_of(float x) { return LOCKSTEP_LIBRARY(symbol##f)(x); }            \
    LOCKSTEP_DEVICE double name##_of(double x) { return LOCKSTEP_LIBRARY(symbol##d)(x); }          \
    inline double name##_of(double x) { return on_host; }                                          \
    inline float name##_of(float x) { return float(name##_of(double(x))); }                        \
    }                                                                                              \
    LOCKSTEP_MATH float name##f(float x) { return lockstep::name##_of(x); }                        \
    LOCKSTEP_MATH double name(double x) { return lockstep::name##_of(x); }                         \
    template <class T, class = lockstep::only_float<T>> __host__ __device__ float name(T x) {      \
        return name##f(x);                                                                         \
    }

namespace lockstep {
template <class T> struct if_float {};
template <> struct if_float<float> {
    using type = void;
};
// Lets an overload take floats, and leave integers to the one for doubles.
template <class T> using only_float = typename if_float<T>::type;
} // namespace lockstep

LOCKSTEP_FROM_LIBRARY(rsqrt, _Z5rsqrt, 1 / sqrt(x))
LOCKSTEP_FROM_LIBRARY(sinpi, _Z5sinpi, sin(M_PI *(x - rint(x))) * (fmod(rint(x), 2) ? -1 : 1))
LOCKSTEP_FROM_LIBRARY(cospi, _Z5cospi, sinpi_of(0.5 - fabs(remainder(x, 2))))

#undef LOCKSTEP_FROM_LIBRARY

namespace lockstep {

// The x >= 0 with erf(x) = y and erfc(x) = rest, by Newton's method on whichever is more exact.
LOCKSTEP_MATH double inverse_error(double y, double rest) {
    if (!(rest > 0))
        return rest == 0 ? HUGE_VAL : NAN;
    // This start is within 0.2%.
    const double logarithm = y < 0.5 ? log1p(-y * y) : log(rest * (2 - rest)),
                 half = 4.33 + logarithm / 2;
    double x = y < 1e-4 ? y / M_2_SQRTPI : sqrt(sqrt(half * half - logarithm / 0.147) - half);
    for (int step = 0; step < 4; step++) {
        const double slope = M_2_SQRTPI * exp(-x * x), tail = erfc(x);
        x += y < 0.5 ? (y - erf(x)) / slope : tail > 0 ? log(tail / rest) * tail / slope : 0;
    }
    return x;
}

} // namespace lockstep

// `result` is in terms of the double `x`.
#define LOCKSTEP_IN_DOUBLE(name, result)                                                           \
    LOCKSTEP_MATH double name(double x) { return result; }                                         \
    LOCKSTEP_MATH float name##f(float x) { return float(name(double(x))); }                        \
    template <class T, class = lockstep::only_float<T>> __host__ __device__ float name(T x) {      \
        return name##f(x);                                                                         \
    }

LOCKSTEP_IN_DOUBLE(rcbrt, 1 / cbrt(x))
LOCKSTEP_IN_DOUBLE(erfinv, copysign(lockstep::inverse_error(fabs(x), 1 - fabs(x)), x))
LOCKSTEP_IN_DOUBLE(erfcinv, copysign(lockstep::inverse_error(fabs(1 - x), fmin(x, 2 - x)), 1 - x))
LOCKSTEP_IN_DOUBLE(normcdf, erfc(-x *M_SQRT1_2) / 2)
LOCKSTEP_IN_DOUBLE(normcdfinv, -M_SQRT2 *erfcinv(2 * x))

namespace lockstep {
// Past 25 the two factors leave the range of doubles, and a continued fraction is exact enough.
LOCKSTEP_MATH double scaled_complement(double x) {
    const double square = x * x;
    if (x < 25)
        return exp(square) * (1 + (square < 710 ? fma(x, x, -square) : 0)) * erfc(x);
    double tail = x;
    for (int term = 8; term > 0; term--)
        tail = x + term / 2.0 / tail;
    return M_2_SQRTPI / 2 / tail;
}
} // namespace lockstep
LOCKSTEP_IN_DOUBLE(erfcx, lockstep::scaled_complement(x))

#undef LOCKSTEP_IN_DOUBLE

#define LOCKSTEP_REAL(T, F)                                                                        \
    LOCKSTEP_MATH void sincospi##F(T x, T *sine, T *cosine) {                                      \
        *sine = sinpi##F(x), *cosine = cospi##F(x);                                                \
    }                                                                                              \
    LOCKSTEP_MATH T rhypot##F(T x, T y) { return 1 / hypot##F(x, y); }                             \
    LOCKSTEP_MATH T norm3d##F(T x, T y, T z) { return hypot##F(hypot##F(x, y), z); }               \
    LOCKSTEP_MATH T rnorm3d##F(T x, T y, T z) { return 1 / norm3d##F(x, y, z); }                   \
    LOCKSTEP_MATH T norm4d##F(T x, T y, T z, T w) {                                                \
        return hypot##F(hypot##F(x, y), hypot##F(z, w));                                           \
    }                                                                                              \
    LOCKSTEP_MATH T rnorm4d##F(T x, T y, T z, T w) { return 1 / norm4d##F(x, y, z, w); }           \
    LOCKSTEP_MATH T norm##F(int count, const T *items) {                                           \
        T length = 0;                                                                              \
        for (int index = 0; index < count; index++)                                                \
            length = hypot##F(length, items[index]);                                               \
        return length;                                                                             \
    }                                                                                              \
    LOCKSTEP_MATH T rnorm##F(int count, const T *items) { return 1 / norm##F(count, items); }

LOCKSTEP_REAL(float, f)
LOCKSTEP_REAL(double, )

#undef LOCKSTEP_REAL

LOCKSTEP_MATH void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
LOCKSTEP_MATH void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
template <class T, class = lockstep::only_float<T>> __host__ __device__ float exp10(T x) {
    return exp10f(x);
}

#undef LOCKSTEP_MATH

#define LOCKSTEP_FAST(name, symbol)                                                                \
    extern "C" __device__ float LOCKSTEP_LIBRARY(symbol)(float);                                   \
    LOCKSTEP_DEVICE float name(float x) { return LOCKSTEP_LIBRARY(symbol)(x); }

LOCKSTEP_FAST(__expf, _Z10native_expf)
LOCKSTEP_FAST(__exp10f, _Z12native_exp10f)
LOCKSTEP_FAST(__logf, _Z10native_logf)
LOCKSTEP_FAST(__log2f, _Z11native_log2f)
LOCKSTEP_FAST(__log10f, _Z12native_log10f)
LOCKSTEP_FAST(__sinf, _Z10native_sinf)
LOCKSTEP_FAST(__cosf, _Z10native_cosf)
LOCKSTEP_FAST(__tanf, _Z10native_tanf)

#undef LOCKSTEP_FAST

LOCKSTEP_DEVICE void __sincosf(float x, float *sine, float *cosine) {
    *sine = __sinf(x), *cosine = __cosf(x);
}
LOCKSTEP_DEVICE float __powf(float x, float y) { return exp2f(y * __log2f(x)); }
LOCKSTEP_DEVICE float __tanhf(float x) { return tanhf(x); }
LOCKSTEP_INTRINSIC float __fdividef(float x, float y) { return x / y; }
LOCKSTEP_INTRINSIC float fdividef(float x, float y) { return x / y; }
LOCKSTEP_INTRINSIC float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
