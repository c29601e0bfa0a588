// Geometric functions, and the common functions of graphics.

#include "library.h"

#define COMMON(T)                                                                                  \
    ELEMENTWISE T min(T x, T y) { return y < x ? y : x; }                                          \
    ELEMENTWISE T max(T x, T y) { return x < y ? y : x; }                                          \
    ELEMENTWISE T clamp(T x, T low, T high) { return fmin(fmax(x, low), high); }                   \
    ELEMENTWISE T degrees(T x) { return x * (T)(180 / M_PI); }                                     \
    ELEMENTWISE T radians(T x) { return x * (T)(M_PI / 180); }                                     \
    ELEMENTWISE T mix(T x, T y, T share) { return mad(y - x, share, x); }                          \
    ELEMENTWISE T step(T edge, T x) { return x < edge ? 0 : 1; }                                   \
    ELEMENTWISE T smoothstep(T from, T to, T x) {                                                  \
        T t = clamp((x - from) / (to - from), (T)0, (T)1);                                         \
        return t * t * mad(t, (T) - 2, (T)3);                                                      \
    }                                                                                              \
    ELEMENTWISE T sign(T x) { return x != x ? 0 : copysign((T)(x == 0 ? 0 : 1), x); }
FLOAT_TYPES(COMMON)

// Vectors of 8 and 16 are for SPIR-V.
#define ADD_PRODUCT(i) sum = i == 0 ? x[0] * y[0] : mad(x[i], y[i], sum)
#define DOT(N, T)                                                                                  \
    BUILTIN T dot(T##N x, T##N y) {                                                                \
        T sum;                                                                                     \
        ELEMENTS_##N(ADD_PRODUCT);                                                                 \
        return sum;                                                                                \
    }
#define PRODUCTS(T)                                                                                \
    BUILTIN T dot(T x, T y) { return x * y; }                                                      \
    LENGTHS(DOT, T)                                                                                \
    BUILTIN T##3 cross(T##3 x, T##3 y) { return mad(x.yzx, y.zxy, -x.zxy * y.yzx); }               \
    BUILTIN T##4 cross(T##4 x, T##4 y) { return (T##4)(cross(x.xyz, y.xyz), 0); }
FLOAT_TYPES(PRODUCTS)

// A sum of squares that overflowed, or is so small that it may have lost bits, is taken again from
// a scaled vector. `rescue` gives that scale, or 1.
HELPER float rescue(float squares) {
    return squares < 0x1p-100f ? 0x1p+100f : squares == INFINITY ? 0x1p-66f : 1;
}
HELPER double rescue(double squares) {
    return squares < 0x1p-960 ? 0x1p+600 : squares == INFINITY ? 0x1p-600 : 1;
}

#define LENGTH(N, T)                                                                               \
    BUILTIN T length(T##N x) {                                                                     \
        T squares = dot(x, x), scale = rescue(squares);                                            \
        if (__builtin_expect(scale != 1, 0))                                                       \
            return sqrt(dot(x * scale, x * scale)) / scale;                                        \
        return sqrt(squares);                                                                      \
    }                                                                                              \
    BUILTIN T##N normalize(T##N x) {                                                               \
        T squares = dot(x, x), scale = rescue(squares);                                            \
        if (__builtin_expect(scale == 1, 1))                                                       \
            return x * rsqrt(squares);                                                             \
        squares = dot(x * scale, x * scale);                                                       \
        if (squares == INFINITY) {                                                                 \
            x = copysign(isinf(x) ? (T##N)1 : (T##N)0, x);                                         \
            return x * rsqrt(dot(x, x));                                                           \
        }                                                                                          \
        T factor = rsqrt(squares == 0 ? 1 : squares);                                              \
        /* Scaling down comes last, or it would take bits from the small elements. */              \
        return scale < 1 ? x * factor * scale : x * scale * factor;                                \
    }
#define HALF_LENGTH(N, T)                                                                          \
    BUILTIN half length(half##N x) { return fast_length(CONVERT(float##N, x)); }                   \
    BUILTIN half##N normalize(half##N x) {                                                         \
        return CONVERT(half##N, normalize(CONVERT(float##N, x)));                                  \
    }
#define DISTANCE(N, T)                                                                             \
    BUILTIN T distance(T##N x, T##N y) { return length(x - y); }
#define FAST(N, T)                                                                                 \
    BUILTIN T fast_length(T##N x) { return sqrt(dot(x, x)); }                                      \
    BUILTIN T fast_distance(T##N x, T##N y) { return fast_length(x - y); }                         \
    BUILTIN T##N fast_normalize(T##N x) {                                                          \
        T squares = dot(x, x);                                                                     \
        return x * rsqrt(squares == 0 ? 1 : squares);                                              \
    }

#define GEOMETRIC_LENGTHS(M, T) M(2, T) M(3, T) M(4, T)
#define MEASURES(T, M)                                                                             \
    BUILTIN T length(T x) { return fabs(x); }                                                      \
    BUILTIN T normalize(T x) { return x != x ? x : sign(x); }                                      \
    GEOMETRIC_LENGTHS(M, T)                                                                        \
    DISTANCE(, T)                                                                                  \
    GEOMETRIC_LENGTHS(DISTANCE, T)
FAST(, float)
GEOMETRIC_LENGTHS(FAST, float)
MEASURES(float, LENGTH)
MEASURES(double, LENGTH)
MEASURES(half, HALF_LENGTH)
