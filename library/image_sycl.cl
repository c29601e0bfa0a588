// The image functions that the SYCL headers call. The build compiles them for the host too, where
// host accessors need them.

#define DESCRIPTOR_SPACE __private
#include "image_formats.cl"
#include "image_sampling.cl"

// `at` has three coordinates, and a colour has four words.

HELPER void give(uint4 from, __private uint *colour) {
    colour[0] = from.x, colour[1] = from.y, colour[2] = from.z, colour[3] = from.w;
}

void __sycl_image_read(Image image, const __private int *at, __private uint *colour) {
    give(__image_load(image, at[0], at[1], at[2], false), colour);
}

void __sycl_image_sample(Image image, uint mode, int dims, const __private float *at,
                         __private uint *colour) {
    give(__image_sample(image, mode, dims, dims, (float4)(at[0], at[1], at[2], 0)), colour);
}

void __sycl_image_write(Image image, const __private int *at, const __private uint *colour) {
    __image_store(image, at[0], at[1], at[2], (uint4)(colour[0], colour[1], colour[2], colour[3]));
}
