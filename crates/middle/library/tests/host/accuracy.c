// Holds each math function to the specification's bound, against the C library's `long double`.
// Zeros, infinities and NaNs must be exact.

#include "check.h"
#include <float.h>
#include <limits.h>

typedef long double wide;
#define PI 3.14159265358979323846264338327950288L

typedef struct {
    int digits, min_exponent, max_exponent;
} Format;
static const Format format_float = {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP};
static const Format format_double = {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP};

static double error_in_ulps(wide got, wide exact, Format format) {
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (exact == 0 || isinf(exact))
        return got == exact && signbit(got) == signbit(exact) ? 0 : INFINITY;
    wide overflow = ldexpl(1, format.max_exponent);
    got = fmaxl(fminl(got, overflow), -overflow), exact = fmaxl(fminl(exact, overflow), -overflow);
    int exponent =
        ilogbl(exact) + 1 < format.min_exponent ? format.min_exponent : ilogbl(exact) + 1;
    return ldexpl(fabsl(got - exact), format.digits - exponent);
}

static const double specials[] = {
    0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 13, 1e-45, 5e-324, FLT_MIN, DBL_MIN, 0x1p24, 0x1p53, FLT_MAX,
    DBL_MAX, INFINITY, NAN,
    // The float and the double that lie closest to a multiple of pi/2.
    0x1.f37c8ap+95, 0x1.6ac5b262ca1ffp+849};
enum { SPECIALS = 2 * sizeof specials / sizeof *specials };

static double uniform(void) { return (int64_t)random_bits() * 0x1p-63; }

// The special values, and then a mixture of the ranges where functions change their ways.
static double sample(long index, Format format) {
    if (index < SPECIALS)
        return index % 2 ? -specials[index / 2] : specials[index / 2];
    switch (random_bits() % 8) {
    case 0:
        return ldexp(uniform(), uniform() * (format.max_exponent + format.digits));
    case 1:
        return ldexp(uniform(), uniform() * 32);
    case 2:
        return 1 + ldexp(uniform(), uniform() * 15 - 15);
    case 3:
        return rintl(ldexp(uniform(), random_bits() % 34)) * (PI / 2);
    case 4:
        return uniform() * format.max_exponent * 1.1;
    case 5:
        return rint(uniform() * 80) / 2;
    case 6:
        return uniform() * 12;
    default:
        return uniform() * 1.5;
    }
}

// An exponent that takes x anywhere in the range of the format, half of the time.
static double second_sample(long index, double x, Format format) {
    if (index < SPECIALS * SPECIALS)
        return sample(index / SPECIALS, format);
    return index % 2 ? sample(index, format) : uniform() * format.max_exponent / log2(fabs(x));
}

static int count_from(double y) { return isnan(y) ? 0 : fmin(fmax(y, INT_MIN), INT_MAX); }

