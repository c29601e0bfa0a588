// Integer functions, with the extended bit operations and the integer dot product.

#include "library.h"

// Clang promotes narrow scalars to `int` in some of its elementwise built-ins. A vector of one
// element keeps its width.
#define AT_OWN_WIDTH(T, operation, x, y)                                                           \
    ({                                                                                             \
        typedef T One __attribute__((ext_vector_type(1)));                                         \
        operation((One)(x), (One)(y)).x;                                                           \
    })

#define COMMON(T)                                                                                  \
    ELEMENTWISE T min(T x, T y) { return x < y ? x : y; }                                          \
    ELEMENTWISE T max(T x, T y) { return x < y ? y : x; }                                          \
    ELEMENTWISE T clamp(T x, T low, T high) {                                                      \
        T raised = x < low ? low : x;                                                              \
        return raised < high ? raised : high;                                                      \
    }                                                                                              \
    ELEMENTWISE UNSIGNED(T, ) abs(T x) { return x > 0 ? x : -x; }                                  \
    ELEMENTWISE UNSIGNED(T, ) abs_diff(T x, T y) { return x > y ? x - y : y - x; }                 \
    ELEMENTWISE T add_sat(T x, T y) {                                                              \
        return AT_OWN_WIDTH(T, __builtin_elementwise_add_sat, x, y);                               \
    }                                                                                              \
    ELEMENTWISE T sub_sat(T x, T y) {                                                              \
        return AT_OWN_WIDTH(T, __builtin_elementwise_sub_sat, x, y);                               \
    }                                                                                              \
    ELEMENTWISE T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                              \
    ELEMENTWISE T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }                             \
    ELEMENTWISE T clz(T x) { return __builtin_clzg((UNSIGNED(T, ))x, (int)BITS(T)); }              \
    ELEMENTWISE T ctz(T x) { return __builtin_ctzg((UNSIGNED(T, ))x, (int)BITS(T)); }              \
    ELEMENTWISE T popcount(T x) { return __builtin_popcountg((UNSIGNED(T, ))x); }                  \
    ELEMENTWISE T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }         \
    ELEMENTWISE T bit_reverse(T x) { return __builtin_elementwise_bitreverse(x); }

// These stay vectors, for a work-item that runs alone.
#define ON_VECTORS(N, T)                                                                           \
    BUILTIN T##N min(T##N x, T##N y) { return __builtin_elementwise_min(x, y); }                   \
    BUILTIN T##N max(T##N x, T##N y) { return __builtin_elementwise_max(x, y); }                   \
    BUILTIN T##N clamp(T##N x, T##N low, T##N high) { return min(max(x, low), high); }             \
    BUILTIN T##N add_sat(T##N x, T##N y) { return __builtin_elementwise_add_sat(x, y); }           \
    BUILTIN T##N sub_sat(T##N x, T##N y) { return __builtin_elementwise_sub_sat(x, y); }           \
    BUILTIN T##N popcount(T##N x) { return __builtin_elementwise_popcount(x); }                    \
    BUILTIN T##N rotate(T##N x, T##N count) { return __builtin_elementwise_fshl(x, x, count); }
#define VECTORS(T) LENGTHS(ON_VECTORS, T)

// A field may be empty or fill the word, and neither may become a shift by the width.
#define FIELDS(T)                                                                                  \
    ELEMENTWISE T bitfield_insert(T base, T field, uint offset, uint count) {                      \
        T mask = (T)(ULONG_MAX >> (64 - count)) << offset;                                         \
        return count == 0 ? base : (base & ~mask) | (field << offset & mask);                      \
    }                                                                                              \
    ELEMENTWISE SIGNED(T, ) bitfield_extract_signed(T base, uint offset, uint count) {             \
        SIGNED(T, ) at_top = base << (BITS(T) - offset - count);                                   \
        return count == 0 ? 0 : at_top >> (BITS(T) - count);                                       \
    }                                                                                              \
    ELEMENTWISE UNSIGNED(T, ) bitfield_extract_unsigned(T base, uint offset, uint count) {         \
        UNSIGNED(T, ) at_top = base << (BITS(T) - offset - count);                                 \
        return count == 0 ? 0 : at_top >> (BITS(T) - count);                                       \
    }

#define THROUGH_WIDER(T, Wide)                                                                     \
    ELEMENTWISE T mul_hi(T x, T y) { return (Wide)x * (Wide)y >> BITS(T); }                        \
    ELEMENTWISE T mad_sat(T x, T y, T z) {                                                         \
        return clamp((Wide)((Wide)x * (Wide)y + z), (Wide)SMALLEST(T), (Wide)LARGEST(T));          \
    }                                                                                              \
    ELEMENTWISE Wide upsample(T high, UNSIGNED(T, ) low) { return (Wide)high << BITS(T) | low; }

ELEMENTWISE ulong mul_hi(ulong x, ulong y) {
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong middle = x1 * y0 + (x0 * y0 >> 32);
    return x1 * y1 + (middle >> 32) + ((x0 * y1 + (uint)middle) >> 32);
}

ELEMENTWISE long mul_hi(long x, long y) {
    return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x);
}

INTEGER_TYPES(COMMON)
INTEGER_TYPES(VECTORS)
INTEGER_TYPES(FIELDS)
THROUGH_WIDER(char, short)
THROUGH_WIDER(uchar, ushort)
THROUGH_WIDER(short, int)
THROUGH_WIDER(ushort, uint)
THROUGH_WIDER(int, long)
THROUGH_WIDER(uint, ulong)

#define MAD_HI(T)                                                                                  \
    ELEMENTWISE T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }
INTEGER_TYPES(MAD_HI)

ELEMENTWISE ulong mad_sat(ulong x, ulong y, ulong z) {
    ulong sum = add_sat(x * y, z);
    return mul_hi(x, y) != 0 ? ULONG_MAX : sum;
}

ELEMENTWISE long mad_sat(long x, long y, long z) {
    long low = x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + ((ulong)low < (ulong)z);
    return high == low >> 63 ? low : high >> 63 ^ LONG_MAX;
}

// Operands of more than 24 bits may give any result.
#define NARROW_MULTIPLY(T)                                                                         \
    ELEMENTWISE T mul24(T x, T y) { return x * y; }                                                \
    ELEMENTWISE T mad24(T x, T y, T z) { return x * y + z; }
NARROW_MULTIPLY(int)
NARROW_MULTIPLY(uint)

#define DOT(Sum, X, Y, signs)                                                                      \
    BUILTIN Sum dot(X x, Y y) { return x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3; }    \
    BUILTIN Sum dot_acc_sat(X x, Y y, Sum sum) { return add_sat(dot(x, y), sum); }                 \
    BUILTIN Sum dot_4x8packed_##signs##_##Sum(uint x, uint y) { return dot(AS(X, x), AS(Y, y)); }  \
    BUILTIN Sum dot_acc_sat_4x8packed_##signs##_##Sum(uint x, uint y, Sum sum) {                   \
        return dot_acc_sat(AS(X, x), AS(Y, y), sum);                                               \
    }
DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)
