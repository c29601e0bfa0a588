// The math functions in `double`. Each polynomial is a minimax fit, with the error that it adds.

typedef double real;
typedef long integer;
#define BY_TYPE(for_float, for_double) for_double

#include "math/real.h"

// 2^-55
HELPER double exp_tail(double r) {
    double p = 0x1.ae7a615231dafp-26;
    p = fma(p, r, 0x1.28a3a9e1ebc0bp-22);
    p = fma(p, r, 0x1.71de80282e076p-19);
    p = fma(p, r, 0x1.a019a5a84b5bfp-16);
    p = fma(p, r, 0x1.a01a017806284p-13);
    p = fma(p, r, 0x1.6c16c17f72655p-10);
    p = fma(p, r, 0x1.111111111886cp-7);
    p = fma(p, r, 0x1.555555555206p-5);
    p = fma(p, r, 0x1.555555555553bp-3);
    return fma(p, r, 0x1.0000000000005p-1);
}

// ln(1 + f) is 2 atanh(s) for s = f / (2 + f). This is (2 atanh(s)/s - 2) / z for z = s^2; 2^-59
HELPER double atanh_tail(double z) {
    double p = 0x1.2f0eb2d262e2cp-3;
    p = fma(p, z, 0x1.39a0d5a4652efp-3);
    p = fma(p, z, 0x1.74664781c175ep-3);
    p = fma(p, z, 0x1.c71c51e0b54ccp-3);
    p = fma(p, z, 0x1.2492494221e31p-2);
    p = fma(p, z, 0x1.999999997fa53p-2);
    return fma(p, z, 0x1.5555555555593p-1);
}

HELPER double log_tail(double f) {
    double s = f / (2 + f), z = s * s;
    return s * fma(z, atanh_tail(z), -f);
}

// 2^-58
HELPER double sin_tail(double z) {
    double p = 0x1.5d93930990a9p-33;
    p = fma(p, z, -0x1.ae5e68713f287p-26);
    p = fma(p, z, 0x1.71de357af552p-19);
    p = fma(p, z, -0x1.a01a019c16052p-13);
    p = fma(p, z, 0x1.111111110f8a6p-7);
    return fma(p, z, -0x1.5555555555549p-3);
}

// 2^-63
HELPER double cos_tail(double z) {
    double p = -0x1.8f9831c903f85p-37;
    p = fma(p, z, 0x1.1ee9bd8440a8cp-29);
    p = fma(p, z, -0x1.27e4f7c014b41p-22);
    p = fma(p, z, 0x1.a01a019c41a8bp-16);
    p = fma(p, z, -0x1.6c16c16c14c7cp-10);
    p = fma(p, z, 0x1.5555555555549p-5);
    return fma(p, z, -0x1p-1);
}

#include "math/exponential.h"
#include "math/logarithm.h"
#include "math/representation.h"
#include "math/trigonometric.h"

// (atanh_tail(z) - 2/3) / z; 2^-66
HELPER double atanh_far_tail(double z) {
    double p = 0x1.0e4a7c4dcd71ep-3;
    p = fma(p, z, 0x1.0f7f17d34f4a8p-3);
    p = fma(p, z, 0x1.3b1ef4cb52d5dp-3);
    p = fma(p, z, 0x1.745ce9b438a76p-3);
    p = fma(p, z, 0x1.c71c722debbe7p-3);
    p = fma(p, z, 0x1.2492492457797p-2);
    return fma(p, z, 0x1.9999999999b33p-2);
}

