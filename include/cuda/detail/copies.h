// Copies and fills. Addresses tell where memory is, so a direction is only checked.

#pragma once

#include "memory.h"

typedef enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
} cudaMemcpyKind;

LOCKSTEP_INLINE struct lockstep_region lockstep_rows(const void *start, size_t pitch, size_t width,
                                                     size_t height) {
    const struct lockstep_region region = {start, {width, height, 1}, {pitch, pitch * height}};
    return region;
}

LOCKSTEP_INLINE struct lockstep_region lockstep_slices(cudaPitchedPtr memory, cudaPos place,
                                                       cudaExtent extent) {
    const size_t slice = memory.pitch * memory.ysize;
    const char *start =
        (const char *)memory.ptr + place.z * slice + place.y * memory.pitch + place.x;
    const struct lockstep_region region = {
        start, {extent.width, extent.height, extent.depth}, {memory.pitch, slice}};
    return region;
}

LOCKSTEP_API lockstep_copy_regions(struct lockstep_region to, struct lockstep_region from,
                                   cudaMemcpyKind kind, cudaStream_t stream, int is_async) {
    LOCKSTEP_REQUIRE((unsigned)kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    return LOCKSTEP_CALL(copy, &to, &from, stream, is_async);
}

LOCKSTEP_API lockstep_copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                size_t width, size_t height, cudaMemcpyKind kind,
                                cudaStream_t stream, int is_async) {
    LOCKSTEP_REQUIRE(width <= to_pitch && width <= from_pitch, cudaErrorInvalidPitchValue);
    return lockstep_copy_regions(lockstep_rows(to, to_pitch, width, height),
                                 lockstep_rows(from, from_pitch, width, height), kind, stream,
                                 is_async);
}

LOCKSTEP_API lockstep_fill_region(struct lockstep_region to, int value, cudaStream_t stream,
                                  int is_async) {
    const unsigned char byte = (unsigned char)value;
    return LOCKSTEP_CALL(fill, &to, &byte, 1, stream, is_async);
}

// `other` is the side that is no variable, and `is_read` says that it is the destination.
LOCKSTEP_API lockstep_copy_variable(const void *variable, const void *other, int is_read,
                                    size_t size, size_t offset, cudaMemcpyKind kind,
                                    cudaStream_t stream, int is_async) {
    const cudaMemcpyKind usual = is_read ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
    void *start, *part;
    size_t whole;
    LOCKSTEP_TRY(LOCKSTEP_CALL(symbol, &start, &whole, variable));
    LOCKSTEP_REQUIRE(offset <= whole && size <= whole - offset, cudaErrorInvalidValue);
    LOCKSTEP_REQUIRE(kind == usual || kind >= cudaMemcpyDeviceToDevice,
                     cudaErrorInvalidMemcpyDirection);
    part = (char *)start + offset;
    return lockstep_copy_rows(is_read ? (void *)other : part, size, is_read ? part : other, size,
                              size, 1, kind, stream, is_async);
}

LOCKSTEP_API cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    return lockstep_copy_rows(to, size, from, size, size, 1, kind, 0, 0);
}
LOCKSTEP_API cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                             cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_copy_rows(to, size, from, size, size, 1, kind, stream, 1);
}
LOCKSTEP_API cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t width, size_t height, cudaMemcpyKind kind) {
    return lockstep_copy_rows(to, to_pitch, from, from_pitch, width, height, kind, 0, 0);
}
LOCKSTEP_API cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                               size_t width, size_t height, cudaMemcpyKind kind,
                               cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_copy_rows(to, to_pitch, from, from_pitch, width, height, kind, stream, 1);
}

LOCKSTEP_API cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                 size_t size, cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    int are_peers;
    LOCKSTEP_TRY(cudaDeviceCanAccessPeer(&are_peers, to_device, from_device));
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream);
}
// It follows the work of both devices.
LOCKSTEP_API cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                            size_t size) {
    const int devices[2] = {to_device, from_device};
    int current, index;
    LOCKSTEP_TRY(cudaGetDevice(&current));
    for (index = 0; index < 2; index++) {
        cudaError_t result;
        LOCKSTEP_TRY(cudaSetDevice(devices[index]));
        result = cudaDeviceSynchronize();
        LOCKSTEP_TRY(cudaSetDevice(current));
        LOCKSTEP_TRY(result);
    }
    LOCKSTEP_TRY(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, 0));
    return cudaStreamSynchronize(0);
}

LOCKSTEP_API cudaMemcpyToSymbol(const void *variable, const void *from, size_t size,
                                size_t offset LOCKSTEP_DEFAULT(0),
                                cudaMemcpyKind kind LOCKSTEP_DEFAULT(cudaMemcpyHostToDevice)) {
    return lockstep_copy_variable(variable, from, 0, size, offset, kind, 0, 0);
}
LOCKSTEP_API cudaMemcpyFromSymbol(void *to, const void *variable, size_t size,
                                  size_t offset LOCKSTEP_DEFAULT(0),
                                  cudaMemcpyKind kind LOCKSTEP_DEFAULT(cudaMemcpyDeviceToHost)) {
    return lockstep_copy_variable(variable, to, 1, size, offset, kind, 0, 0);
}
LOCKSTEP_API cudaMemcpyToSymbolAsync(const void *variable, const void *from, size_t size,
                                     size_t offset, cudaMemcpyKind kind,
                                     cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_copy_variable(variable, from, 0, size, offset, kind, stream, 1);
}
LOCKSTEP_API cudaMemcpyFromSymbolAsync(void *to, const void *variable, size_t size, size_t offset,
                                       cudaMemcpyKind kind,
                                       cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_copy_variable(variable, to, 1, size, offset, kind, stream, 1);
}

LOCKSTEP_API cudaMemset(void *to, int value, size_t size) {
    return lockstep_fill_region(lockstep_rows(to, size, size, 1), value, 0, 0);
}
LOCKSTEP_API cudaMemsetAsync(void *to, int value, size_t size,
                             cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_fill_region(lockstep_rows(to, size, size, 1), value, stream, 1);
}
LOCKSTEP_API cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    return lockstep_fill_region(lockstep_rows(to, pitch, width, height), value, 0, 0);
}
LOCKSTEP_API cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                               cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_fill_region(lockstep_rows(to, pitch, width, height), value, stream, 1);
}
LOCKSTEP_API cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
    return lockstep_fill_region(lockstep_slices(to, make_cudaPos(0, 0, 0), extent), value, 0, 0);
}
LOCKSTEP_API cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                               cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_fill_region(lockstep_slices(to, make_cudaPos(0, 0, 0), extent), value, stream,
                                1);
}
