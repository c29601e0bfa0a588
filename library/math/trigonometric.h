// Sines, cosines and tangents: x is a number of quarter turns, and a rest of about pi/4 at most.
// Needs `sin_tail(z)` and `cos_tail(z)`, which are (sin(r)/r - 1) / z and (cos(r) - 1) / z
// for z = r^2.

typedef struct {
    real rest;
    integer quarters;
} Angle;

// Below this, three parts of pi/2 leave a rest that is right to its last bits.
#define MODERATE_ANGLE BY_TYPE(0x1p+18f, 0x1p+30)

// The parts are all positive, which keeps the sign of a zero.
HELPER Angle reduce_moderate(real x) {
    Whole k = nearest_whole(x, BY_TYPE(M_2_PI_F, M_2_PI));
    x = fma(k.value, -BY_TYPE(0x1.921fb4p+0f, 0x1.921fb54442d18p+0), x);
    x = fma(k.value, -BY_TYPE(0x1.4442dp-24f, 0x1.1a62633145c06p-54), x);
    x = fma(k.value, -BY_TYPE(0x1.846988p-48f, 0x1.c1cd129024e08p-107), x);
    return (Angle){x, k.count};
}

BUILTIN double2 __reduce_large_angle(double x, int pieces);

// A kernel that takes the sine and the cosine of one angle calls this once.
BUILTIN BY_TYPE(float2, double2) __shared_reduce_angle(real x) {
    Angle angle = reduce_moderate(x);
    if (IS_EXCEPTIONAL(fabs(x) > MODERATE_ANGLE)) {
        double2 reduced = __reduce_large_angle(x, BY_TYPE(4, 25));
        angle = (Angle){reduced.x, as_long(reduced.y)};
    }
    return (BY_TYPE(float2, double2))(angle.rest, from_bits(angle.quarters));
}

HELPER Angle reduce_angle(real x) {
    BY_TYPE(float2, double2) angle = __shared_reduce_angle(x);
    return (Angle){angle.x, bits_of(angle.y)};
}

HELPER Angle reduce_half_turns(real x) {
    x = fma(rint(x * 0.5f), -2, x);
    Whole k = nearest_whole(x, 2);
    return (Angle){fma(k.value, -0.5f, x) * PI, k.count};
}

HELPER real sine(Angle x) {
    real z = x.rest * x.rest;
    real odd = x.rest * fma(z, sin_tail(z), 1), even = fma(z, cos_tail(z), 1);
    return from_bits(bits_of(x.quarters & 1 ? even : odd) ^ (x.quarters & 2) << (BITS(real) - 2));
}

HELPER real cosine(Angle x) { return sine((Angle){x.rest, x.quarters + 1}); }

ELEMENTWISE real sin(real x) { return sine(reduce_angle(x)); }
ELEMENTWISE real cos(real x) { return cosine(reduce_angle(x)); }

ELEMENTWISE real tan(real x) {
    Angle angle = reduce_angle(x);
    return sine(angle) / cosine(angle);
}

#define SINCOS(space)                                                                              \
    BUILTIN real sincos(real x, space real *second) {                                              \
        Angle angle = reduce_angle(x);                                                             \
        *second = cosine(angle);                                                                   \
        return sine(angle);                                                                        \
    }
WRITABLE_SPACES(SINCOS)

ELEMENTWISE real sinpi(real x) {
    real result = sine(reduce_half_turns(x));
    return result == 0 ? copysign((real)0, x) : result;
}

// Adding zero makes every zero positive.
ELEMENTWISE real cospi(real x) { return cosine(reduce_half_turns(x)) + 0; }
ELEMENTWISE real tanpi(real x) { return sinpi(x) / cospi(x); }

// Without the path for large angles. Those lose accuracy, but stay within [-1, 1].
HELPER Angle reduce_roughly(real x) {
    Angle angle = reduce_moderate(x);
    return (Angle){within(angle.rest, -1, 1), angle.quarters};
}

ELEMENTWISE real native_sin(real x) { return sine(reduce_roughly(x)); }
ELEMENTWISE real native_cos(real x) { return cosine(reduce_roughly(x)); }
ELEMENTWISE real native_tan(real x) { return sine(reduce_roughly(x)) / cosine(reduce_roughly(x)); }
