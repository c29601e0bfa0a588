// Allocations, and the addresses of variables.

#pragma once

#include "devices.h"
#include "streams.h"

typedef enum cudaMemoryType {
    cudaMemoryTypeUnregistered,
    cudaMemoryTypeHost,
    cudaMemoryTypeDevice,
    cudaMemoryTypeManaged
} cudaMemoryType;
typedef enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1,
    cudaMemAdviseUnsetReadMostly,
    cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation,
    cudaMemAdviseSetAccessedBy,
    cudaMemAdviseUnsetAccessedBy
} cudaMemoryAdvise;

typedef struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
} cudaPointerAttributes;

typedef struct cudaExtent {
    size_t width, height, depth;
} cudaExtent;
typedef struct cudaPos {
    size_t x, y, z;
} cudaPos;
typedef struct cudaPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
} cudaPitchedPtr;

#define cudaHostAllocDefault 0
#define cudaHostAllocPortable 1
#define cudaHostAllocMapped 2
#define cudaHostAllocWriteCombined 4
#define cudaHostRegisterDefault 0
#define cudaHostRegisterPortable 1
#define cudaHostRegisterMapped 2
#define cudaHostRegisterReadOnly 8
#define cudaMemAttachGlobal 1
#define cudaMemAttachHost 2
#define cudaMemAttachSingle 4

LOCKSTEP_INLINE cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
    const cudaExtent extent = {width, height, depth};
    return extent;
}
LOCKSTEP_INLINE cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
    const cudaPos place = {x, y, z};
    return place;
}
LOCKSTEP_INLINE cudaPitchedPtr make_cudaPitchedPtr(void *start, size_t pitch, size_t width,
                                                   size_t height) {
    const cudaPitchedPtr pointer = {start, pitch, width, height};
    return pointer;
}

LOCKSTEP_API cudaMalloc(void **address, size_t size) {
    return LOCKSTEP_CALL(allocate, address, size, cudaMemoryTypeDevice);
}
LOCKSTEP_API cudaMallocHost(void **address, size_t size) {
    return LOCKSTEP_CALL(allocate, address, size, cudaMemoryTypeHost);
}
LOCKSTEP_API cudaHostAlloc(void **address, size_t size, unsigned flags) {
    LOCKSTEP_REQUIRE(flags < 2 * cudaHostAllocWriteCombined, cudaErrorInvalidValue);
    return cudaMallocHost(address, size);
}
LOCKSTEP_API cudaMallocManaged(void **address, size_t size,
                               unsigned flags LOCKSTEP_DEFAULT(cudaMemAttachGlobal)) {
    LOCKSTEP_REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost,
                     cudaErrorInvalidValue);
    return LOCKSTEP_CALL(allocate, address, size, cudaMemoryTypeManaged);
}
LOCKSTEP_API cudaMallocAsync(void **address, size_t size, cudaStream_t stream) {
    unsigned flags;
    LOCKSTEP_TRY(cudaStreamGetFlags(stream, &flags));
    return cudaMalloc(address, size);
}
LOCKSTEP_API cudaMallocPitch(void **address, size_t *pitch, size_t width, size_t height) {
    size_t size;
    LOCKSTEP_REQUIRE(pitch, cudaErrorInvalidValue);
    *pitch = (width + 127) / 128 * 128;
    LOCKSTEP_REQUIRE(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &size),
                     cudaErrorMemoryAllocation);
    return cudaMalloc(address, size);
}
LOCKSTEP_API cudaMalloc3D(cudaPitchedPtr *pointer, cudaExtent extent) {
    size_t rows;
    LOCKSTEP_REQUIRE(pointer, cudaErrorInvalidValue);
    LOCKSTEP_REQUIRE(!__builtin_mul_overflow(extent.height, extent.depth, &rows),
                     cudaErrorMemoryAllocation);
    *pointer = make_cudaPitchedPtr(NULL, 0, extent.width, extent.height);
    return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

LOCKSTEP_API cudaFree(void *address) { return LOCKSTEP_CALL(free, address, 0); }
LOCKSTEP_API cudaFreeHost(void *address) { return LOCKSTEP_CALL(free, address, 1); }
LOCKSTEP_API cudaFreeAsync(void *address, cudaStream_t stream) {
    return LOCKSTEP_CALL(free_after, address, stream);
}

LOCKSTEP_API cudaHostRegister(void *address, size_t size, unsigned flags) {
    LOCKSTEP_REQUIRE(flags < 2 * cudaHostRegisterReadOnly, cudaErrorInvalidValue);
    return LOCKSTEP_CALL(register_memory, address, size);
}
LOCKSTEP_API cudaHostUnregister(void *address) { return LOCKSTEP_CALL(unregister_memory, address); }

LOCKSTEP_API cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
    int kind, is_reached;
    LOCKSTEP_REQUIRE(attributes, cudaErrorInvalidValue);
    LOCKSTEP_TRY(LOCKSTEP_CALL(describe, address, &kind, &attributes->device, &is_reached));
    attributes->type = (cudaMemoryType)kind;
    attributes->devicePointer = is_reached ? (void *)address : NULL;
    attributes->hostPointer = kind == cudaMemoryTypeDevice ? NULL : (void *)address;
    return cudaSuccess;
}
LOCKSTEP_API cudaHostGetDevicePointer(void **mapped, void *address, unsigned flags) {
    cudaPointerAttributes attributes;
    LOCKSTEP_TRY(cudaPointerGetAttributes(&attributes, address));
    LOCKSTEP_REQUIRE(mapped && flags == 0 && attributes.type == cudaMemoryTypeHost,
                     cudaErrorInvalidValue);
    LOCKSTEP_REQUIRE(attributes.devicePointer, cudaErrorNotSupported);
    *mapped = attributes.devicePointer;
    return cudaSuccess;
}

// These three say where managed memory should be. It works wherever it is.
LOCKSTEP_API cudaMemPrefetchAsync(const void *address, size_t size, int device,
                                  cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return LOCKSTEP_CALL(prefetch, address, size, device, stream);
}
LOCKSTEP_API cudaMemAdvise(const void *address, size_t size, cudaMemoryAdvise advice, int device) {
    (void)advice, (void)device;
    return cudaMemPrefetchAsync(address, size, cudaCpuDeviceId, 0);
}
LOCKSTEP_API cudaStreamAttachMemAsync(cudaStream_t stream, void *address,
                                      size_t size LOCKSTEP_DEFAULT(0),
                                      unsigned flags LOCKSTEP_DEFAULT(cudaMemAttachSingle)) {
    (void)flags;
    return cudaMemPrefetchAsync(address, size, cudaCpuDeviceId, stream);
}

LOCKSTEP_API cudaGetSymbolAddress(void **address, const void *variable) {
    return LOCKSTEP_CALL(symbol, address, NULL, variable);
}
LOCKSTEP_API cudaGetSymbolSize(size_t *size, const void *variable) {
    return LOCKSTEP_CALL(symbol, NULL, size, variable);
}
