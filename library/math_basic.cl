// Math functions that are one instruction, or little more.

#include "library.h"

#define UNARY(V, name, operation)                                                                  \
    BUILTIN V name(V x) { return __builtin_elementwise_##operation(x); }
#define BINARY(V, name, operation)                                                                 \
    BUILTIN V name(V x, V y) { return __builtin_elementwise_##operation(x, y); }

#define INSTRUCTIONS(N, T)                                                                         \
    UNARY(T##N, fabs, abs)                                                                         \
    UNARY(T##N, ceil, ceil)                                                                        \
    UNARY(T##N, floor, floor)                                                                      \
    UNARY(T##N, trunc, trunc)                                                                      \
    UNARY(T##N, rint, roundeven)                                                                   \
    UNARY(T##N, round, round)                                                                      \
    UNARY(T##N, sqrt, sqrt)                                                                        \
    BINARY(T##N, copysign, copysign)                                                               \
    BUILTIN T##N mad(T##N x, T##N y, T##N z) { _Pragma("OPENCL FP_CONTRACT ON") return x * y + z; }
#define FMA(N, T)                                                                                  \
    BUILTIN T##N fma(T##N x, T##N y, T##N z) { return __builtin_elementwise_fma(x, y, z); }

#define BASIC(T)                                                                                   \
    SCALAR_AND_LENGTHS(INSTRUCTIONS, T)                                                            \
    ELEMENTWISE T fmin(T x, T y) { return __builtin_elementwise_minnum(x, y); }                    \
    ELEMENTWISE T fmax(T x, T y) { return __builtin_elementwise_maxnum(x, y); }                    \
    ELEMENTWISE T fdim(T x, T y) { return x <= y ? 0 : x - y; }                                    \
    ELEMENTWISE T maxmag(T x, T y) {                                                               \
        T a = fabs(x), b = fabs(y), tie = fmax(x, y);                                              \
        return a > b ? x : b > a ? y : tie;                                                        \
    }                                                                                              \
    ELEMENTWISE T minmag(T x, T y) {                                                               \
        T a = fabs(x), b = fabs(y), tie = fmin(x, y);                                              \
        return a < b ? x : b < a ? y : tie;                                                        \
    }                                                                                              \
    ELEMENTWISE T nan(UNSIGNED(T, ) code) {                                                        \
        return AS(T, (UNSIGNED(T, ))(code | AS(UNSIGNED(T, ), (T)NAN)));                           \
    }                                                                                              \
    ELEMENTWISE T nextafter(T x, T y) {                                                            \
        typedef SIGNED(T, ) Bits;                                                                  \
        T next = AS(T, (Bits)(AS(Bits, x) + ((x < y) == (x > 0) ? 1 : -1)));                       \
        T first = copysign(AS(T, (Bits)1), y);                                                     \
        next = x == 0 ? first : next;                                                              \
        next = x == y ? y : next;                                                                  \
        return x != x || y != y ? x + y : next;                                                    \
    }
FLOAT_TYPES(BASIC)
SCALAR_AND_LENGTHS(FMA, float)
SCALAR_AND_LENGTHS(FMA, double)

// Rounding to `float` first would round twice.
ELEMENTWISE half fma(half x, half y, half z) {
    return convert_half((double)((float)x * (float)y) + (double)(float)z);
}

ELEMENTWISE float rsqrt(float x) {
    // This lets a code generator refine an estimate instead.
#pragma clang fp reciprocal(on)
    return 1 / sqrt(x);
}
ELEMENTWISE double rsqrt(double x) { return 1 / sqrt(x); }
