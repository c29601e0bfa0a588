// Math functions that only pass their work on: the relaxed ones, and those with a second result.

#include "library.h"

#define UNARY(T, name, result)                                                                     \
    ELEMENTWISE T name(T x) { return result; }
#define BINARY(T, name, result)                                                                    \
    ELEMENTWISE T name(T x, T y) { return result; }

// Once vectorized, the precise functions have little left to save. Only `float` has relaxed
// functions in OpenCL C, but SYCL asks for the others too.
#define RELAXED(T, prefix)                                                                         \
    UNARY(T, prefix##exp, exp(x))                                                                  \
    UNARY(T, prefix##exp2, exp2(x))                                                                \
    UNARY(T, prefix##exp10, exp10(x))                                                              \
    UNARY(T, prefix##log, log(x))                                                                  \
    UNARY(T, prefix##log2, log2(x))                                                                \
    UNARY(T, prefix##log10, log10(x))                                                              \
    UNARY(T, prefix##recip, 1 / x)                                                                 \
    UNARY(T, prefix##sqrt, sqrt(x))                                                                \
    UNARY(T, prefix##rsqrt, rsqrt(x))                                                              \
    BINARY(T, prefix##divide, x / y)
FLOAT_TYPES(RELAXED, native_)
RELAXED(float, half_)
UNARY(float, half_sin, native_sin(x))
UNARY(float, half_cos, native_cos(x))
UNARY(float, half_tan, native_tan(x))
BINARY(float, half_powr, native_powr(x, y))
BINARY(double, native_powr, powr(x, y))
BINARY(half, native_powr, powr(x, y))

// Each result of a function with two is an elementwise function. Their common work is merged after
// inlining.
#define PARTS(T)                                                                                   \
    UNARY(T, __fract_part,                                                                         \
          x == 0 || isinf(x) ? copysign((T)0, x) : min(x - floor(x), BELOW_ONE(T)))                \
    UNARY(T, __modf_part, copysign(isinf(x) ? (T)0 : x - trunc(x), x))                             \
    ELEMENTWISE int __lgamma_sign(T x) {                                                           \
        T whole = floor(x);                                                                        \
        return x > 0 ? 1 : !(whole < x) ? 0 : floor(whole / 2) * 2 == whole ? 1 : -1;              \
    }
#define BELOW_ONE(T) AS(T, (SIGNED(T, ))(AS(SIGNED(T, ), (T)1) - 1))
FLOAT_TYPES(PARTS)

#define SECOND_RESULTS(space, N, T)                                                                \
    BUILTIN T##N fract(T##N x, space T##N *whole) { return *whole = floor(x), __fract_part(x); }   \
    BUILTIN T##N modf(T##N x, space T##N *whole) { return *whole = trunc(x), __modf_part(x); }     \
    BUILTIN T##N frexp(T##N x, space int##N *exponent) {                                           \
        return *exponent = __frexp_exponent(x), __frexp_mantissa(x);                               \
    }                                                                                              \
    BUILTIN T##N lgamma_r(T##N x, space int##N *sign) {                                            \
        return *sign = __lgamma_sign(x), lgamma(x);                                                \
    }                                                                                              \
    BUILTIN T##N remquo(T##N x, T##N y, space int##N *quotient) {                                  \
        return *quotient = __remquo_quotient(x, y), remainder(x, y);                               \
    }
#define SECOND_RESULTS_OF(N, T)                                                                    \
    BUILTIN T##N __fract_part(T##N), __modf_part(T##N), __frexp_mantissa(T##N);                    \
    BUILTIN int##N __frexp_exponent(T##N), __lgamma_sign(T##N), __remquo_quotient(T##N, T##N);     \
    WRITABLE_SPACES(SECOND_RESULTS, N, T)
#define SINCOS(space, V)                                                                           \
    BUILTIN V sincos(V x, space V *second) { return *second = cos(x), sin(x); }
#define SINCOS_OF(N, T) WRITABLE_SPACES(SINCOS, T##N)
#define ALL_SECOND_RESULTS(T) SCALAR_AND_LENGTHS(SECOND_RESULTS_OF, T) LENGTHS(SINCOS_OF, T)
FLOAT_TYPES(ALL_SECOND_RESULTS)
SINCOS_OF(, half)
