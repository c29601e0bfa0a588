// Logarithms and inverse hyperbolic functions: x is 2^k (1 + f), with 1 + f within a factor of
// sqrt(2) from 1. Needs `log_tail(f)`, which is ln(1 + f) - f.

#define SQRT_HALF BY_TYPE(M_SQRT1_2_F, M_SQRT1_2)

// The logarithm of x, given what it is if x is positive and finite.
HELPER real log_or_limit(real x, real logarithm) {
    real otherwise = x == 0 ? -INFINITY : NAN;
    logarithm = x == INFINITY ? x : logarithm;
    return x > 0 ? logarithm : otherwise;
}

// Where the logarithm is not finite, it is the sum of these two.
typedef struct {
    real f, k;
} Reduced;

HELPER Reduced reduce_logarithm(real x) {
    if (has_exponent_unit(x)) {
        real mantissa = TYPED(__lockstep_mantissa)(x), k = TYPED(__lockstep_exponent)(x);
        bool is_high = mantissa >= 2 * SQRT_HALF;
        return (Reduced){is_high ? fma(mantissa, 0.5f, -1) : mantissa - 1, is_high ? k + 1 : k};
    }
    Parts parts = split(x, SQRT_HALF);
    return (Reduced){parts.mantissa - 1, log_or_limit(x, (int)parts.exponent)};
}

ELEMENTWISE real log(real x) {
    Reduced r = reduce_logarithm(x);
    return fma(r.k, LN2, r.f + log_tail(r.f));
}

ELEMENTWISE real log2(real x) {
    Reduced r = reduce_logarithm(x);
    return fma(r.f + log_tail(r.f), LOG2E, r.k);
}

// The constants' tails make the logarithm of a power of ten exact.
ELEMENTWISE real log10(real x) {
    const real log10_e = BY_TYPE(M_LOG10E_F, M_LOG10E);
    Parts parts = split(x, SQRT_HALF);
    real f = parts.mantissa - 1, k = (int)parts.exponent;
    real tails = fma(log_tail(f), log10_e, k * -BY_TYPE(0x1.ec10cp-27f, 0x1.9dc1da994fd21p-59));
    return log_or_limit(x, fma(k, LOG10_2, fma(f, log10_e, tails)));
}

ELEMENTWISE real log1p(real x) {
    real sum = x + 1;
    Parts parts = split(sum, SQRT_HALF);
    real f = parts.mantissa - 1, lost = (x - (sum - 1)) / sum;
    real logarithm = fma((int)parts.exponent, LN2, f + (log_tail(f) + lost));
    return log_or_limit(sum, copysign(logarithm, x));
}

// From here on, x^2 + 1 rounds to x^2, and both of the next functions are ln(2x).
#define LARGE 0x1p+28f

ELEMENTWISE real asinh(real x) {
    real a = fabs(x), near = a + a * a / (1 + sqrt(fma(a, a, 1)));
    return copysign(log1p(a > LARGE ? a - 1 : near) + (a > LARGE ? LN2 : 0), x);
}

ELEMENTWISE real acosh(real x) {
    real t = x < 1 ? NAN : x - 1, near = t + sqrt(fma(t, t, 2 * t));
    return log1p(x > LARGE ? t : near) + (x > LARGE ? LN2 : 0);
}

ELEMENTWISE real atanh(real x) {
    real a = fabs(x);
    return copysign(0.5f * log1p(2 * a / (1 - a)), x);
}
