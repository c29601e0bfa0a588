// CUDA's arrays, which are rows of device memory here, and the copies that may name them.

#pragma once

#include <stdlib.h>

#include "copies.h"

typedef enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone
} cudaChannelFormatKind;

typedef struct cudaChannelFormatDesc {
    // The bits of each channel.
    int x, y, z, w;
    cudaChannelFormatKind f;
} cudaChannelFormatDesc;

typedef struct cudaArray {
    cudaPitchedPtr memory;
    // In texels. A dimension that it lacks has 0.
    cudaExtent extent;
    cudaChannelFormatDesc format;
    unsigned flags;
} *cudaArray_t;
typedef const struct cudaArray *cudaArray_const_t;

typedef struct cudaMemcpy3DParms {
    cudaArray_t srcArray;
    cudaPos srcPos;
    cudaPitchedPtr srcPtr;
    cudaArray_t dstArray;
    cudaPos dstPos;
    cudaPitchedPtr dstPtr;
    cudaExtent extent;
    cudaMemcpyKind kind;
} cudaMemcpy3DParms;

#define cudaArrayDefault 0
#define cudaArrayLayered 1
#define cudaArraySurfaceLoadStore 2

LOCKSTEP_INLINE cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                            cudaChannelFormatKind kind) {
    const cudaChannelFormatDesc format = {x, y, z, w, kind};
    return format;
}

// 0 unless it has one, two or four channels of one usual size.
LOCKSTEP_INLINE size_t lockstep_texel_bytes(cudaChannelFormatDesc format) {
    const int is_usual = format.x == 32 || format.x == 16 ||
                         (format.x == 8 && format.f != cudaChannelFormatKindFloat);
    const int has_two = format.y == format.x,
              has_four = has_two && format.z == format.x && format.w == format.x;
    const int is_even = has_four || ((has_two || format.y == 0) && format.z == 0 && format.w == 0);
    return is_usual && is_even && format.f != cudaChannelFormatKindNone
               ? (size_t)(format.x + format.y + format.z + format.w) / 8
               : 0;
}

LOCKSTEP_API cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format,
                               cudaExtent extent, unsigned flags LOCKSTEP_DEFAULT(0)) {
    struct cudaArray made;
    size_t row;
    LOCKSTEP_REQUIRE(array && format && extent.width, cudaErrorInvalidValue);
    LOCKSTEP_REQUIRE(flags < 2 * cudaArraySurfaceLoadStore, cudaErrorNotSupported);
    LOCKSTEP_REQUIRE(lockstep_texel_bytes(*format), cudaErrorInvalidChannelDescriptor);
    LOCKSTEP_REQUIRE(!__builtin_mul_overflow(extent.width, lockstep_texel_bytes(*format), &row),
                     cudaErrorInvalidValue);
    made.extent = extent, made.format = *format, made.flags = flags;
    LOCKSTEP_TRY(cudaMalloc3D(&made.memory, make_cudaExtent(row, extent.height + !extent.height,
                                                            extent.depth + !extent.depth)));
    *array = (cudaArray_t)malloc(sizeof made);
    LOCKSTEP_REQUIRE(*array, cudaErrorMemoryAllocation);
    **array = made;
    return cudaSuccess;
}

LOCKSTEP_API cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width,
                             size_t height LOCKSTEP_DEFAULT(0),
                             unsigned flags LOCKSTEP_DEFAULT(0)) {
    return cudaMalloc3DArray(array, format, make_cudaExtent(width, height, 0), flags);
}

LOCKSTEP_API cudaFreeArray(cudaArray_t array) {
    const cudaError_t result = cudaFree(array ? array->memory.ptr : NULL);
    free(array);
    return result;
}

LOCKSTEP_API cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array) {
    LOCKSTEP_REQUIRE(format && array, cudaErrorInvalidValue);
    *format = array->format;
    return cudaSuccess;
}