// ln(x) to about 64 bits, for a positive finite x: 2s + 2s^3/3 is summed without rounding.
HELPER Wide wide_log(double x) {
    Parts parts = split(x, SQRT_HALF);
    double f = parts.mantissa - 1, k = (int)parts.exponent;
    Wide divisor = ordered_sum(2, f);
    double inverse = 1 / divisor.high, s = f * inverse;
    double s_low = fma(-s, divisor.low, fma(-s, divisor.high, f)) * inverse;

    Wide z = exact_product(s, s), cube = exact_product(s, z.high);
    Wide term = exact_product(cube.high, 2.0 / 3);
    double low = fma(fma(s, z.low, cube.low), 2.0 / 3, term.low);
    low = fma(cube.high, fma(z.high, atanh_far_tail(z.high), 0x1.5555555555555p-55), low);
    low = fma(2 * s_low, fma(z.high, 1 + z.high, 1), low);

    // The first part of ln(2) is short, so that its product is exact.
    Wide series = ordered_sum(2 * s, term.high);
    Wide total = ordered_sum(k * 0x1.62e42fefa38p-1, series.high);
    return ordered_sum(total.high, fma(k, 0x1.ef35793c7673p-45, low) + series.low + total.low);
}

HELPER double wide_exp(Wide x) {
    Exponent reduced = reduce_exponent(within(x.high, -EXP_LIMIT, EXP_LIMIT));
    return exp_of(reduced.rest + (fabs(x.high) < EXP_LIMIT ? x.low : 0), reduced.twos);
}

HELPER double raise(double x, Wide y) {
    Wide logarithm = wide_log(x);
    Wide product = exact_product(y.high, log_or_limit(x, logarithm.high));
    product.low = fma(y.low, logarithm.high, fma(y.high, logarithm.low, product.low));
    return wide_exp(product);
}

#include "math/power.h"

// 2 atanh(s) / (s ln(2)) for z = s^2; 2^-37
HELPER double short_log2_series(double z) {
    double p = 0x1.5ceffc853f13fp-2;
    p = fma(p, z, 0x1.a58d1eb2b27e9p-2);
    p = fma(p, z, 0x1.277780cc611b3p-1);
    p = fma(p, z, 0x1.ec709d11994f4p-1);
    return fma(p, z, 0x1.71547652beef7p+1);
}

// (2^r - 1) / r; 2^-34
HELPER double short_exp2_series(double r) {
    double p = 0x1.fde59dcc23ea1p-17;
    p = fma(p, r, 0x1.445c88d44231dp-13);
    p = fma(p, r, 0x1.5d8a865eb8e68p-10);
    p = fma(p, r, 0x1.3b29f3961f55ap-7);
    p = fma(p, r, 0x1.c6b08abff8e88p-5);
    p = fma(p, r, 0x1.ebfbe077911c9p-3);
    return fma(p, r, 0x1.62e42ff0e1dd5p-1);
}

// (2^twos (1 + f))^y for floats. Ten bits to spare make it exact whenever it can be.
BUILTIN float __raise_through_double(float f, float twos, double y) {
    double s = f / (f + 2.0), logarithm = fma(s, short_log2_series(s * s), twos);
    double exponent = within(y * logarithm, -200, 200);
    Whole k = nearest_whole(exponent, 1);
    double r = exponent - k.value;
    double power = fma(short_exp2_series(r), r, 1);
    return has_exponent_unit(r) ? scale(power, k) : power * two_to(k.count);
}

// 2/pi in pieces of 48 bits, times 2^400 so that none underflows.
static __constant double two_over_pi[] = {
    0xa2f9836e4e44p+352, 0x1529fc2757d1p+304, 0xf534ddc0db62p+256, 0x95993c439041p+208,
    0xfe5163abdebbp+160, 0xc561b7246e3ap+112, 0x424dd2e00649p+64,  0x2eea09d1921cp+16,
    0xfe1deb1cb129p-32,  0xa73ee88235f5p-80,  0x2ebb4484e99cp-128, 0x7026b45f7e41p-176,
    0x3991d6398353p-224, 0x39f49c845f8bp-272, 0xbdf9283b1ff8p-320, 0x97ffde05980fp-368,
    0xef2f118b5a0ap-416, 0x6d1f6d367ecfp-464, 0x27cb09b74f46p-512, 0x3f669e5fea2dp-560,
    0x7527bac7ebe5p-608, 0xf17b3d0739f7p-656, 0x8a5292ea6bfbp-704, 0x5fb11f8d5d08p-752,
    0x56033046fc7bp-800};

