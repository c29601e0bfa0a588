// Floats of 8 bits. They only convert, and always round to nearest even.

#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

inline __host__ __device__ __nv_fp8_storage_t
__nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    if (x != x)
        return 0x7f;
    const int fraction_bits = kind == __NV_E4M3 ? 3 : 2, bias = kind == __NV_E4M3 ? 7 : 15;
    // The pattern after the largest is E4M3's NaN, and E5M2's infinity.
    const unsigned largest = kind == __NV_E4M3 ? 0x7e : 0x7b;
    const unsigned bits = lockstep::with_bits_of<unsigned>(x);
    const float size = __builtin_fminf(__builtin_fabsf(x), 1e6f);

    // Denormals have the steps of the lowest exponent.
    const int own = int(lockstep::with_bits_of<unsigned>(size) >> 23) - 127;
    const int exponent = own < 1 - bias ? 1 - bias : own;
    const float per_step = lockstep::with_bits_of<float>((127 + fraction_bits - exponent) << 23);
    const unsigned steps = unsigned(__builtin_rintf(size * per_step));
    const unsigned rounded = ((exponent + bias - 1) << fraction_bits) + steps;

    const unsigned limit = largest + (saturation == __NV_NOSAT);
    return (bits >> 24 & 0x80) | (rounded < limit ? rounded : limit);
}

inline __host__ __device__ __nv_fp8_storage_t
__nv_cvt_double_to_fp8(double x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    return __nv_cvt_float_to_fp8(lockstep::rounded_to_odd(x), saturation, kind);
}
inline __host__ __device__ __nv_fp8_storage_t __nv_cvt_halfraw_to_fp8(
    __half_raw x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    return __nv_cvt_float_to_fp8(lockstep::half_format::widened(x.x), saturation, kind);
}
inline __host__ __device__ __nv_fp8_storage_t __nv_cvt_bfloat16raw_to_fp8(
    __nv_bfloat16_raw x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    return __nv_cvt_float_to_fp8(lockstep::bfloat16_format::widened(x.x), saturation, kind);
}

inline __host__ __device__ __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                                              __nv_fp8_interpretation_t kind) {
    using format = lockstep::half_format;
    // E5M2 is the top of a half. E4M3 has one bit less of exponent, and a bias that is less by 8.
    const unsigned short sign = (x & 0x80) << 8, size = x & 0x7f;
    const float value = kind == __NV_E5M2 ? format::widened(x << 8)
                        : size == 0x7f    ? __builtin_nanf("")
                                          : 256 * format::widened(sign | size << 7);
    __half_raw result;
    result.x = format::nearest(value);
    return result;
}

#define LOCKSTEP_FP8(Name, kind)                                                                   \
    struct Name {                                                                                  \
        __nv_fp8_storage_t __x;                                                                    \
                                                                                                   \
        Name() = default;                                                                          \
        template <class T, class = decltype(double(*(T *)nullptr))>                                \
        explicit __host__ __device__ Name(const T &x)                                              \
            : __x(__nv_cvt_double_to_fp8(double(x), __NV_SATFINITE, kind)) {}                      \
        template <class T, class = decltype(T(__half()))>                                          \
        explicit __host__ __device__ operator T() const {                                          \
            return T(float(__half(__nv_cvt_fp8_to_halfraw(__x, kind))));                           \
        }                                                                                          \
    }
LOCKSTEP_FP8(__nv_fp8_e4m3, __NV_E4M3);
LOCKSTEP_FP8(__nv_fp8_e5m2, __NV_E5M2);
#undef LOCKSTEP_FP8
