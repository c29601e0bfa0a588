// Math functions that libclc provides. They are seldom a kernel's bottleneck.

#include "library.h"

#define BORROW(length, name, T, codes, params, arguments) \
    BUILTIN T libclc_##name params __asm__("libclc._Z" #length #name #codes); \
    ELEMENTWISE T name params { return libclc_##name arguments; }
#define UNARY(length, name) \
    BORROW(length, name, float, f, (float x), (x)) BORROW(length, name, double, d, (double x), (x))
#define BINARY(length, name) \
    BORROW(length, name, float, ff, (float x, float y), (x, y)) \
    BORROW(length, name, double, dd, (double x, double y), (x, y))

UNARY(4, acos)
UNARY(5, acosh)
UNARY(6, acospi)
UNARY(4, asin)
UNARY(5, asinh)
UNARY(6, asinpi)
UNARY(4, atan)
UNARY(5, atanh)
UNARY(6, atanpi)
UNARY(4, cbrt)
UNARY(3, cos)
UNARY(4, cosh)
UNARY(5, cospi)
UNARY(3, erf)
UNARY(4, erfc)
UNARY(3, exp)
UNARY(4, exp2)
UNARY(5, exp10)
UNARY(5, expm1)
UNARY(6, lgamma)
UNARY(3, log)
UNARY(4, log2)
UNARY(5, log10)
UNARY(5, log1p)
UNARY(4, logb)
UNARY(3, sin)
UNARY(4, sinh)
UNARY(5, sinpi)
UNARY(3, tan)
UNARY(4, tanh)
UNARY(5, tanpi)
UNARY(6, tgamma)
BINARY(5, atan2)
BINARY(7, atan2pi)
BINARY(4, fmod)
BINARY(5, hypot)
BINARY(3, pow)
BINARY(4, powr)
BINARY(9, remainder)
