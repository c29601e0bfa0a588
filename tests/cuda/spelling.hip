// What HIP has beyond CUDA's names.

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "expect.hpp"

__constant__ float4 offset;

template <class T, int Factor> __global__ void scale(T *items, unsigned long long *votes) {
    HIP_DYNAMIC_SHARED(float4, room)
    room[hipThreadIdx_x] = -items[hipThreadIdx_x] * Factor + offset;
    __syncthreads();
    items[hipThreadIdx_x] += room[0] / 2;
    if (hipThreadIdx_x < 3)
        atomicOr(votes, __ballot(1) << __shfl_down(int(hipThreadIdx_x), 1, 2));
#if !defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__) || defined(__CUDACC__)
    *votes = 0;
#endif
}

int main() {
    float4 *items;
    const float4 added = make_float4(2, 4, 6, 8);
    unsigned long long *votes = zeros<unsigned long long>();
    succeeds(hipHostMalloc(&items, 2 * sizeof(float4), hipHostMallocDefault));
    items[0] = make_float4(1, 1, 1, 1), items[1] = 2 * items[0];
    succeeds(hipMemcpyToSymbol(HIP_SYMBOL(offset), &added, sizeof added));
    hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<float4, 4>), 1, 2, 2 * sizeof(float4), 0, items,
                       votes);
    succeeds(hipDeviceSynchronize());
    expect(items[1] == make_float4(1, 2, 3, 4) && *votes == 6);
    expect_code(hipMalloc(&items, size_t(1) << 60), hipErrorOutOfMemory);
    return failures();
}
