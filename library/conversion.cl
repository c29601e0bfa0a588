// `convert_TYPE`, with saturation and every rounding mode.
//
// The hardware rounds floats to nearest. A directed conversion compares that result with its
// source, and moves it by one step if it lies on the wrong side.

#include "library.h"

// clang-format off
#define DIRECTED_MODES(M, ...) M(_rtz, __VA_ARGS__) M(_rtp, __VA_ARGS__) M(_rtn, __VA_ARGS__)
#define MODES(M, ...) M(, __VA_ARGS__) M(_rte, __VA_ARGS__) DIRECTED_MODES(M, __VA_ARGS__)
// The lists of types cannot nest in themselves.
#define TO_INTEGERS(LIST, M) \
    LIST(M, char) LIST(M, uchar) LIST(M, short) LIST(M, ushort) \
    LIST(M, int) LIST(M, uint) LIST(M, long) LIST(M, ulong)
// clang-format on

// Between integers.

#define INTEGER_TO_INTEGER(mode, From, To)                                                         \
    ELEMENTWISE To convert_##To##mode(From x) { return x; }                                        \
    ELEMENTWISE To convert_##To##_sat##mode(From x) {                                              \
        if ((ulong)LARGEST(From) > (ulong)LARGEST(To))                                             \
            x = x > (From)LARGEST(To) ? (From)LARGEST(To) : x;                                     \
        if ((long)SMALLEST(From) < (long)SMALLEST(To))                                             \
            x = x < (From)SMALLEST(To) ? (From)SMALLEST(To) : x;                                   \
        return x;                                                                                  \
    }
#define INTEGER_TO_INTEGER_MODES(From, To) MODES(INTEGER_TO_INTEGER, From, To)
TO_INTEGERS(INTEGER_TYPES, INTEGER_TO_INTEGER_MODES)

// From floats to integers.

#define ROUND(x) (x)
#define ROUND_rtz(x) (x)
#define ROUND_rte(x) __builtin_elementwise_roundeven(x)
#define ROUND_rtp(x) __builtin_elementwise_ceil(x)
#define ROUND_rtn(x) __builtin_elementwise_floor(x)

// `half` cannot hold the bounds of the integer types.
typedef float Roomy_half, Roomy_float;
typedef double Roomy_double;

// One more than the largest value: a power of two, and so exact in every float type.
#define BOUND(Float, Integer) ((Float)(LARGEST(Integer) / 2 + 1) * 2)

#define FLOAT_TO_INTEGER(mode, From, To)                                                           \
    ELEMENTWISE To convert_##To##mode(From x) { return ROUND##mode((Roomy_##From)x); }             \
    ELEMENTWISE To convert_##To##_sat##mode(From x) {                                              \
        Roomy_##From whole = ROUND##mode((Roomy_##From)x), low = SMALLEST(To);                     \
        To result = whole > low ? whole : low;                                                     \
        result = whole >= BOUND(Roomy_##From, To) ? LARGEST(To) : result;                          \
        return IS_SIGNED(To) && whole != whole ? 0 : result;                                       \
    }
#define FLOAT_TO_INTEGER_MODES(From, To) MODES(FLOAT_TO_INTEGER, From, To)
TO_INTEGERS(FLOAT_TYPES, FLOAT_TO_INTEGER_MODES)

// To floats.

// Corrects `nearest`, given on which side of the exact value it lies.
#define CORRECTIONS(T)                                                                             \
    HELPER T step_from_zero(T x, int steps) {                                                      \
        return AS(T, (SIGNED(T, ))(AS(SIGNED(T, ), x) + steps));                                   \
    }                                                                                              \
    HELPER int outward(T x) { return AS(SIGNED(T, ), x) < 0 ? -1 : 1; }                            \
    HELPER T correct_rtp(T nearest, bool above, bool below) {                                      \
        return step_from_zero(nearest, below ? outward(nearest) : 0);                              \
    }                                                                                              \
    HELPER T correct_rtn(T nearest, bool above, bool below) {                                      \
        return step_from_zero(nearest, above ? -outward(nearest) : 0);                             \
    }                                                                                              \
    HELPER T correct_rtz(T nearest, bool above, bool below) {                                      \
        return step_from_zero(nearest, -(outward(nearest) < 0 ? below : above));                   \
    }
FLOAT_TYPES(CORRECTIONS)

// Processors convert only floats to halves. An inexact float with its last bit set is never a tie,
// so the second rounding goes as the only one would have.
HELPER half nearest_half(double x) {
    float nearest = x;
    float truncated = correct_rtz(nearest, nearest > x, nearest < x);
    return as_float(as_int(truncated) | (truncated != x));
}
HELPER half nearest_half(float x) { return x; }
HELPER half nearest_half(half x) { return x; }
#define nearest_float(x) ((float)(x))
#define nearest_double(x) ((double)(x))

#define TO_NEAREST(From, To, value)                                                                \
    ELEMENTWISE To convert_##To(From x) { return nearest_##To(value); }                            \
    ELEMENTWISE To convert_##To##_rte(From x) { return nearest_##To(value); }

#define FLOAT_TO_FLOAT(mode, From, To)                                                             \
    ELEMENTWISE To convert_##To##mode(From x) {                                                    \
        To nearest = nearest_##To(x);                                                              \
        if (sizeof(To) >= sizeof(From))                                                            \
            return nearest;                                                                        \
        return correct##mode(nearest, (Roomy_##To)nearest > x, (Roomy_##To)nearest < x);           \
    }
#define FLOAT_TO_FLOAT_MODES(From, To)                                                             \
    TO_NEAREST(From, To, x) DIRECTED_MODES(FLOAT_TO_FLOAT, From, To)
FLOAT_TYPES(FLOAT_TO_FLOAT_MODES, half)
FLOAT_TYPES(FLOAT_TO_FLOAT_MODES, float)
FLOAT_TYPES(FLOAT_TO_FLOAT_MODES, double)

#define INTEGER_TO_FLOAT(mode, From, To)                                                           \
    ELEMENTWISE To convert_##To##mode(From x) {                                                    \
        To nearest = x;                                                                            \
        if (sizeof(To) > sizeof(From))                                                             \
            return nearest;                                                                        \
        bool overflows = nearest >= BOUND(To, From);                                               \
        From back = overflows ? 0 : nearest;                                                       \
        return correct##mode(nearest, overflows | (back > x), !overflows & (back < x));            \
    }
// An integer that `float` cannot hold is far beyond the range of `half`.
#define INTEGER_TO_HALF(mode, From, To)                                                            \
    ELEMENTWISE half convert_half##mode(From x) { return convert_half##mode((float)x); }
#define INTEGER_TO_FLOAT_MODES(From, To, M)                                                        \
    TO_NEAREST(From, To, (Roomy_##To)x) DIRECTED_MODES(M, From, To)
INTEGER_TYPES(INTEGER_TO_FLOAT_MODES, half, INTEGER_TO_HALF)
INTEGER_TYPES(INTEGER_TO_FLOAT_MODES, float, INTEGER_TO_FLOAT)
INTEGER_TYPES(INTEGER_TO_FLOAT_MODES, double, INTEGER_TO_FLOAT)
