// The ground that the math functions stand on. They are written once, for the type `real`, with
// `integer` of the same width. `BY_TYPE(a, b)` is `a` for float and `b` for double.
//
// No function may lose a NaN by converting it to an integer, since that gives poison.

#include "../library.h"

#define DIGITS BY_TYPE(24, 53)
#define BIAS BY_TYPE(127, 1023)
#define SMALLEST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
#define PI BY_TYPE(M_PI_F, M_PI)
#define LN2 BY_TYPE(M_LN2_F, M_LN2)
#define LN2_TAIL BY_TYPE(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define LOG2E BY_TYPE(M_LOG2E_F, M_LOG2E)
#define LOG10_2 BY_TYPE(0x1.344136p-2f, 0x1.34413509f79ffp-2)

// Inlined here, rather than in every kernel.
HELPER real fma(real x, real y, real z) { return __builtin_elementwise_fma(x, y, z); }
HELPER real fabs(real x) { return __builtin_elementwise_abs(x); }
HELPER real sqrt(real x) { return __builtin_elementwise_sqrt(x); }
HELPER real rint(real x) { return __builtin_elementwise_roundeven(x); }
HELPER real trunc(real x) { return __builtin_elementwise_trunc(x); }
HELPER real copysign(real x, real y) { return __builtin_elementwise_copysign(x, y); }

HELPER integer bits_of(real x) { return AS(integer, x); }
HELPER real from_bits(integer bits) { return AS(real, bits); }

// These keep a NaN, and are one instruction each.
HELPER real at_most(real x, real limit) { return limit < x ? limit : x; }
HELPER real at_least(real x, real limit) { return limit > x ? limit : x; }
HELPER real within(real x, real low, real high) { return at_most(at_least(x, low), high); }

// 2^n, if that is a normal number.
HELPER real two_to(integer n) { return from_bits((n + BIAS) << (DIGITS - 1)); }

// A whole number, in both types.
typedef struct {
    real value;
    integer count;
} Whole;

// The whole number nearest to x y, below 2^(DIGITS - 2). Adding a large constant rounds the product
// and leaves it in the low bits.
HELPER Whole nearest_whole(real x, real y) {
    const real large = BY_TYPE(0x1.8p+23f, 0x1.8p+52);
    real sum = fma(x, y, large);
    return (Whole){sum - large, bits_of(sum) - bits_of(large)};
}

// Some processors take a float apart, or scale it, in one instruction. Where `has_exponent_unit`
// says so, a function may use them, but must give the same bits as it does without.
#define TYPED(name) JOIN(name, BY_TYPE(_f32, _f64))
#define has_exponent_unit TYPED(__lockstep_exponent_unit)
__attribute__((const)) int has_exponent_unit(real operand);
__attribute__((const)) real TYPED(__lockstep_mantissa)(real), TYPED(__lockstep_exponent)(real),
    TYPED(__lockstep_scale)(real, real);

// x 2^n for x near 1, rounded once, up to twice the exponent's range.
HELPER real scale(real x, Whole n) {
    if (has_exponent_unit(n.value))
        return TYPED(__lockstep_scale)(x, n.value);
    return x * two_to(n.count >> 1) * two_to(n.count - (n.count >> 1));
}

// A magnitude as `mantissa` 2^`exponent`.
typedef struct {
    real mantissa;
    integer exponent;
} Parts;

// The parts of a positive finite x, with the mantissa in [low, 2 low).
HELPER Parts split(real x, real low) {
    bool is_denormal = x < SMALLEST_NORMAL;
    integer bits = bits_of(is_denormal ? x * two_to(DIGITS) : x);
    integer exponent = (bits - bits_of(low)) >> (DIGITS - 1);
    real mantissa = from_bits(bits - (exponent << (DIGITS - 1)));
    return (Parts){mantissa, is_denormal ? exponent - DIGITS : exponent};
}

// A number in twice the precision, as the unevaluated sum of two.
typedef struct {
    real high, low;
} Wide;

// Exact if x is zero or has the larger exponent.
HELPER Wide ordered_sum(real x, real y) {
    real sum = x + y;
    return (Wide){sum, x - sum + y};
}

HELPER Wide exact_product(real x, real y) {
    real product = x * y;
    return (Wide){product, fma(x, y, -product)};
}
