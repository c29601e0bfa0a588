// The error function and its complement. For a >= 0, with t = (a - c) / (a + c), which is bounded:
//   erf(a) = 1 - e^(-a erf_rate(a))
//   erfc(a) = e^(-a^2) (1 + erfc_series(t) (t + 1) / 2) / (1 + 2a), for c = ERFC_CENTER

ELEMENTWISE real erf(real x) {
    real a = at_most(fabs(x), BY_TYPE(4, 6));
    return copysign(expm1_of(reduce_exponent(-a * erf_rate(a))), x);
}

ELEMENTWISE real erfc(real x) {
    real a = at_most(fabs(x), BY_TYPE(10.25f, 27.5));
    real u = a / (a + ERFC_CENTER);
    real factor = fma(u, erfc_series(fma(u, 2, -1)), 1) / fma(a, 2, 1);
    // Rounding the square would cost as many units in the last place as it is large.
    Wide square = exact_product(a, a);
    Exponent reduced = reduce_exponent(-square.high);
    real tail = scale(exp_near_zero(reduced.rest - square.low) * factor, reduced.twos);
    return x < 0 ? 2 - tail : tail;
}
