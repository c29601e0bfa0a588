// Texture and surface objects. Each is the address of a description in device memory.

#pragma once

#include "arrays.h"

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

typedef enum cudaResourceType {
    cudaResourceTypeArray = 0,
    cudaResourceTypeLinear = 2,
    cudaResourceTypePitch2D = 3
} cudaResourceType;
typedef enum cudaTextureAddressMode {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder
} cudaTextureAddressMode;
typedef enum cudaTextureFilterMode {
    cudaFilterModePoint,
    cudaFilterModeLinear
} cudaTextureFilterMode;
typedef enum cudaTextureReadMode {
    cudaReadModeElementType,
    cudaReadModeNormalizedFloat
} cudaTextureReadMode;
typedef enum cudaSurfaceBoundaryMode {
    cudaBoundaryModeZero,
    cudaBoundaryModeClamp,
    cudaBoundaryModeTrap
} cudaSurfaceBoundaryMode;

typedef struct cudaResourceDesc {
    cudaResourceType resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
} cudaResourceDesc;

typedef struct cudaTextureDesc {
    cudaTextureAddressMode addressMode[3];
    cudaTextureFilterMode filterMode;
    cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
} cudaTextureDesc;

// Views are absent.
struct cudaResourceViewDesc;

// Executables make and read it with the same headers, so it may change.
struct lockstep_texture {
    char *start;
    size_t pitch[2];
    int extent[3], texel_bytes;
    cudaChannelFormatDesc format;
    cudaTextureDesc sampling;
};

LOCKSTEP_API lockstep_locate_texels(struct lockstep_texture *texture,
                                    const cudaResourceDesc *resource) {
    cudaPitchedPtr memory;
    cudaExtent extent;
    if (resource->resType == cudaResourceTypeArray) {
        const cudaArray_const_t array = resource->res.array.array;
        LOCKSTEP_REQUIRE(array, cudaErrorInvalidResourceHandle);
        memory = array->memory, extent = array->extent, texture->format = array->format;
    } else if (resource->resType == cudaResourceTypePitch2D) {
        extent = make_cudaExtent(resource->res.pitch2D.width, resource->res.pitch2D.height, 1);
        memory = make_cudaPitchedPtr(resource->res.pitch2D.devPtr,
                                     resource->res.pitch2D.pitchInBytes, 0, 0);
        texture->format = resource->res.pitch2D.desc;
    } else {
        LOCKSTEP_REQUIRE(resource->resType == cudaResourceTypeLinear, cudaErrorNotSupported);
        extent = make_cudaExtent(resource->res.linear.sizeInBytes, 1, 1);
        memory = make_cudaPitchedPtr(resource->res.linear.devPtr, 0, 0, 0);
        texture->format = resource->res.linear.desc;
    }
    texture->texel_bytes = (int)lockstep_texel_bytes(texture->format);
    LOCKSTEP_REQUIRE(texture->texel_bytes, cudaErrorInvalidChannelDescriptor);
    if (resource->resType == cudaResourceTypeLinear)
        extent.width /= (size_t)texture->texel_bytes;
    LOCKSTEP_REQUIRE(memory.ptr && extent.width &&
                         (extent.width | extent.height | extent.depth) <= __INT_MAX__,
                     cudaErrorInvalidValue);
    texture->start = (char *)memory.ptr;
    texture->pitch[0] = memory.pitch, texture->pitch[1] = memory.pitch * memory.ysize;
    texture->extent[0] = (int)extent.width;
    texture->extent[1] = (int)extent.height + !extent.height;
    texture->extent[2] = (int)extent.depth + !extent.depth;
    return cudaSuccess;
}

LOCKSTEP_API cudaCreateTextureObject(cudaTextureObject_t *object, const cudaResourceDesc *resource,
                                     const cudaTextureDesc *sampling,
                                     const struct cudaResourceViewDesc *view) {
    struct lockstep_texture texture;
    cudaStream_t stream;
    cudaError_t result;
    void *copy;
    int is_float, is_normalized;
    LOCKSTEP_REQUIRE(object && resource && sampling, cudaErrorInvalidValue);
    LOCKSTEP_REQUIRE(!view && !sampling->sRGB, cudaErrorNotSupported);
    __builtin_memset(&texture, 0, sizeof texture);
    LOCKSTEP_TRY(lockstep_locate_texels(&texture, resource));
    texture.sampling = *sampling;
    is_float = texture.format.f == cudaChannelFormatKindFloat;
    is_normalized = sampling->readMode == cudaReadModeNormalizedFloat;
    LOCKSTEP_REQUIRE(!is_normalized || is_float || texture.format.x < 32,
                     cudaErrorInvalidNormSetting);
    LOCKSTEP_REQUIRE(sampling->filterMode == cudaFilterModePoint || is_float || is_normalized,
                     cudaErrorInvalidFilterSetting);
    LOCKSTEP_TRY(cudaMalloc(&copy, sizeof texture));
    *object = (cudaTextureObject_t)copy;
    // The copy must not wait for other work, nor join a capture.
    LOCKSTEP_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    result = cudaMemcpyAsync(copy, &texture, sizeof texture, cudaMemcpyHostToDevice, stream);
    LOCKSTEP_TRY(cudaStreamDestroy(stream));
    return result;
}

LOCKSTEP_API cudaCreateSurfaceObject(cudaSurfaceObject_t *object,
                                     const cudaResourceDesc *resource) {
    cudaTextureDesc sampling;
    __builtin_memset(&sampling, 0, sizeof sampling);
    return cudaCreateTextureObject(object, resource, &sampling, NULL);
}

LOCKSTEP_API cudaDestroyTextureObject(cudaTextureObject_t object) {
    return cudaFree((void *)object);
}
LOCKSTEP_API cudaDestroySurfaceObject(cudaSurfaceObject_t object) {
    return cudaFree((void *)object);
}
