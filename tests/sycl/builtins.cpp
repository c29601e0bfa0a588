// The built-in functions, called unqualified beside those of the standard library.
// flags: -O1 -g

#include <math.h>

#include "both_sides.hpp"

using namespace sycl;
using namespace std;

template <class T> bool near(T x, double wanted) {
    return fabs(double(x) - wanted) <= 16 * double(numeric_limits<T>::epsilon()) * fabs(wanted);
}

// The scalar, the vector and the array overloads must all give `wanted`.
#define CHECK_MATH(wanted, name, ...)                                                              \
    CHECK([&](auto... x) {                                                                         \
        return near<T>(sycl::name(at(T(x))...), wanted) &&                                         \
               near<T>(name(vec<T, 2>(at(T(x)))...)[1], wanted) &&                                 \
               near<T>(name(marray<T, 1>(at(T(x)))...)[0], wanted);                                \
    }(__VA_ARGS__))

template <class T> void math(Checks &at) {
    CHECK_MATH(M_PI / 3, acos, 0.5);
    CHECK_MATH(1. / 3, acospi, 0.5);
    CHECK_MATH(1. / 6, asinpi, 0.5);
    CHECK_MATH(0.25, atanpi, 1);
    CHECK_MATH(0.75, atan2pi, 1, -1);
    CHECK_MATH(-3, cbrt, -27);
    CHECK_MATH(-M_SQRT1_2, cospi, 100.75);
    CHECK_MATH(-M_SQRT1_2, sinpi, 101.25);
    CHECK_MATH(0, sinpi, 1001);
    CHECK_MATH(-1, tanpi, 0.75);
    CHECK_MATH(M_E, exp, 1);
    CHECK_MATH(1000, exp10, 3);
    CHECK_MATH(2, fdim, 5, 3);
    CHECK_MATH(7, fma, 2, 3, 1);
    CHECK_MATH(7, mad, 2, 3, 1);
    CHECK_MATH(1, fmax, 1, NAN);
    CHECK_MATH(5, hypot, 3, 4);
    CHECK_MATH(-3, maxmag, -3, 2);
    CHECK_MATH(2, minmag, -3, 2);
    CHECK_MATH(8, powr, 4, 1.5);
    CHECK_MATH(2, rint, 2.5);
    CHECK_MATH(3, round, 2.5);
    CHECK_MATH(0.5, rsqrt, 4);
    CHECK_MATH(24, tgamma, 5);
    CHECK_MATH(0.25, native::recip, 4);
    CHECK_MATH(3, half_precision::log2, 8);
    CHECK_MATH(180 / M_PI, degrees, 1);
    CHECK_MATH(3, mix, 2, 6, 0.25);
    CHECK_MATH(0.15625, smoothstep, 0, 4, 1);
    CHECK_MATH(0, sign, NAN);

    using T2 = vec<T, 2>;
    T2 x = at(T2(-2.25, 8)), second;
    int2 count;
    CHECK(isnan(powr(x[0], x[1])) && near(rootn(-x[1], 3), -2) && near(pown(x, int2(1, 2))[1], 64));
    CHECK(same(ldexp(x, 2), x * 4) && same(ilogb(x), int2(1, 3)));
    CHECK(same(fract(x, &second), T2(0.75, 0)) && same(second, T2(-3, 8)));
    CHECK(same(modf(x, &second), T2(-0.25, 0)) && same(second, T2(-2, 8)));
    CHECK(same(frexp(x, &count), T2(-0.5625, 0.5)) && same(count, int2(2, 4)));
    CHECK(same(remquo(x * 25, T2(2), &count), T2(-0.25, 0)) && same(count, int2(-28, 100)));
    CHECK(near(lgamma_r(x, &count)[1], ::log(5040.)) && same(count, int2(-1, 1)));
    CHECK(near(sincos(x[1], &second[0]), ::sin(8.)) && near(second[0], ::cos(8.)));
    CHECK(sycl::nextafter(at(T(1)), T(2)) == 1 + numeric_limits<T>::epsilon());
    CHECK(sycl::nextafter(at(T(0)), T(-1)) == -numeric_limits<T>::denorm_min());
    CHECK(fract(-at(numeric_limits<T>::min()), &second[0]) < 1);
    CHECK(same(clamp(x, -1, 1), T2(-1, 1)) && same(step(T(0), x), T2(0, 1)));
    CHECK(same(min(x, -x), T2(-2.25, -8)) && same(fmax(x.template swizzle<1, 0>(), 0), T2(8, 0)));
}

