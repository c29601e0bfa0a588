// What the image functions share. `crates/middle/module/src/image.rs` describes the host's side.

#pragma once
#include "library.h"

// An image argument. The layers of an array lie along the axis after its last dimension.
typedef struct {
    __global uchar *pixels;
    ulong format;
    ulong row_pitch, slice_pitch;
    int width, height, depth;
    ushort channel_order, channel_type;
} Descriptor;

// OpenCL's lie in the argument block. `image_sycl.cl` has the same functions for private ones.
#ifndef DESCRIPTOR_SPACE
#define DESCRIPTOR_SPACE __constant
#endif
typedef const DESCRIPTOR_SPACE Descriptor *Image;

// Declares `described`, which finds the descriptor of an image of this type.
#define DESCRIBED(access, name)                                                                    \
    __attribute__((const, nothrow)) Image __lockstep_descriptor_##access##_##name(access name);    \
    HELPER Image described(access name image) {                                                    \
        return __lockstep_descriptor_##access##_##name(image);                                     \
    }

HELPER uint pixel_bytes(Image image) { return image->format >> 56 & 0x1f; }

HELPER int within(int index, int size) {
    return __builtin_elementwise_max(__builtin_elementwise_min(index, size - 1), 0);
}

// A colour is four words: floats, or integers if the format has those. A pixel outside the image
// reads as the border colour, and is not written. `is_inside` promises that it is not outside.
BUILTIN uint4 __image_load(Image image, int x, int y, int z, bool is_inside);
BUILTIN void __image_store(Image image, int x, int y, int z, uint4 colour);

// `mode` is a sampler's. `axes` counts the coordinates in use, and those beyond `dims` choose a
// layer.
BUILTIN uint4 __image_sample(Image image, uint mode, int dims, int axes, float4 at);
BUILTIN uint4 __image_fetch(Image image, uint mode, int dims, int axes, int4 at);
