// Loads and stores one pixel of any format.
//
// A format is not a case but a description: where each channel lies in the pixel, and how its bits
// are read. A variant is compiled for known formats, and then all but a few shifts folds away.

#include "image.h"

enum Encoding { UNORM, SNORM, UNSIGNED_INT, SIGNED_INT, HALF, FLOAT, SRGB };

typedef struct {
    // In bits, for red, green, blue and alpha. A channel that is not stored has no width.
    uint4 offset, width;
    uint bytes, encoding;
} Format;

HELPER Format format_of(Image image) {
    uint offsets = image->format, rest = image->format >> 32;
    return (Format){
        .offset = (uint4)offsets >> (uint4)(0, 8, 16, 24) & 0xff,
        .width = (uint4)rest >> (uint4)(0, 6, 12, 18) & 0x3f,
        .bytes = pixel_bytes(image),
        .encoding = rest >> 29,
    };
}

HELPER bool is_signed(Format format) {
    return format.encoding == SNORM || format.encoding == SIGNED_INT;
}

HELPER uint4 largest(Format format) {
    return (uint4)UINT_MAX >> (32 - format.width) >> (uint)is_signed(format);
}

// No size is 0, and saying so folds the test of an axis that the image lacks.
HELPER bool holds(Image image, int x, int y, int z) {
    return ((uint)x < image->width) & ((uint)y <= image->height - 1) &
           ((uint)z <= image->depth - 1);
}

HELPER __global uchar *address(Image image, Format format, long x, long y, long z) {
    return image->pixels + (x * format.bytes + y * image->row_pitch + z * image->slice_pitch);
}

// Memory that the user lends has no promised alignment.
typedef ushort __attribute__((aligned(1))) Bytes2;
typedef uint __attribute__((aligned(1))) Bytes4;
typedef uint2 __attribute__((aligned(1))) Bytes8;
typedef uint4 __attribute__((aligned(1))) Bytes16;

HELPER uint4 load_words(const __global uchar *pixel, uint bytes) {
    if (bytes == 16)
        return *(const __global Bytes16 *)pixel;
    if (bytes == 8)
        return (uint4)(*(const __global Bytes8 *)pixel, 0, 0);
    uint word = bytes == 4   ? *(const __global Bytes4 *)pixel
                : bytes == 2 ? *(const __global Bytes2 *)pixel
                             : *pixel;
    return (uint4)(word, 0, 0, 0);
}

HELPER void store_words(__global uchar *pixel, uint bytes, uint4 words) {
    if (bytes == 16)
        *(__global Bytes16 *)pixel = words;
    else if (bytes == 8)
        *(__global Bytes8 *)pixel = words.xy;
    else if (bytes == 4)
        *(__global Bytes4 *)pixel = words.x;
    else if (bytes == 2)
        *(__global Bytes2 *)pixel = words.x;
    else
        *pixel = words.x;
}

// A fit to a power of x, which is exact at 1.
HELPER float4 power(float4 x, float c1, float c2, float c3, float c4, float c5) {
    float4 d = x - 1;
    return 1 + d * (c1 + d * (c2 + d * (c3 + d * (c4 + d * c5))));
}

HELPER float4 from_srgb(float4 c) {
    float4 t = 1 + (c - 1) * (1 / 1.055f);
    // t^2.4 is t^2 sqrt(t)^0.8.
    float4 root = __builtin_elementwise_sqrt(t);
    float4 curve = t * t * power(root, 0.8003430f, -0.0736884f, 0.0685905f, 0.0689936f, 0.0892758f);
    return (float4)((c <= 0.04045f ? c * (1 / 12.92f) : curve).xyz, c.w);
}

HELPER float4 to_srgb(float4 c) {
    // c^(1/2.4) is its fourth root to the power of 5/3.
    float4 root = __builtin_elementwise_sqrt(__builtin_elementwise_sqrt(c));
    float4 curve = power(root, 1.6663589f, 0.5503562f, -0.0894414f, -0.0398910f, -0.0602424f);
    return (float4)((c <= 0.0031308f ? c * 12.92f : curve * 1.055f - 0.055f).xyz, c.w);
}