void beside_the_standard_library(Checks &at) {
    int i = at(4);
    CHECK(same(sqrt(i), 2.0) && same(sqrt(float(i)), 2.f) && same(sqrt(half(i)), half(2)));
    CHECK(same(pow(2.0, i), 16.0) && same(sycl::pow(2.f, i), 16.f) && same(exp10(i - 4.f), 1.f));
    CHECK(same(min(i, 3), 3) && same(max(i * 1.f, 3.f), 4.f) && same(clamp(i, 0, 2), 2));
    CHECK(same(abs(-i), 4) && same(abs(-1.f * i), 4.f) && same(popcount(i + 3u) + 0u, 3u));
    CHECK(!isnan(i * 1.0) && isnan(nan(unsigned(i))) && isnan(nan(ulong2(i)))[1] == -1);
    int4 v(i, 1, 2, 9);
    CHECK(same(max(v.lo(), v.lo()), int2(4, 1)) && same(max(v.lo(), v.hi()), int2(4, 9)));
    CHECK(same(clamp(mint2(i, 0), mint2(1), mint2(3)), mint2(3, 1)));
}

template <class T> void integers(Checks &at) {
    const T top = at(numeric_limits<T>::max()), bottom = at(numeric_limits<T>::min());
    const T zero = at(T(0)), one = 1, two = 2;
    constexpr T bits = sizeof(T) * 8;
    CHECK(add_sat(top, one) == top && sub_sat(bottom, one) == bottom);
    CHECK(hadd(top, T(top - 1)) == top - 1 && rhadd(top, T(top - 1)) == top);
    CHECK(clz(zero) == bits && ctz(zero) == bits && clz(T(zero + 1)) == bits - 1);
    CHECK(sycl::popcount(T(~zero)) == bits &&
          rotate(rotate(T(zero + 3), T(bits * 2 - 1)), two) == 6);
    CHECK(abs_diff(one, top) == top - 1 && abs(vec<T, 2>(bottom + 1))[0] == (bottom ? top : one));
    CHECK(mul_hi(top, T(8)) == (bottom ? 3 : 7) && mad_hi(bottom, two, two) == (bottom ? 1 : 2));
    CHECK(mad_sat(top, two, zero) == top && mad_sat(bottom, two, one) == (bottom ? bottom : one));
    CHECK(mad_sat(top, one, one) == top &&
          mad_sat(T(top / 2 + 1), two, bottom) == (bottom ? zero : top));
}

void other_integers(Checks &at) {
    CHECK(same(upsample(at(int8_t(-1)), uint8_t(2)), int16_t(-254)));
    CHECK(same(upsample(at(uint2(1, 2)), uint2(3, 4)), ulong2(0x100000003, 0x200000004)));
    CHECK(mad24(at(-3), 4, 5) == -7 && mul24(at(3u), 4u) == 12);
    CHECK(ext::oneapi::dot_acc(at(0x000002ff), 0x000003ffu, 1) == 6 - 255 + 1);
}

void geometry(Checks &at) {
    float3 x = at(float3(1, 2, 2));
    CHECK(dot(x, x) == 9 && length(x) == 3 && distance(x, -x) == 6 && length(-x[1]) == 2);
    CHECK(same(cross(float4(x, 5), float4(0, 0, 1, 5)), float4(2, -1, 0, 0)));
    CHECK(near(length(x * 1e30f), 3e30) && near(length(x * 1e-30f), 3e-30));
    CHECK(near(normalize(x * 1e30f)[0], 1. / 3) && same(normalize(x * 0), float3(0)));
    CHECK(same(normalize(float2(x[0], -INFINITY)), float2(0, -1)));
    CHECK(near(fast_normalize(x)[1], 2. / 3) && fast_distance(x.lo(), float2(4, 6)) == 5);
    CHECK(length(at(mhalf2(3000, 4000))) == 5000);
}

void relations(Checks &at) {
    float4 x = at(float4(NAN, -INFINITY, 1e-40f, -0.f));
    CHECK(same(isnan(x), int4(-1, 0, 0, 0)) && same(isinf(x), int4(0, -1, 0, 0)));
    CHECK(same(isfinite(x), int4(0, 0, -1, -1)) && !sycl::any(isnormal(x)));
    CHECK(same(signbit(x.hi()), int2(0, -1)) && same(isordered(x, x), ~isunordered(x, x)));
    CHECK(same(isless(at(mdouble2(1, 2)), mdouble2(2)), mbool2(true, false)));
    CHECK(!isnormal(at(half(1e-6f))) && !sycl::islessgreater(x[0], x[1]));
    CHECK(!sycl::any(at(int2(1, 2))) && sycl::all(at(short(-1))) && sycl::all(mbool2(true)));
    CHECK(same(select(int2(1), int2(2), at(uint2(1, ~0u))), int2(1, 2)));
    CHECK(select(1.f, 2.f, at(true)) == 2 && bitselect(1.f, -2.f, x[3]) == -1);
}

int main() {
    sycl::queue q;
    return failures_of<math<half>>(q) + failures_of<math<float>>(q) + failures_of<math<double>>(q) +
           failures_of<beside_the_standard_library>(q) + failures_of<integers<signed char>>(q) +
           failures_of<integers<unsigned short>>(q) + failures_of<integers<int>>(q) +
           failures_of<integers<long long>>(q) + failures_of<integers<unsigned long>>(q) +
           failures_of<other_integers>(q) + failures_of<geometry>(q) + failures_of<relations>(q);
}
