// half and bfloat16.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "expect.hpp"

// The device computes `expression` from a one that the compiler cannot see.
#define GIVES(expression, wanted)                                                                  \
    run(1, 1, [=] __device__(int zero) {                                                           \
        const float one = 1 + zero;                                                                \
        *result = double(expression);                                                              \
    });                                                                                            \
    expect(*result == double(wanted));

__device__ unsigned short bits(__half x) { return __half_as_ushort(x); }
__device__ unsigned short bits(__nv_bfloat16 x) { return __bfloat16_as_ushort(x); }

int main() {
    double *result = zeros<double>();
    GIVES(bits(__float2half(one + 0x1p-11f)), 0x3c00)
    GIVES(bits(__double2half(one + 0x1p-11 + 0x1p-40)), 0x3c01)
    GIVES(bits(__float2half_ru(one + 0x1p-20f)) + bits(__float2half_rd(-one - 0x1p-20f)),
          0x3c01 + 0xbc01)
    GIVES(bits(__float2half_rz(1e9f * one)) + bits(__float2half_ru(1e-30f * one)), 0x7bff + 1)
    GIVES(bits(__float2half(NAN * one)), 0x7fff)
    GIVES(bits(__float2bfloat16(one + 0x3p-8f)) + bits(__float2bfloat16_rz(one + 0x3p-8f)),
          0x3f82 + 0x3f81)
    GIVES(bits(__int2half_rn(int(2049 * one))) + bits(__ll2bfloat16_rn((257ll << 54) + int(one))),
          0x6800 + 0x5e81)
    GIVES(__half2int_rd(-2.5f * one) + __half2short_rn(60000 * one) + __bfloat162uint_rz(-one),
          -3 + 32767u)
    // The sum is just over a tie, which rounding twice would miss.
    GIVES(bits(__hfma(__half(683 * one), __half(3.f), __half(0x1p-20f))), 0x6801)
    GIVES(bits(__hfma(__nv_bfloat16(37 * one), __nv_bfloat16(7.f), __nv_bfloat16(-0x1p-60f))),
          0x4381)
    GIVES(float(__hadd_sat(__half(one), __half(one))) +
              float(__hfma_relu(__half(-one), __half(one), __half(0.f))),
          1)
    GIVES(bits(__hmin(__half(0 * one), __half(-0.f))) + bits(__hmax(__half(NAN), __half(one))),
          0x8000 + 0x3c00)
    GIVES(__high2float(__floats2half2_rn(one, 3) * __float2half2_rn(2) - __float2half2_rn(one)), 5)
    GIVES(__hlt2_mask(__floats2half2_rn(one, 3), __float2half2_rn(2)), 0xffff)
    GIVES(__hneu(__half(NAN * one), __half(one)) + 2 * __hne(__half(NAN * one), __half(one)), 1)
    GIVES(float(hsqrt(__half(9 * one)) / __half(2.f)) +
              __low2float(h2exp2(__float2bfloat162_rn(3 * one))),
          9.5)

    __half *sums = zeros<__half>(4);
    run(2, 64, [=] __device__(int thread) {
        atomicAdd(&sums[1], __shfl_xor_sync(~0u, __half(thread % 2), 1));
        atomicAdd(reinterpret_cast<__half2 *>(sums + 2), __floats2half2_rn(1, 2));
    });
    expect(float(sums[0]) == 0 && float(sums[1]) == 64 && float(sums[2]) == 128 &&
           float(sums[3]) == 256);
    expect(__half2float(__float2half(0.1f)) == 0x1.998p-4f);
    return failures();
}
