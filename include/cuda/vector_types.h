// The vectors of CUDA and HIP, and the size of a grid or a block.

#pragma once

#define __VECTOR_TYPES_H__

#include "detail/qualifiers.h"

// clang-format off
#define LOCKSTEP_VECTORS(name, T, align2, align4)                                                  \
    typedef struct name##1 { T x; } name##1;                                                       \
    typedef struct __align__(align2) name##2 { T x, y; } name##2;                                  \
    typedef struct name##3 { T x, y, z; } name##3;                                                 \
    typedef struct __align__(align4) name##4 { T x, y, z, w; } name##4;                            \
    LOCKSTEP_BOTH name##1 make_##name##1(T x) { name##1 v = {x}; return v; }                       \
    LOCKSTEP_BOTH name##2 make_##name##2(T x, T y) { name##2 v = {x, y}; return v; }               \
    LOCKSTEP_BOTH name##3 make_##name##3(T x, T y, T z) { name##3 v = {x, y, z}; return v; }       \
    LOCKSTEP_BOTH name##4 make_##name##4(T x, T y, T z, T w) { name##4 v = {x, y, z, w}; return v; }
// clang-format on

LOCKSTEP_VECTORS(char, signed char, 2, 4)
LOCKSTEP_VECTORS(uchar, unsigned char, 2, 4)
LOCKSTEP_VECTORS(short, short, 4, 8)
LOCKSTEP_VECTORS(ushort, unsigned short, 4, 8)
LOCKSTEP_VECTORS(int, int, 8, 16)
LOCKSTEP_VECTORS(uint, unsigned, 8, 16)
LOCKSTEP_VECTORS(long, long, 16, 16)
LOCKSTEP_VECTORS(ulong, unsigned long, 16, 16)
LOCKSTEP_VECTORS(longlong, long long, 16, 16)
LOCKSTEP_VECTORS(ulonglong, unsigned long long, 16, 16)
LOCKSTEP_VECTORS(float, float, 8, 16)
LOCKSTEP_VECTORS(double, double, 16, 16)

#undef LOCKSTEP_VECTORS

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    __host__ __device__ constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
