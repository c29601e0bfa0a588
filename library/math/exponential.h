// Exponentials and hyperbolic functions: e^x is 2^k e^r, with |r| at most ln(2)/2.
// Needs `exp_tail(r)`, which is (e^r - 1 - r) / r^2.

// Beyond this, e^x is zero or infinite even when halved.
#define EXP_LIMIT BY_TYPE(105.f, 750.)

typedef struct {
    real rest;
    Whole twos;
} Exponent;

HELPER Exponent reduce_exponent(real x) {
    Whole k = nearest_whole(x, LOG2E);
    return (Exponent){fma(k.value, -LN2_TAIL, fma(k.value, -LN2, x)), k};
}

HELPER real exp_near_zero(real r) { return fma(fma(exp_tail(r), r, 1), r, 1); }
HELPER real exp_of(real r, Whole twos) { return scale(exp_near_zero(r), twos); }

HELPER real half_exp_of(Exponent x) {
    return exp_of(x.rest, (Whole){x.twos.value - 1, x.twos.count - 1});
}

// For x whose exponential is a normal number.
HELPER real expm1_of(Exponent x) {
    real power = two_to(x.twos.count);
    return fma(power, fma(x.rest * x.rest, exp_tail(x.rest), x.rest), power - 1);
}

ELEMENTWISE real exp(real x) {
    Exponent reduced = reduce_exponent(within(x, -EXP_LIMIT, EXP_LIMIT));
    return exp_of(reduced.rest, reduced.twos);
}

ELEMENTWISE real exp2(real x) {
    x = within(x, -1.5f * EXP_LIMIT, 1.5f * EXP_LIMIT);
    Whole k = nearest_whole(x, 1);
    return exp_of((x - k.value) * LN2, k);
}

ELEMENTWISE real exp10(real x) {
    x = within(x, -EXP_LIMIT / 2, EXP_LIMIT / 2);
    Whole k = nearest_whole(x, BY_TYPE(0x1.a934fp+1f, 0x1.a934f0979a371p+1));
    real r =
        fma(k.value, BY_TYPE(0x1.ec10cp-27f, 0x1.9dc1da994fd21p-59), fma(k.value, -LOG10_2, x));
    return exp_of(r * BY_TYPE(M_LN10_F, M_LN10), k);
}

// From here on, e^x and 1 differ by more than the precision.
#define SATURATED BY_TYPE(20.f, 40.)

ELEMENTWISE real expm1(real x) {
    Exponent reduced = reduce_exponent(within(x, -SATURATED, EXP_LIMIT));
    real near = copysign(expm1_of(reduced), x), far = exp_of(reduced.rest, reduced.twos);
    return x > SATURATED ? far : near;
}

ELEMENTWISE real sinh(real x) {
    Exponent reduced = reduce_exponent(at_most(fabs(x), EXP_LIMIT));
    real t = expm1_of(reduced);
    real near = (t + t / (t + 1)) * 0.5f, far = half_exp_of(reduced);
    return copysign(fabs(x) > SATURATED ? far : near, x);
}

ELEMENTWISE real cosh(real x) {
    Exponent reduced = reduce_exponent(at_most(fabs(x), EXP_LIMIT));
    real halved = half_exp_of(reduced);
    return halved + 0.25f / halved;
}

ELEMENTWISE real tanh(real x) {
    real t = expm1_of(reduce_exponent(at_most(2 * fabs(x), SATURATED)));
    return copysign(t / (t + 2), x);
}
