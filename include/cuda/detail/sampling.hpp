// Reads of textures, and reads and writes of surfaces.

#pragma once

#include "../cuda_runtime.h"
#include "c_library.hpp"

namespace lockstep {

// A texel as `T`'s channels.
template <class T> struct texel {
    using channel = typename channels<T>::type;
    static constexpr int count = channels<T>::count;
    channel items[count];

    __device__ T whole() const {
        T value;
        __builtin_memcpy(&value, items, sizeof value);
        return value;
    }
};

LOCKSTEP_DEVICE const lockstep_texture &described(cudaTextureObject_t object) {
    return *reinterpret_cast<const lockstep_texture *>(object);
}

LOCKSTEP_DEVICE char *row_of(const lockstep_texture &texture, int y, int z) {
    return texture.start + y * texture.pitch[0] + z * texture.pitch[1];
}

template <class Stored> __device__ float normalized(const char *start, int index) {
    constexpr float most = (1 << (8 * sizeof(Stored) - __is_signed(Stored))) - 1;
    return fmaxf(reinterpret_cast<const Stored *>(start)[index] / most, -1);
}

template <class Channel>
__device__ Channel channel_of(const lockstep_texture &texture, const char *start, int index) {
    const int bits = texture.format.x;
    const bool is_signed = texture.format.f == cudaChannelFormatKindSigned;
    if (index * bits >= 8 * texture.texel_bytes)
        return 0;
    if (bits == 8 * sizeof(Channel))
        return reinterpret_cast<const Channel *>(start)[index];
    if constexpr (__is_floating_point(Channel)) {
        if (texture.format.f == cudaChannelFormatKindFloat)
            return reinterpret_cast<const _Float16 *>(start)[index];
        if (bits == 8)
            return is_signed ? normalized<signed char>(start, index)
                             : normalized<unsigned char>(start, index);
        return is_signed ? normalized<short>(start, index)
                         : normalized<unsigned short>(start, index);
    } else if (bits == 8) {
        return is_signed ? Channel((signed char)start[index])
                         : Channel((unsigned char)start[index]);
    } else if (bits == 16) {
        const short word = reinterpret_cast<const short *>(start)[index];
        return is_signed ? Channel(word) : Channel((unsigned short)word);
    } else {
        return reinterpret_cast<const int *>(start)[index];
    }
}

// A place of -1 is on the border.
template <class T> __device__ texel<T> fetch(const lockstep_texture &texture, int x, int y, int z) {
    using channel = typename texel<T>::channel;
    texel<T> result;
#pragma unroll
    for (int index = 0; index < result.count; index++)
        result.items[index] =
            (x | y | z) < 0
                ? channel(texture.sampling.borderColor[index])
                : channel_of<channel>(
                      texture, row_of(texture, y, z) + size_t(x) * texture.texel_bytes, index);
    return result;
}

// The two texels around a coordinate, and the weight of the second.
struct neighbours {
    int places[2];
    float weight;
};

LOCKSTEP_DEVICE int addressed(const lockstep_texture &texture, int axis, int place) {
    const int size = texture.extent[axis];
    const cudaTextureAddressMode mode = texture.sampling.addressMode[axis];
    if (unsigned(place) < unsigned(size))
        return place;
    if (mode == cudaAddressModeBorder)
        return -1;
    if (mode == cudaAddressModeClamp || !texture.sampling.normalizedCoords)
        return place < 0 ? 0 : size - 1;
    const long period = mode == cudaAddressModeWrap ? size : 2l * size,
               within = (place % period + period) % period;
    return int(within < size ? within : period - 1 - within);
}

LOCKSTEP_DEVICE neighbours around(const lockstep_texture &texture, int axis, float coordinate) {
    const bool is_linear = texture.sampling.filterMode == cudaFilterModeLinear;
    const float scaled =
        texture.sampling.normalizedCoords ? coordinate * texture.extent[axis] : coordinate;
    const float shifted = fminf(fmaxf(is_linear ? scaled - 0.5f : scaled, -1e9f), 1e9f),
                first = floorf(shifted);
    // CUDA's weights have eight bits.
    const float weight = is_linear ? rintf((shifted - first) * 256) / 256 : 0;
    return {{addressed(texture, axis, int(first)), addressed(texture, axis, int(first) + 1)},
            weight};
}

LOCKSTEP_DEVICE neighbours layer(const lockstep_texture &texture, int number) {
    const int last = texture.extent[2] - 1;
    return {{number < 0 ? 0 : number > last ? last : number, 0}, 0};
}

// Filters along the first `Axes` of the three.
template <class T, int Axes>
__device__ T sample(const lockstep_texture &texture, neighbours x, neighbours y = {},
                    neighbours z = {}) {
    if constexpr (__is_floating_point(typename texel<T>::channel)) {
        if (texture.sampling.filterMode == cudaFilterModeLinear) {
            texel<T> sum = {};
#pragma unroll
            for (int corner = 0; corner < 1 << Axes; corner++) {
                const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
                const float weight = (i ? x.weight : 1 - x.weight) * (j ? y.weight : 1 - y.weight) *
                                     (k ? z.weight : 1 - z.weight);
                const texel<T> part = fetch<T>(texture, x.places[i], y.places[j], z.places[k]);
#pragma unroll
                for (int index = 0; index < sum.count; index++)
                    sum.items[index] += weight * part.items[index];
            }
            return sum.whole();
        }
    }
    return fetch<T>(texture, x.places[0], y.places[0], z.places[0]).whole();
}

// Null where a surface has nothing. `x` is in bytes.
template <class T>
__device__ T *surface_item(cudaSurfaceObject_t object, int x, int y, int z,
                           cudaSurfaceBoundaryMode mode) {
    const lockstep_texture &surface = described(object);
    const auto clamped = [](int place, int last) {
        return place < 0 ? 0 : place > last ? last : place;
    };
    const int column = clamped(x, surface.extent[0] * surface.texel_bytes - int(sizeof(T)));
    const int row = clamped(y, surface.extent[1] - 1), slice = clamped(z, surface.extent[2] - 1);
    const bool is_within = column == x && row == y && slice == z;
    if (!is_within && mode == cudaBoundaryModeTrap)
        __builtin_trap();
    return is_within || mode == cudaBoundaryModeClamp
               ? reinterpret_cast<T *>(row_of(surface, row, slice) + column)
               : nullptr;
}

} // namespace lockstep

