// Conversions and integer functions, against arithmetic in types that are too wide to round.

#include "check.h"

typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef _Float16 half;
typedef long double wide;
typedef _BitInt(192) big;

// Numbers of every length, near powers of two as often as not.
static ulong integer_sample(void) {
    ulong bits = random_bits(), x = bits & 1 ? random_bits() : -1UL << random_bits() % 64;
    x = (x >> (bits >> 8) % 64) + (bits >> 16) % 3 - 1;
    return bits & 2 ? x : -x;
}

static wide float_sample(void) {
    static const wide specials[] = {0, -0.0, INFINITY, -INFINITY, NAN, 65504, 65520, 0x1p64L};
    wide x = (long)integer_sample();
    switch (random_bits() % 8) {
    case 0:
        return specials[random_bits() % 8];
    case 1:
        return ldexpl(x, (int)(random_bits() % 400) - 270);
    case 2:
        return ldexpl(x, -(int)(random_bits() % 80));
    case 3:
        return x / 2;
    default:
        return x;
    }
}

#define BITS(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)(-1) < 0)
#define LARGEST(T) ((T)(-1UL >> (64 - BITS(T) + IS_SIGNED(T))))
#define SMALLEST(T) ((T)~LARGEST(T))
#define SATURATE(T, x) ((x) > LARGEST(T) ? LARGEST(T) : (x) < SMALLEST(T) ? SMALLEST(T) : (T)(x))
#define REPEAT for (long i = 0, end = samples() / 4; i < end; i++)

// Rounds to a float format, with `to_whole` as the rounding mode.
static wide round_to(int bytes, wide x, wide (*to_whole)(wide)) {
    if (x == 0 || !isfinite(x))
        return x;
    int digits = bytes == 2   ? 11
                 : bytes == 4 ? 24
                              : 53,
        top = bytes == 2   ? 15
              : bytes == 4 ? 127
                           : 1023;
    int step = (ilogbl(x) < 1 - top ? 1 - top : ilogbl(x)) + 1 - digits;
    wide rounded = ldexpl(to_whole(ldexpl(x, -step)), step);
    wide largest = ldexpl(2 - ldexpl(1, 1 - digits), top);
    if (fabsl(rounded) <= largest)
        return rounded;
    return copysignl(to_whole(copysignl(0.75, x)) == 0 ? largest : INFINITY, x);
}

static bool same(wide x, wide y) {
    return isnan(x) ? isnan(y) : x == y && signbit(x) == signbit(y);
}

