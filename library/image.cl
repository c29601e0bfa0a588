// The image functions: samplers' addressing and filtering, and each overload in terms of those.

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

// `axes` counts the coordinates in use. Those beyond `dims` choose a layer.
uint4 __image_sample(Image image, uint mode, int dims, int axes, float4 at) {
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
uint4 __image_fetch(Image image, uint mode, int dims, int axes, int4 at) {
    bool clamps = (mode & ADDRESSING) == CLK_ADDRESS_CLAMP_TO_EDGE;
    int x = clamps ? within(at.x, image->width) : at.x;
    int y = axes < 2 ? 0 : clamps || dims < 2 ? within(at.y, image->height) : at.y;
    int z = axes < 3 ? 0 : clamps || dims < 3 ? within(at.z, image->depth) : at.z;
    return __image_load(image, x, y, z, clamps);
}

__attribute__((const, nothrow)) ulong __lockstep_sampler_mode(sampler_t);

// Coordinates, with zeros for the axes that an image lacks.
#define WIDEN(T)                                                                                   \
    HELPER T##4 widened(T at) { return (T##4)(at, 0, 0, 0); }                                      \
    HELPER T##4 widened(T##2 at) { return (T##4)(at, 0, 0); }                                      \
    HELPER T##4 widened(T##4 at) { return at; }
WIDEN(int)
WIDEN(float)

// Each kind of colour: the suffix of its functions, its type, and its way from and to four words.
#define AS_HALVES(words) CONVERT(half4, as_float4(words))
#define FROM_HALVES(colour) as_uint4(CONVERT(float4, colour))
#define AS_DEPTH(words) as_float4(words).x
#define FROM_DEPTH(depth) as_uint4((float4)depth)
#define DEPTHS(M, ...) M(f, float, AS_DEPTH, FROM_DEPTH, __VA_ARGS__)
#define COLOURS(M, ...)                                                                            \
    M(f, float4, as_float4, as_uint4, __VA_ARGS__)                                                 \
    M(i, int4, as_int4, as_uint4, __VA_ARGS__)                                                     \
    M(ui, uint4, as_uint4, as_uint4, __VA_ARGS__)                                                  \
    M(h, half4, AS_HALVES, FROM_HALVES, __VA_ARGS__)

#define SAMPLE(suffix, T, from_words, to_words, Type, N, dims, axes)                               \
    BUILTIN T read_image##suffix(read_only Type image, sampler_t sampler, float##N at) {           \
        uint mode = __lockstep_sampler_mode(sampler);                                              \
        return from_words(__image_sample(described(image), mode, dims, axes, widened(at)));        \
    }                                                                                              \
    BUILTIN T read_image##suffix(read_only Type image, sampler_t sampler, int##N at) {             \
        uint mode = __lockstep_sampler_mode(sampler);                                              \
        return from_words(__image_fetch(described(image), mode, dims, axes, widened(at)));         \
    }
#define READ(suffix, T, from_words, to_words, Type, N, dims, axes)                                 \
    BUILTIN T read_image##suffix(Type image, int##N at) {                                          \
        uint mode = CLK_ADDRESS_NONE;                                                              \
        return from_words(__image_fetch(described(image), mode, dims, axes, widened(at)));         \
    }
#define WRITE(suffix, T, from_words, to_words, Type, N)                                            \
    BUILTIN void write_image##suffix(Type image, int##N at, T colour) {                            \
        int4 place = widened(at);                                                                  \
        __image_store(described(image), place.x, place.y, place.z, to_words(colour));              \
    }

#define FIELD(T, name, field, Type)                                                                \
    BUILTIN T get_image_##name(Type image) { return described(image)->field; }
#define SIZES_1D(Type) FIELD(int, width, width, Type)
#define SIZES_1D_ARRAY(Type) SIZES_1D(Type) FIELD(size_t, array_size, height, Type)
#define SIZES_2D(Type)                                                                             \
    SIZES_1D(Type)                                                                                 \
    FIELD(int, height, height, Type)                                                               \
    BUILTIN int2 get_image_dim(Type image) {                                                       \
        return (int2)(get_image_width(image), get_image_height(image));                            \
    }
#define SIZES_2D_ARRAY(Type) SIZES_2D(Type) FIELD(size_t, array_size, depth, Type)
#define SIZES_3D(Type)                                                                             \
    SIZES_1D(Type)                                                                                 \
    FIELD(int, height, height, Type)                                                               \
    FIELD(int, depth, depth, Type)                                                                 \
    BUILTIN int4 get_image_dim(Type image) {                                                       \
        return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0); \
    }

#define QUERIES(access, name, SIZES)                                                               \
    DESCRIBED(access, name)                                                                        \
    FIELD(int, channel_order, channel_order, access name)                                          \
    FIELD(int, channel_data_type, channel_type, access name)                                       \
    SIZES(access name)

// N is the length of the coordinates.
#define UNSAMPLED(name, KINDS, SIZES, N, dims, axes)                                               \
    QUERIES(read_only, name, SIZES)                                                                \
    QUERIES(write_only, name, SIZES)                                                               \
    QUERIES(read_write, name, SIZES)                                                               \
    KINDS(READ, read_only name, N, dims, axes)                                                     \
    KINDS(READ, read_write name, N, dims, axes)                                                    \
    KINDS(WRITE, write_only name, N)                                                               \
    KINDS(WRITE, read_write name, N)
#define SAMPLED(name, KINDS, SIZES, N, dims, axes)                                                 \
    UNSAMPLED(name, KINDS, SIZES, N, dims, axes) KINDS(SAMPLE, name, N, dims, axes)

UNSAMPLED(image1d_buffer_t, COLOURS, SIZES_1D, , 1, 1)
SAMPLED(image1d_t, COLOURS, SIZES_1D, , 1, 1)
SAMPLED(image1d_array_t, COLOURS, SIZES_1D_ARRAY, 2, 1, 2)
SAMPLED(image2d_t, COLOURS, SIZES_2D, 2, 2, 2)
SAMPLED(image2d_array_t, COLOURS, SIZES_2D_ARRAY, 4, 2, 3)
SAMPLED(image2d_depth_t, DEPTHS, SIZES_2D, 2, 2, 2)
SAMPLED(image2d_array_depth_t, DEPTHS, SIZES_2D_ARRAY, 4, 2, 3)
SAMPLED(image3d_t, COLOURS, SIZES_3D, 4, 3, 3)
