// What takes the place of some `float` functions on a GPU, which estimates powers of two,
// logarithms and sines in one instruction.

typedef float real;
typedef int integer;
#define BY_TYPE(for_float, for_double) for_float

#include "math/real.h"

__attribute__((const)) float __lockstep_estimate_exp2(float), __lockstep_estimate_log2(float),
    __lockstep_estimate_sin(float), __lockstep_estimate_cos(float);

// The estimate is within 2 ulp. Beyond the normal range, its argument takes what the count cannot.
float __gpu_exp(float x) {
    float normal = __builtin_elementwise_minnum(__builtin_elementwise_maxnum(x, -87.0f), 87.0f);
    Whole k = nearest_whole(normal, LOG2E);
    float rest = fma(x, 0x1.4ae0cp-26f, fma(x, LOG2E, -k.value));
    return __lockstep_estimate_exp2(rest) * two_to(k.count);
}

// The polynomial is a minimax fit up to 0.6, within 2^-28.
float __gpu_tanh(float x) {
    float z = x * x, p = fma(-0x1.82585p-8f, z, 0x1.54b8ap-6f);
    p = fma(fma(fma(p, z, -0x1.b898dep-5f), z, 0x1.1109aep-3f), z, -0x1.55553ep-2f);
    float power = __lockstep_estimate_exp2(fabs(x) * (2 * LOG2E));
    return copysign(fabs(x) < 0.6f ? fma(fabs(x) * z, p, fabs(x)) : fma(1 / (power + 1), -2, 1), x);
}

float __gpu_exp2(float x) { return __lockstep_estimate_exp2(x); }
float __gpu_native_exp(float x) { return __lockstep_estimate_exp2(x * LOG2E); }
float __gpu_native_log(float x) { return __lockstep_estimate_log2(x) * LN2; }
float __gpu_native_log2(float x) { return __lockstep_estimate_log2(x); }
float __gpu_native_sin(float x) { return __lockstep_estimate_sin(x); }
float __gpu_native_cos(float x) { return __lockstep_estimate_cos(x); }
