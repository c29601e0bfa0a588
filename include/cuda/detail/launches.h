// Launches, what kernels say of themselves, and occupancy.

#pragma once

#include "../vector_types.h"
#include "devices.h"
#include "streams.h"

typedef struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA,
        maxDynamicSharedSizeBytes, preferredShmemCarveout;
} cudaFuncAttributes;

typedef enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9
} cudaFuncAttribute;
enum cudaSharedCarveout {
    cudaSharedmemCarveoutDefault = -1,
    cudaSharedmemCarveoutMaxL1 = 0,
    cudaSharedmemCarveoutMaxShared = 100
};
#define cudaOccupancyDefault 0

LOCKSTEP_INLINE struct lockstep_cuda_size lockstep_size(dim3 given) {
    const struct lockstep_cuda_size size = {given.x, given.y, given.z};
    return size;
}

LOCKSTEP_API cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                              size_t shared LOCKSTEP_DEFAULT(0),
                              cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return LOCKSTEP_CALL(launch, kernel, lockstep_size(grid), lockstep_size(block), arguments,
                         shared, stream);
}
LOCKSTEP_API cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block,
                                         void **arguments, size_t shared LOCKSTEP_DEFAULT(0),
                                         cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return LOCKSTEP_CALL(launch_cooperative, kernel, lockstep_size(grid), lockstep_size(block),
                         arguments, shared, stream);
}

#ifdef LOCKSTEP_CUDA_LANGUAGE
// Thrust names these in code for dynamic parallelism. They have no definition.
__device__ void *cudaGetParameterBuffer(size_t align, size_t size);
__device__ cudaError_t cudaLaunchDevice(void *kernel, void *arguments, dim3 grid, dim3 block,
                                        unsigned shared, cudaStream_t stream);
#endif

// Clang calls this for `<<<...>>>`.
LOCKSTEP_INLINE int __cudaPushCallConfiguration(dim3 grid, dim3 block,
                                                size_t shared LOCKSTEP_DEFAULT(0),
                                                cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_cuda_push_configuration(lockstep_size(grid), lockstep_size(block), shared,
                                            stream);
}

// The number of registers is not known before a launch, and is given as 0.
LOCKSTEP_API cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    struct lockstep_cuda_limits limits;
    LOCKSTEP_REQUIRE(attributes, cudaErrorInvalidValue);
    LOCKSTEP_TRY(LOCKSTEP_CALL(kernel_limits, &limits, kernel));
    __builtin_memset(attributes, 0, sizeof *attributes);
    attributes->sharedSizeBytes = limits.static_shared_bytes;
    attributes->localSizeBytes = limits.private_bytes;
    attributes->maxThreadsPerBlock = (int)limits.most_threads;
    attributes->ptxVersion = attributes->binaryVersion = (int)limits.architecture;
    attributes->maxDynamicSharedSizeBytes = (int)limits.most_dynamic_shared_bytes;
    attributes->preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    return cudaSuccess;
}

// All but the size of shared memory are wishes, which CUDA lets a device pass over.
LOCKSTEP_API cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache wish) {
    cudaFuncAttributes attributes;
    LOCKSTEP_TRY(cudaFuncGetAttributes(&attributes, kernel));
    return cudaDeviceSetCacheConfig(wish);
}
LOCKSTEP_API cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig wish) {
    LOCKSTEP_TRY(cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferNone));
    return cudaDeviceSetSharedMemConfig(wish);
}
LOCKSTEP_API cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize)
        return LOCKSTEP_CALL(allow_shared, kernel, value);
    LOCKSTEP_REQUIRE(attribute == cudaFuncAttributePreferredSharedMemoryCarveout,
                     cudaErrorInvalidValue);
    return cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferNone);
}

// Only one block is sure to be alive on each multiprocessor, which is what a grid's barrier needs
// to know.
LOCKSTEP_API cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                           int threads, size_t shared) {
    cudaFuncAttributes limits;
    LOCKSTEP_TRY(cudaFuncGetAttributes(&limits, kernel));
    LOCKSTEP_REQUIRE(blocks && threads > 0, cudaErrorInvalidValue);
    *blocks =
        threads <= limits.maxThreadsPerBlock && shared <= (size_t)limits.maxDynamicSharedSizeBytes;
    return cudaSuccess;
}
