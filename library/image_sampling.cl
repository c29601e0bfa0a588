// Samplers' addressing and filtering.

#include "image.h"

#define ADDRESSING (CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT)

HELPER bool has_border(uint mode) {
    return (mode & ADDRESSING) == CLK_ADDRESS_CLAMP || (mode & ADDRESSING) == CLK_ADDRESS_NONE;
}

// Brings an index that is at most one step outside the image to its pixel.
HELPER int addressed(uint mode, int index, int size) {
    if ((mode & ADDRESSING) == CLK_ADDRESS_REPEAT)
        return index < 0 ? size - 1 : index < size ? index : 0;
    return has_border(mode) ? index : within(index, size);
}

// Keeps any coordinate, even NaN, near enough to the image to become an integer.
HELPER float bounded(float u, int size) {
    u = u > -1 ? u : -1;
    return u < size ? u : size;
}

HELPER int layer(float u, int layers) {
    return within(__builtin_elementwise_roundeven(bounded(u, layers)), layers);
}

// The pixels that a sample takes along one axis, and the share of the second.
typedef struct {
    int first, second;
    float weight;
} Taps;

HELPER Taps taps(uint mode, float u, int size) {
    if ((mode & ADDRESSING) == CLK_ADDRESS_REPEAT)
        u -= __builtin_elementwise_floor(u);
    if ((mode & ADDRESSING) == CLK_ADDRESS_MIRRORED_REPEAT)
        u = __builtin_elementwise_abs(u - 2 * __builtin_elementwise_roundeven(u / 2));
    if (mode & CLK_NORMALIZED_COORDS_TRUE)
        u *= size;
    u = bounded(mode & CLK_FILTER_LINEAR ? u - 0.5f : u, size);
    float first = __builtin_elementwise_floor(u);
    return (Taps){addressed(mode, first, size), addressed(mode, (int)first + 1, size), u - first};
}

HELPER float4 blend(Taps taps, float4 first, float4 second) {
    return first * (1 - taps.weight) + second * taps.weight;
}

HELPER float4 pixel(Image image, uint mode, int x, int y, int z) {
    return as_float4(__image_load(image, x, y, z, !has_border(mode)));
}

HELPER float4 along_x(Image image, uint mode, Taps x, int y, int z, float4 first) {
    return blend(x, first, pixel(image, mode, x.second, y, z));
}

HELPER float4 along_xy(Image image, uint mode, Taps x, Taps y, int z, float4 first) {
    float4 below = pixel(image, mode, x.first, y.second, z);
    return blend(y, along_x(image, mode, x, y.first, z, first),
                 along_x(image, mode, x, y.second, z, below));
}

BUILTIN uint4 __image_sample(Image image, uint mode, int dims, int axes, float4 at) {
    Taps x = taps(mode, at.x, image->width), y = {0}, z = {0};
    if (dims > 1)
        y = taps(mode, at.y, image->height);
    else if (axes > 1)
        y.first = layer(at.y, image->height);
    if (dims > 2)
        z = taps(mode, at.z, image->depth);
    else if (axes > 2)
        z.first = layer(at.z, image->depth);

    float4 first = pixel(image, mode, x.first, y.first, z.first);
    if (!(mode & CLK_FILTER_LINEAR))
        return as_uint4(first);
    if (dims == 1)
        return as_uint4(along_x(image, mode, x, y.first, z.first, first));
    float4 front = along_xy(image, mode, x, y, z.first, first);
    if (dims == 2)
        return as_uint4(front);
    float4 behind = pixel(image, mode, x.first, y.first, z.second);
    return as_uint4(blend(z, front, along_xy(image, mode, x, y, z.second, behind)));
}

// Integer coordinates name a pixel, so only clamping applies to them.
BUILTIN uint4 __image_fetch(Image image, uint mode, int dims, int axes, int4 at) {
    bool clamps = (mode & ADDRESSING) == CLK_ADDRESS_CLAMP_TO_EDGE;
    int x = clamps ? within(at.x, image->width) : at.x;
    int y = axes < 2 ? 0 : clamps || dims < 2 ? within(at.y, image->height) : at.y;
    int z = axes < 3 ? 0 : clamps || dims < 3 ? within(at.z, image->depth) : at.z;
    return __image_load(image, x, y, z, clamps);
}