HELPER Wide exact_sum(double x, double y) {
    double sum = x + y, part = sum - x;
    return (Wide){sum, (x - (sum - part)) + (y - part)};
}

// The rest of an angle, and a number whose low bits count its quarter turns. This multiplies by
// one piece after another, exactly, and takes whole quarters out at each step. Every work-item
// reads the same pieces, so there is no gather.
BUILTIN double2 __reduce_large_angle(double x, int pieces) {
    double quarters = 0x1.8p+52;
    Wide rest = {0, 0};
    // It seldom runs, and small code leaves its caller room for several vectors.
#pragma nounroll
    for (int i = 0; i < pieces; i++) {
        Wide product = exact_product(x * 0x1p-400, two_over_pi[i]);
        Wide first = exact_sum(rest.high, fma(rint(product.high / 4), -4, product.high));
        Wide second = exact_sum(first.high, fma(rint(product.low / 4), -4, product.low));
        double whole = rint(second.high);
        quarters += whole;
        rest = exact_sum(second.high - whole, rest.low + first.low + second.low);
    }
    return (double2)(rest.high * (PI / 2), quarters);
}

// -ln(erfc(a)) / a, up to 6; 2^-56
HELPER double erf_rate(double a) {
    double t = (a - 4) / (a + 4);
    double p = 0x1.497f8584ff9aap-16;
    p = fma(p, t, 0x1.7fd309372aa76p-13);
    p = fma(p, t, 0x1.81f9b1d082d25p-11);
    p = fma(p, t, 0x1.bb7051c0feb0ap-10);
    p = fma(p, t, 0x1.4fffa6e817d29p-9);
    p = fma(p, t, 0x1.7de7bb435376ap-9);
    p = fma(p, t, 0x1.4b1d0a830457cp-9);
    p = fma(p, t, 0x1.739917a9c784dp-10);
    p = fma(p, t, 0x1.0055d546237b2p-10);
    p = fma(p, t, 0x1.a9125e7157e5ap-11);
    p = fma(p, t, -0x1.33f7b208aaebdp-10);
    p = fma(p, t, 0x1.2485f780957e6p-9);
    p = fma(p, t, 0x1.5ccdfd41fab46p-9);
    p = fma(p, t, -0x1.0e0c0b6407dc7p-6);
    p = fma(p, t, 0x1.3c19ce34178f7p-4);
    p = fma(p, t, 0x1.7daf8e7b0d2d4p-2);
    return fma(p, t, 0x1.1fcdf0a1d6581p-1) * (a + 4);
}

#define ERFC_CENTER 4

// 2^-54
HELPER double erfc_series(double t) {
    double p = -0x1.1d665de8a1f8ep-26;
    p = fma(p, t, 0x1.01ee228bddda2p-30);
    p = fma(p, t, 0x1.b1ff631533211p-23);
    p = fma(p, t, -0x1.8df1247b25db5p-24);
    p = fma(p, t, -0x1.9f9d9a6872e97p-20);
    p = fma(p, t, 0x1.242d0727ab04fp-19);
    p = fma(p, t, 0x1.3620acd84cba8p-17);
    p = fma(p, t, -0x1.0a0448a2e7dccp-15);
    p = fma(p, t, -0x1.1eb7cb8060f71p-16);
    p = fma(p, t, 0x1.4dce790b8102ep-12);
    p = fma(p, t, -0x1.77d6929312388p-11);
    p = fma(p, t, -0x1.a2bef6582f9a2p-11);
    p = fma(p, t, 0x1.63f260e9f37ecp-7);
    p = fma(p, t, -0x1.625ed08c274ccp-5);
    p = fma(p, t, 0x1.e1a9564136db1p-4);
    p = fma(p, t, -0x1.00428c900465bp-2);
    p = fma(p, t, 0x1.c0398cb6f784dp-2);
    p = fma(p, t, -0x1.47938f4c72a62p-1);
    p = fma(p, t, 0x1.8d4ecb405c51p-1);
    p = fma(p, t, -0x1.7d8f1c4524751p-1);
    return fma(p, t, 0x1.dd2c8b74febf8p-2);
}