HELPER float4 between(float4 x, float4 low, float4 high) {
    x = x > low ? x : low;
    return x < high ? x : high;
}

HELPER uint4 decode(Format format, uint4 channels) {
    if (format.encoding == HALF)
        return as_uint4(CONVERT(float4, as_half4(CONVERT(ushort4, channels))));
    if (format.encoding != UNORM && format.encoding != SNORM && format.encoding != SRGB)
        return channels;
    float4 colour = CONVERT(float4, as_int4(channels)) * (1 / CONVERT(float4, largest(format)));
    if (format.encoding == SNORM)
        colour = colour < -1 ? -1 : colour;
    if (format.encoding == SRGB)
        colour = from_srgb(colour);
    return as_uint4(colour);
}

HELPER uint4 encode(Format format, uint4 colour) {
    uint4 most = largest(format);
    float4 real = as_float4(colour), scale = CONVERT(float4, most);
    if (format.encoding == FLOAT)
        return colour;
    if (format.encoding == HALF)
        return CONVERT(uint4, as_ushort4(CONVERT(half4, real)));
    if (format.encoding == UNSIGNED_INT)
        return __builtin_elementwise_min(colour, most);
    if (format.encoding == SIGNED_INT) {
        int4 capped = __builtin_elementwise_min(as_int4(colour), as_int4(most));
        return as_uint4(__builtin_elementwise_max(capped, ~as_int4(most)));
    }
    if (format.encoding == SNORM)
        real = between(real == real ? real * scale : 0, -1 - scale, scale);
    else if (format.encoding == SRGB)
        real = to_srgb(between(real, 0, 1)) * scale;
    else
        real = between(real, 0, 1) * scale;
    return as_uint4(CONVERT(int4, __builtin_elementwise_roundeven(real)));
}

// The border colour is that of a pixel whose bits are all zero.
BUILTIN uint4 __image_load(Image image, int x, int y, int z, bool is_inside) {
    Format format = format_of(image);
    uint4 words = 0, word = format.offset / 32 % 4;
    if (is_inside | holds(image, x, y, z))
        words = load_words(address(image, format, x, y, z), format.bytes);
    uint4 top = (uint4)(words[word.x], words[word.y], words[word.z], words[word.w])
                << (32 - format.width - format.offset);
    uint4 spare = 32 - format.width;
    uint4 channels = is_signed(format) ? as_uint4(as_int4(top) >> as_int4(spare)) : top >> spare;
    bool is_integer = format.encoding == UNSIGNED_INT || format.encoding == SIGNED_INT;
    uint4 missing = (uint4)(0, 0, 0, is_integer ? 1 : as_uint(1.0f));
    return format.width == 0 ? missing : decode(format, channels);
}

BUILTIN void __image_store(Image image, int x, int y, int z, uint4 colour) {
    Format format = format_of(image);
    // Luminance and intensity are read as several channels, and written from red.
    int4 repeats_red = (format.offset == format.offset.x) & (format.width == format.width.x);
    int4 is_written = (format.width != 0) & ~(repeats_red & (int4)(0, -1, -1, -1));
    uint4 channels = encode(format, colour) & (uint4)UINT_MAX >> (32 - format.width);
    uint4 placed = is_written ? channels << format.offset : 0;
    uint4 word = format.offset / 32, index = (uint4)(0, 1, 2, 3);
    uint4 words = (index == word.x ? placed.xxxx : 0) | (index == word.y ? placed.yyyy : 0) |
                  (index == word.z ? placed.zzzz : 0) | (index == word.w ? placed.wwww : 0);
    if (holds(image, x, y, z))
        store_words(address(image, format, x, y, z), format.bytes, words);
}
