// Complex numbers, as the vectors of two floats and of two doubles.

#pragma once

#include "vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define LOCKSTEP_COMPLEX(Complex, T, F)                                                            \
    LOCKSTEP_BOTH Complex make_##Complex(T real, T imaginary) {                                    \
        return make_##T##2(real, imaginary);                                                       \
    }                                                                                              \
    LOCKSTEP_BOTH T cuCreal##F(Complex z) { return z.x; }                                          \
    LOCKSTEP_BOTH T cuCimag##F(Complex z) { return z.y; }                                          \
    LOCKSTEP_BOTH T cuCabs##F(Complex z) { return __builtin_hypot##F(z.x, z.y); }                  \
    LOCKSTEP_BOTH Complex cuConj##F(Complex z) { return make_##T##2(z.x, -z.y); }                  \
    LOCKSTEP_BOTH Complex cuCadd##F(Complex a, Complex b) {                                        \
        return make_##T##2(a.x + b.x, a.y + b.y);                                                  \
    }                                                                                              \
    LOCKSTEP_BOTH Complex cuCsub##F(Complex a, Complex b) {                                        \
        return make_##T##2(a.x - b.x, a.y - b.y);                                                  \
    }                                                                                              \
    LOCKSTEP_BOTH Complex cuCmul##F(Complex a, Complex b) {                                        \
        return make_##T##2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                          \
    }                                                                                              \
    LOCKSTEP_BOTH Complex cuCfma##F(Complex a, Complex b, Complex c) {                             \
        return cuCadd##F(cuCmul##F(a, b), c);                                                      \
    }                                                                                              \
    LOCKSTEP_BOTH Complex cuCdiv##F(Complex a, Complex b) {                                        \
        const T size = cuCabs##F(b);                                                               \
        const Complex turned = cuCmul##F(a, make_##T##2(b.x / size, -b.y / size));                 \
        return make_##T##2(turned.x / size, turned.y / size);                                      \
    }

LOCKSTEP_COMPLEX(cuFloatComplex, float, f)
LOCKSTEP_COMPLEX(cuDoubleComplex, double, )

#undef LOCKSTEP_COMPLEX

LOCKSTEP_BOTH cuComplex make_cuComplex(float real, float imaginary) {
    return make_float2(real, imaginary);
}
LOCKSTEP_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) {
    return make_double2(z.x, z.y);
}
LOCKSTEP_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
    return make_float2((float)z.x, (float)z.y);
}