#define MEASURE(T, name, bound, call, exact)                                                       \
    {                                                                                              \
        double worst = 0, at_x = 0, at_y = 0;                                                      \
        for (long i = 0, end = samples(); i < end; i++) {                                          \
            T x = sample(i < SPECIALS * SPECIALS ? i % SPECIALS : i, format_##T);                  \
            T y = second_sample(i, x, format_##T);                                                 \
            int n = count_from(y);                                                                 \
            double error = error_in_ulps(call, exact, format_##T);                                 \
            if (error > worst)                                                                     \
                worst = error, at_x = x, at_y = y;                                                 \
        }                                                                                          \
        CHECK(worst <= bound, #T " " #name " fails");                                              \
        printf(#T " " #name ": %.2f of %g ulp, at %a, %a\n", worst, (double)bound, at_x, at_y);    \
    }
#define UNARY_IN(T, code, name, bound, exact)                                                      \
    BUILT_IN(T, name, code, T);                                                                    \
    MEASURE(T, name, bound, library_##name##_##code(x), exact)
#define BINARY_IN(T, Second, second, codes, name, bound, exact)                                    \
    BUILT_IN(T, name, codes, T, Second);                                                           \
    MEASURE(T, name, bound, library_##name##_##codes(x, second), exact)
#define UNARY_AS(...) UNARY_IN(float, f, __VA_ARGS__) UNARY_IN(double, d, __VA_ARGS__)
#define BINARY_AS(...)                                                                             \
    BINARY_IN(float, float, y, ff, __VA_ARGS__) BINARY_IN(double, double, y, dd, __VA_ARGS__)
#define WITH_COUNT(...)                                                                            \
    BINARY_IN(float, int, n, fi, __VA_ARGS__) BINARY_IN(double, int, n, di, __VA_ARGS__)
#define UNARY(name, bound) UNARY_AS(name, bound, name##l(x))
#define BINARY(name, bound) BINARY_AS(name, bound, name##l(x, y))

static wide exact_sinpi(wide x) {
    wide r = remainderl(x, 2);
    r = fabsl(r) > 0.5 ? copysignl(1, r) - r : r;
    return r == 0 ? copysignl(0, x) : sinl(r * PI);
}

static wide exact_cospi(wide x) { return sinl((0.5L - fabsl(remainderl(x, 2))) * PI); }

static wide exact_powr(wide x, wide y) {
    bool is_undefined = x < 0 || isnan(x) || isnan(y) || (x == 1 && isinf(y));
    return is_undefined || (y == 0 && (x == 0 || isinf(x))) ? NAN : powl(fabsl(x), y);
}

static wide exact_rootn(wide x, int n) {
    wide root = powl(fabsl(x), 1.0L / n);
    return n % 2 ? copysignl(root, x) : n == 0 || x < 0 ? NAN : root;
}

static wide exact_fract(wide x, wide below_one) {
    return x == 0 || isinf(x) ? copysignl(0, x) : isnan(x) ? x : fminl(x - floorl(x), below_one);
}

static int exact_quotient(wide x, wide y) {
    wide low_bits = fabsl(y) * 128 == INFINITY ? x : fmodl(x, fabsl(y) * 128);
    wide quotient = rintl((low_bits - remainderl(low_bits, y)) / y);
    return isnan(quotient) ? 0 : (int)quotient % 128;
}

#define SECOND_RESULTS(T, c, below_one)                                                            \
    {                                                                                              \
        BUILT_IN(T, __fract_part, c, T);                                                           \
        BUILT_IN(T, __modf_part, c, T);                                                            \
        BUILT_IN(T, __frexp_mantissa, c, T);                                                       \
        BUILT_IN(int, __frexp_exponent, c, T);                                                     \
        DECLARE_QUOTIENT(T, c##c);                                                                 \
        wide whole;                                                                                \
        int e;                                                                                     \
        MEASURE(T, fract, 0.5, library___fract_part_##c(x), exact_fract(x, below_one))             \
        MEASURE(T, modf, 0, library___modf_part_##c(x), modfl(x, &whole))                          \
        MEASURE(T, frexp, 0, library___frexp_mantissa_##c(x), frexpl(x, &e))                       \
        MEASURE(T, frexp, 0, library___frexp_exponent_##c(x), (frexpl(x, &e), e))                  \
        MEASURE(T, remquo, 0, library___remquo_quotient_##c##c(x, y), exact_quotient(x, y))        \
    }
#define DECLARE_QUOTIENT(T, codes) BUILT_IN(int, __remquo_quotient, codes, T, T)

int main(void) {
    // clang-format off
    UNARY(exp, 3) UNARY(exp2, 3) UNARY(expm1, 3) UNARY_AS(exp10, 3, powl(10, x))
    UNARY(log, 3) UNARY(log2, 3) UNARY(log10, 3) UNARY(log1p, 2) UNARY(logb, 0)
    UNARY(sin, 4) UNARY(cos, 4) UNARY(tan, 5) UNARY(asin, 4) UNARY(acos, 4) UNARY(atan, 5)
    UNARY(sinh, 4) UNARY(cosh, 4) UNARY(tanh, 5) UNARY(asinh, 4) UNARY(acosh, 4) UNARY(atanh, 5)
    UNARY(erf, 16) UNARY(erfc, 16) UNARY(tgamma, 16) UNARY(cbrt, 2)
    // The specification sets no bound, and the function has zeros at negative x.
    UNARY_AS(lgamma, 16, x < 0 && x > -20 ? ({ continue; 0; }) : lgammal(x))
    UNARY_AS(rsqrt, 2, 1 / sqrtl(x))
    UNARY_AS(sinpi, 4, exact_sinpi(x)) UNARY_AS(cospi, 4, exact_cospi(x))
    UNARY_AS(tanpi, 6, exact_sinpi(x) / exact_cospi(x))
    UNARY_AS(asinpi, 5, asinl(x) / PI) UNARY_AS(acospi, 5, acosl(x) / PI)
    UNARY_AS(atanpi, 5, atanl(x) / PI) BINARY_AS(atan2pi, 6, atan2l(x, y) / PI)
    BINARY(atan2, 6) BINARY(hypot, 4) BINARY(pow, 16) BINARY_AS(powr, 16, exact_powr(x, y))
    BINARY(fmod, 0) BINARY(remainder, 0) BINARY(fdim, 0.501)
    BINARY_IN(float, float, y, ff, nextafter, 0, nextafterf(x, y))
    BINARY_IN(double, double, y, dd, nextafter, 0, nextafter(x, y))
    WITH_COUNT(ldexp, 0.5, ldexpl(x, n)) WITH_COUNT(pown, 16, powl(x, n))
    WITH_COUNT(rootn, 16, exact_rootn(x, n))
    UNARY_IN(float, f, native_sin, 4, fabsl(x) > 0x1p18 ? ({ continue; 0; }) : sinl(x))
    // Clients compare this with their host's, more tightly than the specification does.
    MEASURE(float, atan, 1, library_atan_f(x), fabsl(x) < 1.6 ? ({ continue; 0; }) : atanl(x))
    SECOND_RESULTS(float, f, 1 - 0x1p-24L) SECOND_RESULTS(double, d, 1 - 0x1p-53L)
        // clang-format on
        return failures != 0;
}
