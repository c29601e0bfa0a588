// `vload` and `vstore`: vectors at the alignment of their elements, and halves as storage.

#include "library.h"

#define UNALIGNED(N, T) typedef T##N __attribute__((aligned(sizeof(T)))) Unaligned_##T##N;
#define UNALIGNED_OF(T) EVEN_LENGTHS(UNALIGNED, T)
ALL_TYPES(UNALIGNED_OF)

#define LOAD(N, space, T)                                                                          \
    BUILTIN T##N vload##N(size_t offset, const space T *base) {                                    \
        return *(const space Unaligned_##T##N *)(base + offset * N);                               \
    }
#define LOADS(space, T)                                                                            \
    EVEN_LENGTHS(LOAD, space, T)                                                                   \
    BUILTIN T##3 vload3(size_t offset, const space T *base) {                                      \
        base += offset * 3;                                                                        \
        return (T##3)(base[0], base[1], base[2]);                                                  \
    }
#define STORE(N, space, T)                                                                         \
    BUILTIN void vstore##N(T##N data, size_t offset, space T *base) {                              \
        *(space Unaligned_##T##N *)(base + offset * N) = data;                                     \
    }
#define STORES(space, T)                                                                           \
    EVEN_LENGTHS(STORE, space, T)                                                                  \
    BUILTIN void vstore3(T##3 data, size_t offset, space T *base) {                                \
        base += offset * 3;                                                                        \
        base[0] = data.x, base[1] = data.y, base[2] = data.z;                                      \
    }
#define LOADS_AND_STORES(T) READABLE_SPACES(LOADS, T) WRITABLE_SPACES(STORES, T)
ALL_TYPES(LOADS_AND_STORES)

// The aligned forms differ only in giving a vector of three the room of four.
#define PADDED(N) (N == 3 ? 4 : N)

#define HALF_LOAD(N, space)                                                                        \
    BUILTIN float##N vload_half##N(size_t offset, const space half *base) {                        \
        return CONVERT(float##N, vload##N(offset, base));                                          \
    }                                                                                              \
    BUILTIN float##N vloada_half##N(size_t offset, const space half *base) {                       \
        return CONVERT(float##N, vload##N(0, base + offset * PADDED(N)));                          \
    }
#define HALF_LOADS(space)                                                                          \
    LENGTHS(HALF_LOAD, space)                                                                      \
    BUILTIN float vload_half(size_t offset, const space half *base) { return base[offset]; }
READABLE_SPACES(HALF_LOADS)

#define HALF_STORE(N, space, T, mode)                                                              \
    BUILTIN void vstore_half##N##mode(T##N data, size_t offset, space half *base) {                \
        vstore##N(convert_half##N##mode(data), offset, base);                                      \
    }                                                                                              \
    BUILTIN void vstorea_half##N##mode(T##N data, size_t offset, space half *base) {               \
        vstore##N(convert_half##N##mode(data), 0, base + offset * PADDED(N));                      \
    }
#define HALF_STORES(space, T, mode)                                                                \
    LENGTHS(HALF_STORE, space, T, mode)                                                            \
    BUILTIN void vstore_half##mode(T data, size_t offset, space half *base) {                      \
        base[offset] = convert_half##mode(data);                                                   \
    }
#define HALF_STORES_ROUNDING(mode)                                                                 \
    WRITABLE_SPACES(HALF_STORES, float, mode) WRITABLE_SPACES(HALF_STORES, double, mode)
HALF_STORES_ROUNDING()
HALF_STORES_ROUNDING(_rte)
HALF_STORES_ROUNDING(_rtz)
HALF_STORES_ROUNDING(_rtp)
HALF_STORES_ROUNDING(_rtn)