#include "math/error_function.h"

double libclc_acos(double) __asm__("libclc._Z4acosd");
double libclc_asin(double) __asm__("libclc._Z4asind");
double libclc_atan(double) __asm__("libclc._Z4atand");
double libclc_lgamma(double) __asm__("libclc._Z6lgammad");

ELEMENTWISE double acos(double x) { return libclc_acos(x); }
ELEMENTWISE double lgamma(double x) { return libclc_lgamma(x); }

// libclc loses the sign of a zero.
ELEMENTWISE double asin(double x) { return copysign(libclc_asin(fabs(x)), x); }
ELEMENTWISE double atan(double x) { return copysign(libclc_atan(fabs(x)), x); }

// A table-free atan2 on top of atan, in a unit of which `half_turn` make pi.
HELPER double angle_of(double y, double x, double half_turn) {
    double a = fabs(y), b = fabs(x);
    double angle = atan(a == b ? a != 0 : a / b) / (PI / half_turn);
    return copysign(bits_of(x) < 0 ? half_turn - angle : angle, y);
}

ELEMENTWISE double atan2(double y, double x) { return angle_of(y, x, PI); }
ELEMENTWISE double atan2pi(double y, double x) { return angle_of(y, x, 1); }
ELEMENTWISE double acospi(double x) { return acos(x) / PI; }
ELEMENTWISE double asinpi(double x) { return asin(x) / PI; }
ELEMENTWISE double atanpi(double x) { return atan(x) / PI; }

// ln(gamma(x) / sqrt(2 pi)) by Stirling's series, for x from 12 on.
HELPER Wide stirling(Wide x) {
    double inverse = 1 / x.high, z = inverse * inverse;
    double p = 1.0 / 156;
    p = fma(p, z, -691.0 / 360360);
    p = fma(p, z, 1.0 / 1188);
    p = fma(p, z, -1.0 / 1680);
    p = fma(p, z, 1.0 / 1260);
    p = fma(p, z, -1.0 / 360);
    p = fma(p, z, 1.0 / 12);
    Wide logarithm = wide_log(x.high);
    Wide product = exact_product(x.high - 0.5, logarithm.high);
    Wide total = ordered_sum(product.high, -x.high);
    double low = fma(x.high - 0.5, logarithm.low, product.low + total.low);
    return ordered_sum(total.high, fma(p, inverse, fma(x.low, logarithm.high - inverse / 2, low)));
}

ELEMENTWISE double tgamma(double x) {
    const double root_two_pi = 0x1.40d931ff62706p+1;
    if (x <= -12) {
        // The reflection formula. The square root keeps gamma(-x) in range.
        Wide logarithm = stirling(exactly(at_most(-x, 200)));
        double root = wide_exp((Wide){-logarithm.high / 2, -logarithm.low / 2});
        double sine = sinpi(x);
        return sine == 0 ? NAN : root_two_pi / 2 / (at_most(-x, 200) * sine) * root * root;
    }
    // gamma(x) is gamma(x + n) / (x (x + 1) ... (x + n - 1)).
    Wide shifted = exactly(at_most(x, 200)), divisor = exactly(1);
    for (int n = 1; shifted.high < 12; n++) {
        Wide product = exact_product(divisor.high, shifted.high);
        product.low = fma(divisor.low, shifted.high, fma(divisor.high, shifted.low, product.low));
        divisor = product;
        shifted = exact_sum(x, n);
    }
    double gamma = wide_exp(stirling(shifted)) * root_two_pi;
    gamma /= x == 0 ? x : divisor.high + divisor.low;
    // Factorials come out exact as far as the error allows.
    return trunc(x) != x || x == 0 ? gamma : x < 0 ? NAN : rint(gamma);
}
