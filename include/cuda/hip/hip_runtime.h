// HIP: CUDA's language and runtime, with HIP's names and its few additions.

#pragma once

#include "hip_runtime_api.h"
#include "hip_vector_types.h"

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...)                               \
    (kernel)<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__)

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#ifdef LOCKSTEP_CUDA_LANGUAGE
LOCKSTEP_DEVICE unsigned __lane_id() { return lockstep::lane(); }
LOCKSTEP_DEVICE float unsafeAtomicAdd(float *object, float value) {
    return atomicAdd(object, value);
}
LOCKSTEP_DEVICE double unsafeAtomicAdd(double *object, double value) {
    return atomicAdd(object, value);
}
extern "C" __attribute__((noreturn)) LOCKSTEP_DEVICE void abort() { __builtin_trap(); }
#endif