#define CONVERSION(To, name, From, code, sample, expected)                                         \
    REPEAT {                                                                                       \
        BUILT_IN(To, name, code, From);                                                            \
        From source = sample();                                                                    \
        wide x = source, got = library_##name##_##code(source);                                    \
        CHECK(same(got, expected), #name "(" #From " %La) is %La", x, got);                        \
    }
#define TO_INTEGER(To, name, mode, to_whole, ...)                                                  \
    CONVERSION(To, convert_##name##_sat##mode, __VA_ARGS__,                                        \
               isnan(x) ? 0 : SATURATE(To, to_whole(x)))
#define TO_FLOAT(To, mode, to_whole, ...)                                                          \
    CONVERSION(To, convert_##To##mode, __VA_ARGS__, round_to(sizeof(To), x, to_whole))
// clang-format off
#define ROUNDING(...) \
    TO_INTEGER(schar, char, __VA_ARGS__) TO_INTEGER(ushort, ushort, __VA_ARGS__) \
    TO_INTEGER(int, int, __VA_ARGS__) TO_INTEGER(uint, uint, __VA_ARGS__) \
    TO_INTEGER(long, long, __VA_ARGS__) TO_INTEGER(ulong, ulong, __VA_ARGS__) \
    TO_FLOAT(half, __VA_ARGS__) TO_FLOAT(float, __VA_ARGS__) TO_FLOAT(double, __VA_ARGS__)
#define FROM(...) \
    ROUNDING(_rte, rintl, __VA_ARGS__) ROUNDING(_rtz, truncl, __VA_ARGS__) \
    ROUNDING(_rtp, ceill, __VA_ARGS__) ROUNDING(_rtn, floorl, __VA_ARGS__)
// clang-format on

#define INTEGER_FUNCTION(T, name, codes, params, arguments, expected)                              \
    REPEAT {                                                                                       \
        BUILT_IN(T, name, codes, LIST params);                                                     \
        T a = integer_sample(), b = integer_sample(), c = integer_sample();                        \
        uint count = random_bits() % (BITS(T) + 1),                                                \
             offset = random_bits() % (BITS(T) + 1 - count);                                       \
        big x = a, y = b, z = c, all = ((big)1 << BITS(T)) - 1, field = ((big)1 << count) - 1;     \
        CHECK(library_##name##_##codes arguments == (T)(expected), #name "(" #T " %lx, %lx, %lx)", \
              (ulong)a, (ulong)b, (ulong)c);                                                       \
    }
#define LIST(...) __VA_ARGS__
#define ONE(T, c, name, expected) INTEGER_FUNCTION(T, name, c, (T), (a), expected)
#define TWO(T, c, name, expected) INTEGER_FUNCTION(T, name, c##c, (T, T), (a, b), expected)
#define THREE(T, k, name, expected)                                                                \
    INTEGER_FUNCTION(T, name, k##k##k, (T, T, T), (a, b, c), expected)
#define EXTRACT(T, c, name, expected)                                                              \
    INTEGER_FUNCTION(T, name, c##jj, (T, uint, uint), (a, offset, count), expected)

#define INTEGER_FUNCTIONS(T, c)                                                                    \
    ONE(T, c, abs, x < 0 ? -x : x)                                                                 \
    ONE(T, c, clz, __builtin_clzg((ulong)(x & all), 64) - 64 + BITS(T))                            \
    ONE(T, c, ctz, __builtin_ctzg((ulong)x, BITS(T)))                                              \
    ONE(T, c, popcount, __builtin_popcountl(x &all))                                               \
    ONE(T, c, bit_reverse, __builtin_bitreverse64(x) >> (64 - BITS(T)))                            \
    TWO(T, c, abs_diff, x < y ? y - x : x - y)                                                     \
    TWO(T, c, add_sat, SATURATE(T, x + y))                                                         \
    TWO(T, c, sub_sat, SATURATE(T, x - y))                                                         \
    TWO(T, c, hadd, (x + y) >> 1)                                                                  \
    TWO(T, c, rhadd, (x + y + 1) >> 1)                                                             \
    TWO(T, c, mul_hi, (x * y) >> BITS(T))                                                          \
    TWO(T, c, rotate, (x << BITS(T) | (x & all)) >> (BITS(T) - (b & (BITS(T) - 1))))               \
    THREE(T, c, mad_hi, ((x * y) >> BITS(T)) + z)                                                  \
    THREE(T, c, mad_sat, SATURATE(T, x *y + z))                                                    \
    THREE(T, c, bitselect, (x & ~z) | (y & z))                                                     \
    EXTRACT(T, c, bitfield_extract_unsigned, x >> offset & field)                                  \
    EXTRACT(T, c, bitfield_extract_signed,                                                         \
            ((x >> offset & field) ^ (field + 1) / 2) - (field + 1) / 2)                           \
    INTEGER_FUNCTION(T, bitfield_insert, c##c##jj, (T, T, uint, uint), (a, b, offset, count),      \
                     (x & ~(field << offset)) | (y & field) << offset)

static void vector_overloads(void) {
    typedef float float4 __attribute__((ext_vector_type(4)));
    typedef double double2 __attribute__((ext_vector_type(2)));
    typedef int int4 __attribute__((ext_vector_type(4)));
    BUILT_IN(float4, ldexp, Dv4_fi, float4, int);
    BUILT_IN(float4, fmax, Dv4_fS_, float4, float4);
    BUILT_IN(int4, convert_int4_sat_rtp, Dv4_f, float4);
    BUILT_IN(float4, normalize, Dv4_f, float4);
    BUILT_IN(double2, normalize, Dv2_d, double2);
    BUILT_IN(float, length, Dv4_f, float4);
#define EXPECT(call, ...)                                                                          \
    CHECK(__builtin_reduce_and(library_##call == (typeof(library_##call)){__VA_ARGS__}), #call)
    float4 v = {0.5, -1.5, 3, 0x1p40};
    EXPECT(ldexp_Dv4_fi(v, 1), 1, -3, 6, 0x1p41);
    EXPECT(fmax_Dv4_fS_(v, v.yzxw), 0.5, 3, 3, 0x1p40);
    EXPECT(convert_int4_sat_rtp_Dv4_f(v), 1, -1, 3, INT32_MAX);
    EXPECT(normalize_Dv4_f((float4)0), 0, 0, 0, 0);
    EXPECT(normalize_Dv4_f((float4){1, -INFINITY, 0, 0}), 0, -1, 0, 0);
    for (int exponent = -149; exponent < 126; exponent++) {
        float unit = ldexpf(1, exponent);
        EXPECT(normalize_Dv4_f((float4)unit), 0.5, 0.5, 0.5, 0.5);
        CHECK(library_length_Dv4_f((float4){3, 0, -4, 0} * unit) == 5 * unit, "length, %a", unit);
    }
    // Small elements keep their bits beside one whose square overflows.
    EXPECT(normalize_Dv4_f((float4){0x1p64, 0x1.234568p-62, 0x1p-85, 0}), 1, 0x1.234568p-126,
           0x1p-149, 0);
    EXPECT(normalize_Dv2_d((double2){-0x1p512, 0x1.23456789abcdp-500}), -1, 0x1.23456789abcdp-1012);
}

int main(void) {
    // clang-format off
    FROM(schar, c, integer_sample) FROM(ushort, t, integer_sample)
    FROM(int, i, integer_sample) FROM(uint, j, integer_sample)
    FROM(long, l, integer_sample) FROM(ulong, m, integer_sample)
    FROM(half, Dh, (float)float_sample) FROM(float, f, float_sample) FROM(double, d, float_sample)
    INTEGER_FUNCTIONS(schar, c) INTEGER_FUNCTIONS(uchar, h)
    INTEGER_FUNCTIONS(short, s) INTEGER_FUNCTIONS(ushort, t)
    INTEGER_FUNCTIONS(int, i) INTEGER_FUNCTIONS(uint, j)
    INTEGER_FUNCTIONS(long, l) INTEGER_FUNCTIONS(ulong, m)
        // clang-format on
        vector_overloads();
    return failures != 0;
}
