// What LLVM calls where an older x86 processor lacks an instruction. An object carries its own,
// since libm and the compilers' run-time libraries differ between systems.

#include "types.h"

typedef unsigned __int128 u128;

#define KEPT __attribute__((used)) static
#define BITS(x) __builtin_bit_cast(u64, (double)(x))
#define REAL(bits) __builtin_bit_cast(double, (u64)(bits))

static const u64 SIGN = 1ull << 63, INFINITE = 0x7ffull << 52, HIDDEN = 1ull << 52;

KEPT double trunc(double x) {
    return __builtin_fabs(x) < 0x1p52 ? __builtin_copysign((i64)x, x) : x;
}
KEPT double floor(double x) { return trunc(x) > x ? trunc(x) - 1 : trunc(x); }
KEPT double ceil(double x) { return -floor(-x); }
KEPT double round(double x) { return trunc(x + __builtin_copysign(0x1.fffffffffffffp-2, x)); }
KEPT double roundeven(double x) {
    double size = __builtin_fabs(x);
    return size < 0x1p52 ? __builtin_copysign(size + 0x1p52 - 0x1p52, x) : x;
}

KEPT float truncf(float x) { return trunc(x); }
KEPT float floorf(float x) { return floor(x); }
KEPT float ceilf(float x) { return ceil(x); }
KEPT float roundf(float x) { return round(x); }
KEPT float roundevenf(float x) { return roundeven(x); }

// The product is exact as a double. An inexact sum is made odd, so that it rounds only once.
KEPT float fmaf(float x, float y, float z) {
    double product = (double)x * y, sum = product + z, part = sum - product;
    double error = (product - (sum - part)) + (z - part);
    u64 bits = BITS(sum);
    if ((error < 0 || error > 0) && !(bits & 1))
        bits += (error < 0) == (sum < 0) ? 1 : -1;
    return REAL(bits);
}

// A finite number other than zero, as 53 bits times two to the power of `*exponent`.
static u64 significand(double x, int *exponent) {
    u64 bits = BITS(x) & ~SIGN;
    int shift = bits < HIDDEN ? __builtin_clzll(bits) - 11 : 0;
    *exponent = (bits < HIDDEN ? 1 : (int)(bits >> 52)) - 1075 - shift;
    return (bits << shift & (HIDDEN - 1)) | HIDDEN;
}

// The lowest bit stays set if any that was shifted out is.
static u128 shift_right(u128 x, int count) {
    return count > 127 ? x != 0 : x >> count | ((x >> count << count) != x);
}

// Rounds `size`, which is not zero, times two to the power of `exponent`, to a format of `digits`
// bits whose smallest number is two to the power of `least`. The result may exceed its infinity.
static u64 nearest(u128 size, int exponent, int digits, int least) {
    int length = size >> 64 ? 128 - __builtin_clzll(size >> 64) : 64 - __builtin_clzll(size);
    int last = exponent + length - digits < least ? least : exponent + length - digits;
    int dropped = last - exponent - 2;
    u64 kept = dropped > 0 ? shift_right(size, dropped) : size << -dropped;
    return ((u64)(last - least) << (digits - 1)) + ((kept + 1 + (kept >> 2 & 1)) >> 2);
}

KEPT double fma(double x, double y, double z) {
    if (x == 0 || y == 0 || !__builtin_isfinite(x) || !__builtin_isfinite(y))
        return x * y + z;
    if (z == 0 || !__builtin_isfinite(z))
        return z == 0 ? x * y : z;
    int ex, ey, ez;
    u128 product = (u128)significand(x, &ex) * significand(y, &ey) << 20;
    u128 addend = (u128)significand(z, &ez) << 72;
    int ep = ex + ey - 20, exponent = ep > (ez -= 72) ? ep : ez;
    product = shift_right(product, exponent - ep);
    addend = shift_right(addend, exponent - ez);

    u64 sign = (BITS(x) ^ BITS(y)) & SIGN;
    u128 size = product + addend;
    if (sign != (BITS(z) & SIGN)) {
        size = product < addend ? addend - product : product - addend;
        sign ^= product < addend ? SIGN : 0;
    }
    if (size == 0)
        return 0;
    u64 bits = nearest(size, exponent, 53, -1074);
    return REAL(sign | (bits < INFINITE ? bits : INFINITE));
}

KEPT float __extendhfsf2(_Float16 x) {
    u32 bits = __builtin_bit_cast(u16, x), size = (bits & 0x7fff) << 13;
    float scaled = __builtin_bit_cast(float, size) * 0x1p112f;
    size = size >= 0x7c00 << 13 ? size | 0x7f800000 : __builtin_bit_cast(u32, scaled);
    return __builtin_bit_cast(float, size | (bits & 0x8000) << 16);
}

KEPT _Float16 __truncdfhf2(double x) {
    u64 bits = x == x ? 0x7c00 : 0x7e00;
    if (__builtin_fabs(x) < 0x1p16) {
        int exponent = 0;
        u64 size = x == 0 ? 0 : significand(x, &exponent);
        bits = size ? nearest(size, exponent, 11, -24) : 0;
    }
    return __builtin_bit_cast(_Float16, (u16)(bits | (BITS(x) >> 48 & 0x8000)));
}

KEPT _Float16 __truncsfhf2(float x) { return __truncdfhf2(x); }
