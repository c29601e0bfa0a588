// The math functions in `half`, through `float`.

#include "library.h"

#define UNARY_GIVING(Result, Wide, name)                                                           \
    BUILTIN Wide name(float);                                                                      \
    ELEMENTWISE Result name(half x) { return name((float)x); }
#define BINARY_GIVING(Result, Wide, name)                                                          \
    BUILTIN Wide name(float, float);                                                               \
    ELEMENTWISE Result name(half x, half y) { return name((float)x, (float)y); }
#define UNARY(name) UNARY_GIVING(half, float, name)
#define BINARY(name) BINARY_GIVING(half, float, name)
#define WITH_COUNT(name)                                                                           \
    BUILTIN float name(float, int);                                                                \
    ELEMENTWISE half name(half x, int n) { return name((float)x, n); }

UNARY(acos)
UNARY(acosh)
UNARY(acospi)
UNARY(asin)
UNARY(asinh)
UNARY(asinpi)
UNARY(atan)
UNARY(atanh)
UNARY(atanpi)
UNARY(cbrt)
UNARY(cos)
UNARY(cosh)
UNARY(cospi)
UNARY(erf)
UNARY(erfc)
UNARY(exp)
UNARY(exp2)
UNARY(exp10)
UNARY(expm1)
UNARY(lgamma)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(logb)
UNARY(rsqrt)
UNARY(sin)
UNARY(sinh)
UNARY(sinpi)
UNARY(tan)
UNARY(tanh)
UNARY(tanpi)
UNARY(tgamma)
UNARY(native_cos)
UNARY(native_sin)
UNARY(native_tan)
UNARY(__frexp_mantissa)
BINARY(atan2)
BINARY(atan2pi)
BINARY(fmod)
BINARY(hypot)
BINARY(pow)
BINARY(powr)
BINARY(remainder)
WITH_COUNT(ldexp)
WITH_COUNT(pown)
WITH_COUNT(rootn)
UNARY_GIVING(int, int, ilogb)
UNARY_GIVING(int, int, __frexp_exponent)
BINARY_GIVING(int, int, __remquo_quotient)
