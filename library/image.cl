// OpenCL C's image functions, each in terms of those of `image.h`.

#include "image.h"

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
