// The C library's functions that device code may call. The compiler gives them their meaning.

#pragma once

#include "qualifiers.h"

#define LOCKSTEP_REAL(T, F)                                                                        \
    __device__ T acos##F(T), acosh##F(T), asin##F(T), asinh##F(T), atan##F(T), atanh##F(T),        \
        cbrt##F(T), ceil##F(T), cos##F(T), cosh##F(T), erf##F(T), erfc##F(T), exp##F(T),           \
        exp2##F(T), exp10##F(T), expm1##F(T), fabs##F(T), floor##F(T), lgamma##F(T), log##F(T),    \
        log10##F(T), log1p##F(T), log2##F(T), logb##F(T), nearbyint##F(T), rint##F(T),             \
        round##F(T), sin##F(T), sinh##F(T), sqrt##F(T), tan##F(T), tanh##F(T), tgamma##F(T),       \
        trunc##F(T);                                                                               \
    __device__ T atan2##F(T, T), copysign##F(T, T), fdim##F(T, T), fmax##F(T, T), fmin##F(T, T),   \
        fmod##F(T, T), hypot##F(T, T), nextafter##F(T, T), pow##F(T, T), remainder##F(T, T);       \
    __device__ T fma##F(T, T, T), frexp##F(T, int *), ldexp##F(T, int), modf##F(T, T *),           \
        nan##F(const char *), remquo##F(T, T, int *), scalbn##F(T, int), scalbln##F(T, long);      \
    __device__ int ilogb##F(T);                                                                    \
    __device__ long lrint##F(T), lround##F(T);                                                     \
    __device__ long long llrint##F(T), llround##F(T);                                              \
    __device__ void sincos##F(T, T *, T *);

extern "C" {

LOCKSTEP_REAL(float, f)
LOCKSTEP_REAL(double, )

__device__ int abs(int), printf(const char *, ...);
__device__ long labs(long);
__device__ long long llabs(long long);
__device__ void *memcpy(void *, const void *, __SIZE_TYPE__), *memset(void *, int, __SIZE_TYPE__);
__device__ void *malloc(__SIZE_TYPE__), free(void *);
__device__ __attribute__((noreturn)) void __assert_fail(const char *, const char *, unsigned,
                                                        const char *);
}

#undef LOCKSTEP_REAL

// The C++ library's own are not `constexpr`, and so belong to the host.
namespace std {
LOCKSTEP_DEVICE long abs(long x) { return ::labs(x); }
LOCKSTEP_DEVICE long long abs(long long x) { return ::llabs(x); }
LOCKSTEP_DEVICE float frexp(float x, int *exponent) { return ::frexpf(x, exponent); }
LOCKSTEP_DEVICE float modf(float x, float *whole) { return ::modff(x, whole); }
LOCKSTEP_DEVICE float remquo(float x, float y, int *quotient) { return ::remquof(x, y, quotient); }
} // namespace std

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
