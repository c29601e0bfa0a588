// CUDA's runtime API, with the overloads of C++. A file of CUDA or HIP always has it.

#pragma once

#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"

#ifdef __cplusplus

template <class T> cudaError_t cudaMalloc(T **address, size_t size) {
    return cudaMalloc((void **)address, size);
}
template <class T> cudaError_t cudaMallocHost(T **address, size_t size, unsigned flags = 0) {
    return cudaHostAlloc((void **)address, size, flags);
}
template <class T> cudaError_t cudaHostAlloc(T **address, size_t size, unsigned flags) {
    return cudaHostAlloc((void **)address, size, flags);
}
template <class T>
cudaError_t cudaMallocManaged(T **address, size_t size, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void **)address, size, flags);
}
template <class T> cudaError_t cudaMallocAsync(T **address, size_t size, cudaStream_t stream) {
    return cudaMallocAsync((void **)address, size, stream);
}
template <class T>
cudaError_t cudaMallocPitch(T **address, size_t *pitch, size_t width, size_t height) {
    return cudaMallocPitch((void **)address, pitch, width, height);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T **mapped, void *address, unsigned flags) {
    return cudaHostGetDevicePointer((void **)mapped, address, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}

#define LOCKSTEP_ADDRESS(variable) ((const void *)__builtin_addressof(variable))

template <class T> cudaError_t cudaGetSymbolAddress(void **address, const T &variable) {
    return cudaGetSymbolAddress(address, LOCKSTEP_ADDRESS(variable));
}
template <class T> cudaError_t cudaGetSymbolSize(size_t *size, const T &variable) {
    return cudaGetSymbolSize(size, LOCKSTEP_ADDRESS(variable));
}
template <class T>
cudaError_t cudaMemcpyToSymbol(const T &variable, const void *from, size_t size, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol(LOCKSTEP_ADDRESS(variable), from, size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &variable, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, LOCKSTEP_ADDRESS(variable), size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &variable, const void *from, size_t size,
                                    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync(LOCKSTEP_ADDRESS(variable), from, size, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &variable, size_t size, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, LOCKSTEP_ADDRESS(variable), size, offset, kind, stream);
}

#undef LOCKSTEP_ADDRESS

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared,
                                       stream);
}
template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel *kernel) {
    return cudaFuncGetAttributes(attributes, (const void *)kernel);
}
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}
template <class Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel *kernel, cudaFuncCache wish) {
    return cudaFuncSetCacheConfig((const void *)kernel, wish);
}
template <class Kernel>
cudaError_t cudaFuncSetSharedMemConfig(Kernel *kernel, cudaSharedMemConfig wish) {
    return cudaFuncSetSharedMemConfig((const void *)kernel, wish);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel, int threads,
                                                          size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads,
                                                         shared);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, Kernel kernel,
                                                                   int threads, size_t shared,
                                                                   unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}

// The largest block that fits, where `shared` gives the bytes for a number of threads.
template <class Kernel, class Shared>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *blocks, int *threads, Kernel kernel,
                                                           Shared shared, int most = 0) {
    cudaFuncAttributes limits;
    int device;
    LOCKSTEP_REQUIRE(blocks && threads && most >= 0, cudaErrorInvalidValue);
    LOCKSTEP_TRY(cudaFuncGetAttributes(&limits, (const void *)kernel));
    *threads = most && most < limits.maxThreadsPerBlock ? most : limits.maxThreadsPerBlock;
    while (*threads && size_t(shared(*threads)) > size_t(limits.maxDynamicSharedSizeBytes))
        *threads = (*threads - 1) / 32 * 32;
    LOCKSTEP_TRY(cudaGetDevice(&device));
    return cudaDeviceGetAttribute(blocks, cudaDevAttrMultiProcessorCount, device);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads, Kernel kernel,
                                               size_t shared = 0, int most = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
        blocks, threads, kernel, [=](int) { return shared; }, most);
}

// The form of CUDA 11, which also has room for a log.
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                        cudaGraphNode_t *, char *log, size_t log_size) {
    if (log && log_size)
        *log = 0;
    return cudaGraphInstantiateWithFlags(executable, graph);
}

namespace lockstep {

// The type of a texel's channels, and their number.
template <class T, class = void> struct channels {
    using type = T;
    static constexpr int count = 1;
};
template <class T> struct channels<T, decltype(void(T::x))> {
    using type = decltype(T::x);
    static constexpr int count = sizeof(T) / sizeof(type);
};

} // namespace lockstep

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
    using channel = typename lockstep::channels<T>::type;
    const int bits = 8 * sizeof(channel), count = lockstep::channels<T>::count;
    const cudaChannelFormatKind kind = channel(0.5) != channel(0) ? cudaChannelFormatKindFloat
                                       : channel(-1) < channel(0) ? cudaChannelFormatKindSigned
                                                                  : cudaChannelFormatKindUnsigned;
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
    return {16, 0, 0, 0, cudaChannelFormatKindFloat};
}

#endif