template <class T> __device__ T tex1Dfetch(cudaTextureObject_t object, int x) {
    const lockstep_texture &texture = lockstep::described(object);
    return unsigned(x) < unsigned(texture.extent[0]) ? lockstep::fetch<T>(texture, x, 0, 0).whole()
                                                     : T();
}

#define LOCKSTEP_SAMPLE(axes, ...)                                                                 \
    using namespace lockstep;                                                                      \
    const lockstep_texture &it = described(object);                                                \
    return sample<T, axes>(it, __VA_ARGS__)

template <class T> __device__ T tex1D(cudaTextureObject_t object, float x) {
    LOCKSTEP_SAMPLE(1, around(it, 0, x));
}
template <class T> __device__ T tex2D(cudaTextureObject_t object, float x, float y) {
    LOCKSTEP_SAMPLE(2, around(it, 0, x), around(it, 1, y));
}
template <class T> __device__ T tex3D(cudaTextureObject_t object, float x, float y, float z) {
    LOCKSTEP_SAMPLE(3, around(it, 0, x), around(it, 1, y), around(it, 2, z));
}
template <class T> __device__ T tex1DLayered(cudaTextureObject_t object, float x, int number) {
    LOCKSTEP_SAMPLE(1, around(it, 0, x), {}, layer(it, number));
}
template <class T>
__device__ T tex2DLayered(cudaTextureObject_t object, float x, float y, int number) {
    LOCKSTEP_SAMPLE(2, around(it, 0, x), around(it, 1, y), layer(it, number));
}

#undef LOCKSTEP_SAMPLE

template <class T> __device__ void tex1Dfetch(T *to, cudaTextureObject_t object, int x) {
    *to = tex1Dfetch<T>(object, x);
}
template <class T> __device__ void tex1D(T *to, cudaTextureObject_t object, float x) {
    *to = tex1D<T>(object, x);
}
template <class T> __device__ void tex2D(T *to, cudaTextureObject_t object, float x, float y) {
    *to = tex2D<T>(object, x, y);
}
template <class T>
__device__ void tex3D(T *to, cudaTextureObject_t object, float x, float y, float z) {
    *to = tex3D<T>(object, x, y, z);
}

// The last arguments are the coordinates as parameters.
#define LOCKSTEP_SURFACE(name, row, slice, ...)                                                    \
    template <class T>                                                                             \
    __device__ T name##read(cudaSurfaceObject_t object, __VA_ARGS__,                               \
                            cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                 \
        const T *item = lockstep::surface_item<T>(object, x, row, slice, mode);                    \
        return item ? *item : T();                                                                 \
    }                                                                                              \
    template <class T>                                                                             \
    __device__ void name##read(T *to, cudaSurfaceObject_t object, __VA_ARGS__,                     \
                               cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {              \
        *to = surf3Dread<T>(object, x, row, slice, mode);                                          \
    }                                                                                              \
    template <class T>                                                                             \
    __device__ void name##write(T value, cudaSurfaceObject_t object, __VA_ARGS__,                  \
                                cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {             \
        if (T *item = lockstep::surface_item<T>(object, x, row, slice, mode))                      \
            *item = value;                                                                         \
    }

LOCKSTEP_SURFACE(surf3D, y, z, int x, int y, int z)
LOCKSTEP_SURFACE(surf2DLayered, y, z, int x, int y, int z)
LOCKSTEP_SURFACE(surf2D, y, 0, int x, int y)
LOCKSTEP_SURFACE(surf1D, 0, 0, int x)

#undef LOCKSTEP_SURFACE
