// half, bfloat16, vec, swizzles and marray.

#define SYCL_SIMPLE_SWIZZLES
#include "both_sides.hpp"

using namespace sycl;
using ext::oneapi::bfloat16;

static_assert(sizeof(half) == 2 && sizeof(bfloat16) == 2 && std::is_trivial_v<half>);
static_assert(sizeof(float3) == 16 && alignof(float3) == 16 && alignof(double16) == 64);
static_assert(sizeof(half2) == 4 && sizeof(mfloat3) == 12 && alignof(mfloat3) == 4);
static_assert(sizeof(marray<int2, 3>) == 24 && std::is_trivially_copyable_v<int4>);
static_assert(!std::is_convertible_v<int, int4> && std::is_convertible_v<int, vec<int, 1>>);
static_assert(!std::is_convertible_v<int4, int> && std::is_convertible_v<vec<int, 1>, long>);
static_assert(!std::is_constructible_v<int4, int2, int> && !std::is_constructible_v<int4, float4>);
static_assert(!std::is_assignable_v<decltype(int4().xx()), int2>);
static_assert(!std::is_invocable_v<std::modulus<>, float4, float4>);
static_assert(!std::is_invocable_v<std::plus<>, int4, int2>);
static_assert(int4(int2(1, 2), 3, 4).y() == 2 && mint3(7)[2] == 7);

using half_limits = std::numeric_limits<half>;
static_assert(half_limits::max() == 65504 && half_limits::min() == 0x1p-14f);
static_assert(half_limits::epsilon() == 0x1p-10f && half_limits::denorm_min() == 0x1p-24f);
static_assert(half_limits::digits10 == 3 && half_limits::max_digits10 == 5);
static_assert(half_limits::min_exponent == -13 && half_limits::max_exponent == 16);
static_assert(half_limits::min_exponent10 == -4 && half_limits::max_exponent10 == 4);
static_assert(std::numeric_limits<bfloat16>::max() == 0x1.fep127f);

void narrow_floats(Checks &at) {
    half h = at(1.5f);
    CHECK(same(h * h + 1, half(3.25f)) && same(h * 2.f, 3.f) && same(2.0 / half(4), 0.5));
    CHECK(h++ == 1.5f && (h *= 2) == 5 && -h < h);
    CHECK(half(at(2049)) == 2048 && half(at(1e6f)) == half_limits::infinity());
    // Through float, this would be a tie and round down.
    CHECK(half(at(1 + 0x1p-11 + 0x1p-40)) == 1 + 0x1p-10f);
    CHECK(bfloat16(at(257.f)) == 256 && bfloat16(at(259.f)) == 260);
    CHECK(same(bfloat16(at(3)) * 2.f, bfloat16(6)) && half(bfloat16(h)) == 5);
    bfloat16 low_payload = bit_cast<float>(at(0x7f800001));
    CHECK(ext::oneapi::experimental::isnan(low_payload));
}

void vectors(Checks &at) {
    int4 v = at(int4(1, 2, 3, 4));
    CHECK(same(v * 2 - v % 2, int4(1, 4, 5, 8)) && same(1 << v, int4(2, 4, 8, 16)));
    CHECK(same(v > 2, int4(0, 0, -1, -1)) && same(!double2(v.x(), 0), long2(0, -1)));
    CHECK(same(uchar2(200, v.x()) + 100, uchar2(44, 101)) && same(-v, ~v + 1));
    CHECK(same(v++, int4(1, 2, 3, 4)) && same(v *= v.x(), int4(4, 6, 8, 10)));
    CHECK(same(float2(1, -2).as<uint2>(), uint2(0x3f800000, 0xc0000000)));
    CHECK(same(vec(1.f, 2.f), float2(1, 2)) && same(v = 7, int4(7)));

    vec<int, 1> one = at(5);
    CHECK(one + 1 == 6 && int(one) == 5 && static_cast<half>(vec<float, 1>(2)) == 2);

    CHECK(vec<float, 1>{at(3)}[0] == 3 && same(v += {1, 2, 3, 4}, int4(8, 9, 10, 11)));

    int memory[] = {0, 1, 2, 3, 4, 5, 6};
    int3 three;
    three.load(at(1), memory);
    three.zyx().store(0, memory);
    CHECK(same(three, int3(3, 4, 5)) && memory[0] == 5 && memory[2] == 3 && memory[3] == 3);

    struct Point : float2 {
        using float2::float2;
    } point(1, 2);
    point += point;
    CHECK(same(point * 2, float2(4, 8)));
}

