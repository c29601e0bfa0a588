// Functions on a number's exponent, and exact remainders.

HELPER bool is_ordinary(real x) { return (x != 0) & (fabs(x) < INFINITY); }

ELEMENTWISE int ilogb(real x) {
    int exponent = split(fabs(x), 1).exponent;
    return is_ordinary(x) ? exponent : x == 0 ? FP_ILOGB0 : INT_MAX;
}

ELEMENTWISE real logb(real x) {
    real exponent = (int)split(fabs(x), 1).exponent;
    return is_ordinary(x) ? exponent : x == 0 ? -INFINITY : fabs(x);
}

ELEMENTWISE real ldexp(real x, int n) {
    Parts parts = split(fabs(x), 1);
    long exponent = clamp((long)parts.exponent + n, -2L * BIAS + 2, 2L * BIAS);
    real scaled = copysign(scale(parts.mantissa, (Whole){(int)exponent, exponent}), x);
    return is_ordinary(x) ? scaled : x;
}

ELEMENTWISE real __frexp_mantissa(real x) {
    real mantissa = copysign(split(fabs(x), 0.5f).mantissa, x);
    return is_ordinary(x) ? mantissa : x;
}

ELEMENTWISE int __frexp_exponent(real x) {
    int exponent = split(fabs(x), 0.5f).exponent;
    return is_ordinary(x) ? exponent : 0;
}

typedef struct {
    real remainder;
    int quotient;
} Division;

// For magnitudes whose quotient is below 2^(DIGITS - 2), so that it is at most 1 too large.
HELPER Division divide_near(real x, real y) {
    real quotient = trunc(x / y), rest = fma(-quotient, y, x);
    int low_bits = (int)nearest_whole(quotient, 1).count;
    return (Division){x < y ? x : rest < 0 ? rest + y : rest, rest < 0 ? low_bits - 1 : low_bits};
}

// The remainder of two magnitudes, and the low 8 bits of their truncated quotient.
HELPER Division divide(real x, real y) {
    bool is_defined = (x < INFINITY) & (y > 0);
    x = is_defined ? x : NAN;
    while (x >= y * two_to(DIGITS - 2)) {
        int shift = ilogb(x) - ilogb(y) - (DIGITS - 3);
        x = divide_near(x, ldexp(y, shift < 8 ? 8 : shift)).remainder;
    }
    return divide_near(x, y);
}

HELPER Division divide_to_nearest(real x, real y) {
    Division down = divide(fabs(x), fabs(y));
    real excess = fabs(y) - down.remainder;
    bool up = (down.remainder > excess) | ((down.remainder == excess) & down.quotient);
    real rest = up ? -excess : down.remainder;
    int quotient = (down.quotient + up) & 127;
    return (Division){bits_of(x) < 0 ? -rest : rest,
                      (bits_of(x) ^ bits_of(y)) < 0 ? -quotient : quotient};
}

ELEMENTWISE real fmod(real x, real y) { return copysign(divide(fabs(x), fabs(y)).remainder, x); }
ELEMENTWISE real remainder(real x, real y) { return divide_to_nearest(x, y).remainder; }

ELEMENTWISE int __remquo_quotient(real x, real y) {
    Division division = divide_to_nearest(x, y);
    return division.remainder == division.remainder ? division.quotient : 0;
}

ELEMENTWISE real hypot(real x, real y) {
    const integer far = BY_TYPE(90, 600);
    real a = fabs(x), b = fabs(y), larger = a > b ? a : b;
    integer shift = larger > two_to(far / 2) ? -far : larger < two_to(-far / 2) ? far : 0;
    real u = a * two_to(shift), v = b * two_to(shift);
    real length = sqrt(fma(u, u, v * v)) * two_to(-shift);
    return a == INFINITY || b == INFINITY ? INFINITY : length;
}