// Where an array takes part, widths count its texels and not bytes.
LOCKSTEP_API lockstep_copy_3d(const cudaMemcpy3DParms *given, cudaStream_t stream, int is_async) {
    cudaMemcpy3DParms copy;
    LOCKSTEP_REQUIRE(given && !given->srcArray != !given->srcPtr.ptr &&
                         !given->dstArray != !given->dstPtr.ptr,
                     cudaErrorInvalidValue);
    copy = *given;
    if (copy.srcArray || copy.dstArray)
        copy.extent.width *=
            lockstep_texel_bytes((copy.srcArray ? copy.srcArray : copy.dstArray)->format);
    if (copy.srcArray) {
        copy.srcPtr = copy.srcArray->memory;
        copy.srcPos.x *= lockstep_texel_bytes(copy.srcArray->format);
    }
    if (copy.dstArray) {
        copy.dstPtr = copy.dstArray->memory;
        copy.dstPos.x *= lockstep_texel_bytes(copy.dstArray->format);
    }
    return lockstep_copy_regions(lockstep_slices(copy.dstPtr, copy.dstPos, copy.extent),
                                 lockstep_slices(copy.srcPtr, copy.srcPos, copy.extent), copy.kind,
                                 stream, is_async);
}

// `other` is the side that is no array, and `is_read` says that it is the destination.
LOCKSTEP_API lockstep_copy_array(cudaArray_const_t array, size_t x, size_t y, const void *other,
                                 size_t pitch, int is_read, size_t width, size_t height,
                                 cudaMemcpyKind kind, cudaStream_t stream, int is_async) {
    char *start;
    LOCKSTEP_REQUIRE(array && x + width <= array->memory.xsize && y + height <= array->memory.ysize,
                     cudaErrorInvalidValue);
    start = (char *)array->memory.ptr + y * array->memory.pitch + x;
    if (is_read)
        return lockstep_copy_rows((void *)other, pitch, start, array->memory.pitch, width, height,
                                  kind, stream, is_async);
    return lockstep_copy_rows(start, array->memory.pitch, other, pitch, width, height, kind, stream,
                              is_async);
}

// The same for bytes that run on from row to row.
LOCKSTEP_API lockstep_copy_array_bytes(cudaArray_const_t array, size_t x, size_t y,
                                       const void *other, int is_read, size_t size,
                                       cudaMemcpyKind kind) {
    LOCKSTEP_REQUIRE(array && x < array->memory.xsize, cudaErrorInvalidValue);
    while (size) {
        const size_t room = array->memory.xsize - x, width = size < room ? size : room;
        const size_t height = x ? 1 : size / width;
        LOCKSTEP_TRY(
            lockstep_copy_array(array, x, y, other, width, is_read, width, height, kind, 0, 0));
        other = (const char *)other + width * height;
        size -= width * height, x = 0, y += height;
    }
    return cudaSuccess;
}

LOCKSTEP_API cudaMemcpy3D(const cudaMemcpy3DParms *copy) { return lockstep_copy_3d(copy, 0, 0); }
LOCKSTEP_API cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy,
                               cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_copy_3d(copy, stream, 1);
}
LOCKSTEP_API cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                 size_t width, size_t height, cudaMemcpyKind kind) {
    return lockstep_copy_array(to, x, y, from, pitch, 0, width, height, kind, 0, 0);
}
LOCKSTEP_API cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from,
                                      size_t pitch, size_t width, size_t height,
                                      cudaMemcpyKind kind,
                                      cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_copy_array(to, x, y, from, pitch, 0, width, height, kind, stream, 1);
}
LOCKSTEP_API cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                   size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
    return lockstep_copy_array(from, x, y, to, pitch, 1, width, height, kind, 0, 0);
}
LOCKSTEP_API cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                        size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                        cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return lockstep_copy_array(from, x, y, to, pitch, 1, width, height, kind, stream, 1);
}
LOCKSTEP_API cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t size,
                               cudaMemcpyKind kind) {
    return lockstep_copy_array_bytes(to, x, y, from, 0, size, kind);
}
LOCKSTEP_API cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                 cudaMemcpyKind kind) {
    return lockstep_copy_array_bytes(from, x, y, to, 1, size, kind);
}
