// Intel's block transfers on images. They move raw bytes: work-items lie side by side from a place
// whose x counts bytes, and element `i` of each lies `i` rows further down.

#include "image.h"

DESCRIBED(read_only, image2d_t)
DESCRIBED(write_only, image2d_t)
DESCRIBED(read_write, image2d_t)

// A read beyond an edge repeats the edge, and a write there is dropped.
#define ELEMENT(T)                                                                                 \
    typedef T __attribute__((aligned(1))) Unaligned_##T;                                           \
    HELPER int column_##T(int2 at) { return at.x + __lockstep_sub_group_local_id() * sizeof(T); }  \
    HELPER int columns_##T(Image image) {                                                          \
        return image->width * pixel_bytes(image) - (sizeof(T) - 1);                                \
    }                                                                                              \
    T __image_read_##T(Image image, int2 at, int row) {                                            \
        int x = within(column_##T(at), columns_##T(image)), y = within(at.y + row, image->height); \
        if (columns_##T(image) <= 0)                                                               \
            return 0;                                                                              \
        return *(__global Unaligned_##T *)(image->pixels + y * image->row_pitch + x);              \
    }                                                                                              \
    void __image_write_##T(Image image, int2 at, int row, T data) {                                \
        int x = column_##T(at), y = at.y + row;                                                    \
        if ((x >= 0) & (x < columns_##T(image)) & ((uint)y < image->height))                       \
            *(__global Unaligned_##T *)(image->pixels + y * image->row_pitch + x) = data;          \
    }                                                                                              \
    HELPER T read_row(Image image, int2 at, int row, T type) {                                     \
        return __image_read_##T(image, at, row);                                                   \
    }                                                                                              \
    HELPER void write_row(Image image, int2 at, int row, T data) {                                 \
        __image_write_##T(image, at, row, data);                                                   \
    }
UNSIGNED_TYPES(ELEMENT)

#define ELEMENTS_(M) M(0)
#define READ_ROW(i) read_row(described(image), at, i, type)
#define WRITE_ROW(i) write_row(described(image), at, i, rows[i])
#define BLOCK(N, T, suffix, reading, writing)                                                      \
    BUILTIN T##N intel_sub_group_block_read##suffix##N(reading image2d_t image, int2 at) {         \
        T type = 0;                                                                                \
        return (T##N)(ELEMENTS_##N(READ_ROW));                                                     \
    }                                                                                              \
    BUILTIN void intel_sub_group_block_write##suffix##N(writing image2d_t image, int2 at,          \
                                                        T##N data) {                               \
        __private T *rows = (__private T *)&data;                                                  \
        ELEMENTS_##N(WRITE_ROW);                                                                   \
    }
#define OF_LENGTH(N, T, suffix)                                                                    \
    BLOCK(N, T, suffix, read_only, write_only) BLOCK(N, T, suffix, read_write, read_write)
#define BLOCKS(T, suffix) OF_LENGTH(, T, suffix) EVEN_LENGTHS(OF_LENGTH, T, suffix)
BLOCKS(uint, )
BLOCKS(uchar, _uc)
BLOCKS(ushort, _us)
BLOCKS(uint, _ui)
BLOCKS(ulong, _ul)
