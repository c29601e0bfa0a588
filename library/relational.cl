// Comparisons, selections and permutations.

#include "library.h"

#define MAGNITUDE(x) __builtin_elementwise_abs(x)
#define SMALLEST_NORMAL_half HALF_MIN
#define SMALLEST_NORMAL_float FLT_MIN
#define SMALLEST_NORMAL_double DBL_MIN

// The operators already give 1 for a scalar and -1 for an element, as these functions must.
#define TESTS(Result, V, Bits, T)                                                                  \
    BUILTIN Result isequal(V x, V y) { return x == y; }                                            \
    BUILTIN Result isnotequal(V x, V y) { return x != y; }                                         \
    BUILTIN Result isgreater(V x, V y) { return x > y; }                                           \
    BUILTIN Result isgreaterequal(V x, V y) { return x >= y; }                                     \
    BUILTIN Result isless(V x, V y) { return x < y; }                                              \
    BUILTIN Result islessequal(V x, V y) { return x <= y; }                                        \
    BUILTIN Result islessgreater(V x, V y) { return (x < y) | (x > y); }                           \
    BUILTIN Result isordered(V x, V y) { return (x == x) & (y == y); }                             \
    BUILTIN Result isunordered(V x, V y) { return (x != x) | (y != y); }                           \
    BUILTIN Result isnan(V x) { return x != x; }                                                   \
    BUILTIN Result isinf(V x) { return MAGNITUDE(x) == (T)INFINITY; }                              \
    BUILTIN Result isfinite(V x) { return MAGNITUDE(x) < (T)INFINITY; }                            \
    BUILTIN Result isnormal(V x) { return isfinite(x) & (MAGNITUDE(x) >= SMALLEST_NORMAL_##T); }   \
    BUILTIN Result signbit(V x) { return AS(Bits, x) < (Bits)0; }
#define VECTOR_TESTS(N, T) TESTS(SIGNED(T, N), T##N, SIGNED(T, N), T)
#define TESTS_OF(T) TESTS(int, T, SIGNED(T, ), T) LENGTHS(VECTOR_TESTS, T)
FLOAT_TYPES(TESTS_OF)

#define SCALAR_VOTES(T)                                                                            \
    BUILTIN int any(T x) { return x < 0; }                                                         \
    BUILTIN int all(T x) { return x < 0; }
#define VOTES(N, T)                                                                                \
    BUILTIN int any(T##N x) { return __builtin_reduce_or(x) < 0; }                                 \
    BUILTIN int all(T##N x) { return __builtin_reduce_and(x) < 0; }
#define VOTES_OF(T) SCALAR_VOTES(T) LENGTHS(VOTES, T)
SIGNED_TYPES(VOTES_OF)

// So does `?:`, which tests a scalar for zero and an element for its top bit.
#define SELECTS(N, T)                                                                              \
    BUILTIN T##N select(T##N x, T##N y, SIGNED(T, N) choice) { return choice ? y : x; }            \
    BUILTIN T##N select(T##N x, T##N y, UNSIGNED(T, N) choice) { return choice ? y : x; }
#define SELECTS_OF(T)                                                                              \
    SCALAR_AND_LENGTHS(SELECTS, T)                                                                 \
    ELEMENTWISE T bitselect(T x, T y, T choice) {                                                  \
        typedef SIGNED(T, ) Bits;                                                                  \
        Bits mask = AS(Bits, choice);                                                              \
        return AS(T, (Bits)((AS(Bits, x) & ~mask) | (AS(Bits, y) & mask)));                        \
    }
ALL_TYPES(SELECTS_OF)

#define FROM_ONE(i) x[mask[i] % vec_step(x)]
#define SHUFFLES(N, M, T)                                                                          \
    BUILTIN T##N shuffle(T##M x, UNSIGNED(T, N) mask) { return (T##N)(ELEMENTS_##N(FROM_ONE)); }   \
    BUILTIN T##N shuffle2(T##M x, T##M y, UNSIGNED(T, N) mask) {                                   \
        typedef UNSIGNED(T, N) Mask;                                                               \
        return (mask & (Mask)M) != (Mask)0 ? shuffle(y, mask) : shuffle(x, mask);                  \
    }
#define SHUFFLES_OF(T)                                                                             \
    EVEN_LENGTHS(SHUFFLES, 2, T)                                                                   \
    EVEN_LENGTHS(SHUFFLES, 4, T)                                                                   \
    EVEN_LENGTHS(SHUFFLES, 8, T)                                                                   \
    EVEN_LENGTHS(SHUFFLES, 16, T)
ALL_TYPES(SHUFFLES_OF)
