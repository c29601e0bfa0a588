// Powers: signs and special cases. Needs `raise(x, y)`, which is e^(y ln x) for x of positive sign
// and a `Wide` y, and so a NaN wherever that product is one.

HELPER Wide exactly(real x) { return (Wide){x, 0}; }

// Most exponents are small constants. Then the tests for them fold, and only a few products remain.
HELPER bool is_small_count(real y) { return (y == 1) | (y == 2) | (y == 3) | (y == 4); }

HELPER real multiply_out(real x, real y) {
    real square = x * x;
    return y == 1 ? x : y == 2 ? square : square * (y == 3 ? x : square);
}

HELPER bool is_power_of_root(real y) { return fabs(y) == 0.5f || fabs(y) == 1.5f; }

HELPER real power_of_root(real x, real y) {
    real root = sqrt(x == -INFINITY ? INFINITY : x + 0);
    return multiply_out(y < 0 ? 1 / root : root, 2 * fabs(y));
}

ELEMENTWISE real pow(real x, real y) {
    if (is_small_count(y))
        return multiply_out(x, y);
    if (is_power_of_root(y))
        return power_of_root(x, y);
    real power = raise(fabs(x), exactly(y));
    if (__builtin_expect((x > 0) & (x < INFINITY) & (fabs(y) < INFINITY), true))
        return power;
    bool is_whole = trunc(y) == y, is_odd = is_whole & (trunc(y * 0.5f) != y * 0.5f);
    power = y == 0 || x == 1 || (x == -1 && is_whole) ? 1 : power;
    power = is_odd ? copysign(power, x) : power;
    return x < 0 && x > -INFINITY && !is_whole ? NAN : power;
}

ELEMENTWISE real powr(real x, real y) {
    real power = raise(fabs(x), exactly(y));
    return x < 0 ? NAN : power;
}

ELEMENTWISE real pown(real x, int n) {
    if (is_small_count(n))
        return multiply_out(x, n);
    // Both parts are exact in either type.
    real power = raise(fabs(x), ordered_sum(n & ~255, n & 255));
    return n == 0 ? 1 : n & 1 ? copysign(power, x) : power;
}

ELEMENTWISE real rootn(real x, int n) {
    real inverse = 1 / (real)n;
    real root = raise(fabs(x), (Wide){inverse, fma(-inverse, n, 1) * inverse});
    return n & 1 ? copysign(root, x) : n == 0 || x < 0 ? NAN : root;
}

// A guess at the inverse root, a series in its error, and one step of Newton's for the root itself.
ELEMENTWISE real cbrt(real x) {
    const real third = (real)1 / 3;
    Parts parts = split(fabs(x), 1);
    real m = parts.mantissa, twos = (int)parts.exponent;
    Whole eights = nearest_whole(twos, third);
    real rest = fma(eights.value, -3, twos);
    // Through three points, these are 2^rest and its inverse root.
    real a = m * fma(fma(rest, 0.25f, 0.75f), rest, 1);
    real inverse = fma(fma(fma(m, -0.048873666f, 0.31294112f), m, -0.80288732f), m, 1.538529f);
    inverse *= fma(fma(rest, 0.026810788f, -0.23311026f), rest, 1);
    real error = fma(-a * inverse, inverse * inverse, 1);
    real series = BY_TYPE(third, fma(error, 2.0 / 9, third));
    inverse = fma(inverse * error, series, inverse);

    real slope = inverse * inverse, root = a * slope;
    Wide square = exact_product(root, root);
    real excess = fma(square.low, root, fma(square.high, root, -a));
    root = fma(excess, -third * slope, root) * two_to(eights.count);
    return is_ordinary(x) ? copysign(root, x) : x;
}