void swizzles(Checks &at) {
    int4 v = at(int4(1, 2, 3, 4));
    v.xy() = v.yx();
    CHECK(same(v, int4(2, 1, 3, 4)));
    v.wzyx() += v;
    CHECK(same(v, int4(6, 4, 4, 6)));
    v.odd() = 0;
    ++v.bgr().lo();
    CHECK(same(v, int4(6, 1, 5, 0)) && same(v.hi() + v.lo(), int2(11, 1)));
    CHECK(same(int8(v.xx(), 9, v, v.swizzle<elem::z>()), int8(6, 6, 9, 6, 1, 5, 0, 5)));
    CHECK(v.wzyx()[at(1)] == 5 && same(v * v.swizzle<2>(), v * 5));
    v.lo() = v.lo();
    v.swizzle<3>() = 8;
    CHECK(same(int16(v, v, v, v).hi().odd().convert<float>(), float4(1, 8, 1, 8)));
}

template <class To, class From> bool rounds(From x, To even, To to_zero, To up, To down) {
    vec<From, 1> v = x;
    return v.template convert<To, rounding_mode::rte>()[0] == even &&
           v.template convert<To, rounding_mode::rtz>()[0] == to_zero &&
           v.template convert<To, rounding_mode::rtp>()[0] == up &&
           v.template convert<To, rounding_mode::rtn>()[0] == down;
}

void conversions(Checks &at) {
    CHECK(rounds<int>(at(2.5f), 2, 2, 3, 2) && rounds<long>(at(half(-1.5f)), -2, -1, -1, -2));
    CHECK(same(at(float2(1.9f, -1.9f)).convert<int>(), int2(2, -2)));
    CHECK(rounds<float>(at(INT_MAX), 0x1p31f, 0x1p31f - 128, 0x1p31f, 0x1p31f - 128));
    CHECK(rounds<float>(at(INT_MIN), -0x1p31f, -0x1p31f, -0x1p31f, -0x1p31f));
    CHECK(rounds<double>(at(ULONG_MAX), 0x1p64, 0x1p64 - 2048, 0x1p64, 0x1p64 - 2048));
    CHECK(rounds<float>(at(-1e-60), 0, 0, 0, -0x1p-149f));
    CHECK(rounds<float>(at(1e60), INFINITY, FLT_MAX, INFINITY, FLT_MAX));
    CHECK(rounds<half>(at(-70000), -INFINITY, -65504, -65504, -INFINITY));
    CHECK(rounds<half>(at(INFINITY), INFINITY, INFINITY, INFINITY, INFINITY));
    CHECK(rounds<bfloat16>(at(259.f), 260, 258, 260, 258));
}

void arrays(Checks &at) {
    marray<int, 5> m(at(mint2(1, 2)), 3, mint2(4, 5));
    CHECK(same(m * m - 1, marray(0, 3, 8, 15, 24)));
    CHECK(same(m > 3 || m == 1, marray(true, false, false, true, true)));
    CHECK(std::accumulate(m.begin(), m.end(), 0) == 15 && (m <<= 1)[4] == 10);
    marray<float, 40> many(at(2.f));
    CHECK((--many + many)[39] == 2);
}

int main() {
    queue q;
    std::stringstream text("2.5");
    half read;
    text >> read;
    bool is_host_right = read == 2.5f && std::hash<half>()(-0.f) == std::hash<half>()(0.f);
    return !is_host_right + failures_of<narrow_floats>(q) + failures_of<vectors>(q) +
           failures_of<swizzles>(q) + failures_of<conversions>(q) + failures_of<arrays>(q);
}
