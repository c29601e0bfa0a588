// The bits of half and bfloat16. All their arithmetic is done in wider types, and rounded once.

#pragma once

#include "../cuda_runtime.h"

namespace lockstep {

enum narrow_rounding { narrow_rn, narrow_rz, narrow_ru, narrow_rd };

template <class To, class From> __host__ __device__ To with_bits_of(From value) {
    To result;
    __builtin_memcpy((void *)&result, &value, sizeof result);
    return result;
}

#if defined(__LOCKSTEP_DEVICE_PASS__) || defined(__F16C__) || defined(__aarch64__)
struct half_format {
    static __host__ __device__ float widened(unsigned short bits) {
        return with_bits_of<_Float16>(bits);
    }
    static __host__ __device__ unsigned short nearest(float x) {
        return x != x ? 0x7fff : with_bits_of<unsigned short>(_Float16(x));
    }
};
#else
// Without an instruction, each conversion would be a slow call into libgcc.
struct half_format {
    static __host__ __device__ float widened(unsigned short bits) {
        const unsigned sign = (bits & 0x8000u) << 16, size = bits & 0x7fff;
        const unsigned rebased = (size << 13) + ((size >= 0x7c00 ? 255 - 31 : 127 - 15) << 23);
        const unsigned denormal = with_bits_of<unsigned>(float(size) * 0x1p-24f);
        return with_bits_of<float>(sign | (size < 0x400 ? denormal : rebased));
    }
    static __host__ __device__ unsigned short nearest(float x) {
        const unsigned bits = with_bits_of<unsigned>(x), size = bits & 0x7fffffff;
        const int exponent = int(size >> 23) - (127 - 15);
        // A denormal loses more bits of the fraction. Rounding may carry into the exponent.
        const int lost = exponent > 0 ? 13 : exponent > -11 ? 14 - exponent : 25;
        const unsigned fraction = (size & 0x7fffff) | 0x800000;
        const unsigned kept = (fraction + (1u << (lost - 1)) - 1 + (fraction >> lost & 1)) >> lost;
        const unsigned rounded = (exponent > 0 ? (exponent - 1) << 10 : 0) + kept;
        return size > 0x7f800000 ? 0x7fff
                                 : (bits >> 16 & 0x8000) | (rounded < 0x7c00 ? rounded : 0x7c00);
    }
};
#endif

struct bfloat16_format {
    static __host__ __device__ float widened(unsigned short bits) {
        return with_bits_of<float>(unsigned(bits) << 16);
    }
    static __host__ __device__ unsigned short nearest(float x) {
        const unsigned bits = with_bits_of<unsigned>(x);
        return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
};

// A float that rounds to a narrow format as `x` would: if it is not exact, its last bit is set.
inline __host__ __device__ float rounded_to_odd(double x) {
    const float nearest = float(x);
    const unsigned toward_zero =
        with_bits_of<unsigned>(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x));
    return nearest == x || x != x ? nearest : with_bits_of<float>(toward_zero | 1);
}
inline __host__ __device__ float rounded_to_odd(unsigned long long x) {
    return rounded_to_odd(x >> 53 ? double(x >> 11 | (x % 2048 != 0)) * 2048 : double(x));
}
inline __host__ __device__ float rounded_to_odd(long long x) {
    return x < 0 ? -rounded_to_odd(-(unsigned long long)x) : rounded_to_odd((unsigned long long)x);
}

// `x * y + z` as such a float. The product of two narrow floats is exact.
inline __host__ __device__ float fused_to_odd(float x, float y, float z) {
    const float sum = __builtin_fmaf(x, y, z), product = x * y;
    const float lost = __builtin_fabsf(product) < __builtin_fabsf(z)
                           ? __builtin_fmaf(x, y, z - sum)
                           : z - __builtin_fmaf(-x, y, sum);
    const unsigned toward_zero = with_bits_of<unsigned>(sum) - ((lost < 0) != (sum < 0));
    return (lost < 0 || lost > 0) && sum != 0 && sum - sum == 0
               ? with_bits_of<float>(toward_zero | 1)
               : sum;
}

template <class Format> __host__ __device__ unsigned short narrowed(float x, narrow_rounding mode) {
    const unsigned short bits = Format::nearest(x);
    const float size = __builtin_fabsf(x), result = __builtin_fabsf(Format::widened(bits));
    const bool goes_outward = mode == (x < 0 ? narrow_rd : narrow_ru);
    return mode == narrow_rn ? bits
           : goes_outward    ? bits + (result < size)
                             : bits - (result > size);
}

// It saturates, and a NaN gives 0, or only the highest bit of 64.
template <class Integer>
__host__ __device__ Integer narrow_to_integer(float x, narrow_rounding mode) {
    const Integer top = Integer(1ull << (8 * sizeof(Integer) - 1)), least = top < 0 ? top : 0,
                  most = ~least;
    const float value = mode == narrow_rn   ? __builtin_rintf(x)
                        : mode == narrow_rz ? __builtin_truncf(x)
                        : mode == narrow_ru ? __builtin_ceilf(x)
                                            : __builtin_floorf(x);
    if (x != x)
        return sizeof(Integer) == 8 ? top : 0;
    return value >= float(most) ? most : value <= float(least) ? least : Integer(value);
}

} // namespace lockstep
