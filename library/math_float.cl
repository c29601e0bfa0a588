// The math functions in `float`. Each polynomial is a minimax fit, with the error that it adds.

typedef float real;
typedef int integer;
#define BY_TYPE(for_float, for_double) for_float

#include "math/real.h"

// 2^-26
HELPER float exp_tail(float r) {
    float p = 0x1.6b7842p-10f;
    p = fma(p, r, 0x1.12296ap-7f);
    p = fma(p, r, 0x1.555714p-5f);
    p = fma(p, r, 0x1.5554aep-3f);
    return fma(p, r, 0x1.fffffep-2f);
}

// 2^-27
HELPER float log_series(float f) {
    float p = -0x1.383b16p-4f;
    p = fma(p, f, 0x1.085d9ep-3f);
    p = fma(p, f, -0x1.0f4054p-3f);
    p = fma(p, f, 0x1.226e7p-3f);
    p = fma(p, f, -0x1.5425cp-3f);
    p = fma(p, f, 0x1.99a416p-3f);
    p = fma(p, f, -0x1.000432p-2f);
    p = fma(p, f, 0x1.55555p-2f);
    return fma(p, f, -0x1.fffff8p-2f);
}

HELPER float log_tail(float f) { return f * f * log_series(f); }

// 2^-27, up to an angle of 0.8
HELPER float sin_tail(float z) {
    float p = -0x1.99122ap-13f;
    p = fma(p, z, 0x1.1106b4p-7f);
    return fma(p, z, -0x1.555544p-3f);
}

// 2^-32
HELPER float cos_tail(float z) {
    float p = 0x1.999a6cp-16f;
    p = fma(p, z, -0x1.6c0b08p-10f);
    p = fma(p, z, 0x1.555548p-5f);
    return fma(p, z, -0x1p-1f);
}

#include "math/exponential.h"
#include "math/logarithm.h"

BUILTIN float __raise_through_double(float f, float twos, double y);

HELPER float raise(float x, Wide y) {
    Reduced base = reduce_logarithm(x);
    // Testing for the usual zero lets the sum fold away.
    return __raise_through_double(base.f, base.k, y.low == 0 ? y.high : (double)y.high + y.low);
}

#include "math/representation.h"

#include "math/power.h"
#include "math/trigonometric.h"

// -ln(erfc(a)) / a, up to 4; 2^-24
HELPER float erf_rate(float a) {
    float p = -0x1.042cf4p-17f;
    p = fma(p, a, 0x1.b4fbeap-14f);
    p = fma(p, a, -0x1.32964cp-11f);
    p = fma(p, a, 0x1.9ded0ep-10f);
    p = fma(p, a, -0x1.2ddf04p-14f);
    p = fma(p, a, -0x1.3a98a4p-6f);
    p = fma(p, a, 0x1.a50872p-4f);
    p = fma(p, a, 0x1.45f2c4p-1f);
    return fma(p, a, 0x1.20dd76p+0f);
}

#define ERFC_CENTER 2

// 2^-25
HELPER float erfc_series(float t) {
    float p = -0x1.a22aa4p-11f;
    p = fma(p, t, -0x1.b280a4p-10f);
    p = fma(p, t, 0x1.1883p-8f);
    p = fma(p, t, 0x1.a93abap-7f);
    p = fma(p, t, -0x1.dcb016p-6f);
    p = fma(p, t, -0x1.44dbd4p-4f);
    p = fma(p, t, 0x1.a13316p-2f);
    p = fma(p, t, -0x1.7a9dbep-1f);
    return fma(p, t, 0x1.1ba03ap-1f);
}

#include "math/error_function.h"

// (atan(r)/r - 1) / z for z = r^2, up to 1; 2^-25
HELPER float atan_tail(float z) {
    float p = 0x1.7eb5b4p-9f;
    p = fma(p, z, -0x1.0c1de8p-6f);
    p = fma(p, z, 0x1.61f27p-5f);
    p = fma(p, z, -0x1.3551f4p-4f);
    p = fma(p, z, 0x1.b4defep-4f);
    p = fma(p, z, -0x1.230a98p-3f);
    p = fma(p, z, 0x1.9978ecp-3f);
    return fma(p, z, -0x1.5554dcp-2f);
}

// The product is pi/2 to 44 bits, which saves half an ulp and costs nothing.
HELPER float complement(float angle, float half_turn) {
    return half_turn == PI ? fma(0x1.1c2f3p+0f, 0x1.6a3e24p+0f, -angle) : half_turn / 2 - angle;
}

// The angle of a point, in a unit of which `half_turn` make pi.
HELPER float angle_of(float y, float x, float half_turn) {
    float a = fabs(y), b = fabs(x);
    bool is_steep = a > b;
    float slope = (is_steep ? b : a) / (is_steep ? a : b), z = slope * slope;
    float angle = fma(slope * z, atan_tail(z), slope) * (half_turn / PI);
    angle = a == b ? (a == 0 ? 0 : half_turn / 4) : angle;
    angle = is_steep ? complement(angle, half_turn) : angle;
    return copysign(bits_of(x) < 0 ? half_turn - angle : angle, y);
}

ELEMENTWISE float atan(float x) { return angle_of(x, 1, PI); }
ELEMENTWISE float atanpi(float x) { return angle_of(x, 1, 1); }
ELEMENTWISE float atan2(float y, float x) { return angle_of(y, x, PI); }
ELEMENTWISE float atan2pi(float y, float x) { return angle_of(y, x, 1); }

// (asin(r)/r - 1) / z for z = r^2, up to 1/4; 2^-27
HELPER float asin_tail(float z) {
    float p = 0x1.59c9acp-5f;
    p = fma(p, z, 0x1.8bb868p-6f);
    p = fma(p, z, 0x1.7489e4p-5f);
    p = fma(p, z, 0x1.33016cp-4f);
    return fma(p, z, 0x1.5555cap-3f);
}

// asin(a) up to 1/2, and acos(a)/2 beyond.
HELPER float folded_asin(float a) {
    float z = a > 0.5f ? fma(a, -0.5f, 0.5f) : a * a, root = sqrt(z);
    float r = a > 0.5f ? root : a;
    return fma(r * z, asin_tail(z), r);
}

ELEMENTWISE float asin(float x) {
    float angle = folded_asin(fabs(x));
    return copysign(fabs(x) > 0.5f ? fma(angle, -2, PI / 2) : angle, x);
}

ELEMENTWISE float acos(float x) {
    float angle = copysign(folded_asin(fabs(x)), x);
    return fabs(x) > 0.5f ? fma(angle, 2, x < 0 ? PI : 0) : PI / 2 - angle;
}

ELEMENTWISE float asinpi(float x) { return asin(x) / PI; }
ELEMENTWISE float acospi(float x) { return acos(x) / PI; }

BUILTIN double lgamma(double), tgamma(double);

ELEMENTWISE float lgamma(float x) { return lgamma((double)x); }
ELEMENTWISE float tgamma(float x) { return tgamma((double)x); }

ELEMENTWISE float native_powr(float x, float y) { return exp2(y * log2(x)); }
