// ESIMD's vectors, views and functions, on operands that the compiler cannot see.

#include <sycl/ext/intel/esimd.hpp>

#include "both_sides.hpp"

using namespace sycl::ext::intel::esimd;
namespace es = sycl::ext::intel::esimd;
namespace experimental = sycl::ext::intel::experimental::esimd;
using sycl::half;
using sycl::ext::oneapi::bfloat16;

static_assert(std::is_same_v<decltype(simd<char, 4>() + simd<char, 4>()), simd<int, 4>>);
static_assert(std::is_same_v<decltype(simd<float, 4>() * 2.0), simd<double, 4>>);
static_assert(std::is_same_v<decltype(simd<half, 4>() + 1), simd<half, 4>>);
static_assert(std::is_same_v<decltype(simd_mask<4>() & simd_mask<4>()), simd_mask<4>>);

template <class Vector, class... T> bool holds(const Vector &vector, T... expected) {
    static_assert(Vector::length == sizeof...(T));
    int index = 0;
    return ((vector[index++] == typename Vector::element_type(expected)) && ...);
}
#define SAME(...) CHECK(holds(__VA_ARGS__))
#define NEAR(vector, expected) CHECK((es::abs((vector) - expected) < 1e-3f).all())

void operators(Checks &at) {
    simd<int, 5> v(at(1), 2), zero = 0;
    SAME(v, 1, 3, 5, 7, 9);
    SAME(10 - v * 2 + (v >> 1), 8, 5, 2, -1, -4);
    SAME(v / 2 ^ v % 4, 1, 2, 3, 0, 5);
    SAME(-v | ~v << 8, -1, -3, -5, -7, -9);
    SAME(v * 0.5f, 0.5, 1.5, 2.5, 3.5, 4.5);
    SAME((v > 3 && v != 7) || !(v - 1), 1, 0, 1, 0, 1);
    CHECK((v == 9).any() && !(v == 9).all() && !zero.any());
    SAME(v++, 1, 3, 5, 7, 9);
    SAME((--v) *= v[1], 3, 9, 15, 21, 27);
    v.merge(0, v > 10);
    SAME(v, 3, 9, 0, 0, 0);
    v.merge(1, 2, simd_mask<5>({0, 256, 0, 1, 0}));
    SAME(v, 2, 1, 2, 1, 2);
    simd<unsigned char, 3> bytes(250 + at(1), 2);
    SAME(bytes + bytes, 502, 506, 510);
    SAME(bytes += 2, 253, 255, 1);
    SAME(simd<half, 2>(at(1), 0.5) * 3, 3, 4.5);
    SAME(simd<bfloat16, 2>(simd<float, 2>(256 + at(1), 2)) + 0.f, 256, 260);
    CHECK(int(simd<int, 1>(at(1)) + 1) == 2);
}

// The compiler knows the offsets if it knows `one`.
void views(Checks &at, int one) {
    simd<short, 12> v(0, at(1));
    SAME(v.select<3, 4>(one), 1, 5, 9);
    SAME(v.select<6, 2>(one).select<2, 3>(one), 3, 9);
    v.select<6, 2>().select<2, 2>(one) = v.select<2, 1>(10) * 2;
    v[one] = v[11];
    SAME(v, 0, 11, 20, 3, 4, 5, 22, 7, 8, 9, 10, 11);
    auto matrix = v.bit_cast_view<short, 3, 4>();
    SAME(matrix.row(one), 4, 5, 22, 7);
    SAME(matrix.column(one + 2), 3, 7, 11);
    matrix.select<2, 2, 2, 2>(0, one).row(one) += 100;
    matrix.select<2, 1, 2, 1>(one, 0) = -1;
    SAME(v, 0, 11, 20, 3, -1, -1, 22, 7, -1, -1, 10, 111);
    SAME(v.select<2, 1>(one).replicate<2>(), 11, 20, 11, 20);
    SAME(v.replicate_vs_w_hs<2, 1, 2, 5>(one), 11, 22, 20, 7);
    SAME(matrix.replicate_w<2, 2>(one, 2), 22, 7, 22, 7);
    v.select<2, 6>(one).bit_cast_view<int>() = 0x00050006;
    SAME(v.iselect(simd<std::uint16_t, 2>(one, 6)), 6, 5);
    simd_mask<4> mask = 0;
    mask.select<2, 2>(one) = v.select<2, 1>() > 0;
    SAME(mask, 0, 0, 0, 1);
}

void math(Checks &at) {
    const simd<float, 3> x(-1.5f * at(1), 2);
    SAME(es::floor(x), -2, 0, 2);
    SAME(rnde<int>(x), -2, 0, 2);
    SAME(es::clamp(x, 0, 2), 0, 0.5, 2);
    SAME(saturate<float>(x), 0, 0.5, 1);
    SAME(saturate<std::uint8_t>(x * 200), 0, 100, 255);
    SAME(saturate<int>(x * 1e10f), INT_MIN, INT_MAX, INT_MAX);
    SAME(saturate<std::int8_t>(simd<int, 3>(-200 * at(1), 200)), -128, 0, 127);
    SAME(saturate<int>(simd<unsigned, 2>(at(1), -2)), 1, INT_MAX);
    CHECK(reduce<float>(x, std::plus<>()) == 1.5f && hmin<float>(x) == -1.5f);
    CHECK(reduce<int>(simd<char, 7>(at(1), 1), std::multiplies<>()) == 5040);
    CHECK(hmax<int>(simd<int, 37>(at(1), 1)) == 37 && es::max(at(1), 4) == 4);
    const simd<float, 21> many = 4.f * at(1);
    NEAR(es::log2(es::exp2(many)) + es::log(es::exp(many)), 8);
    NEAR(es::pow(many, 1.5f) + inv(many) + es::rsqrt(many), 8.75);
    NEAR(es::sin(many) * sycl::sin(many) + es::cos(many) * sycl::cos(many), 1);
    NEAR(es::sqrt(simd<half, 4>(4 * at(1))), 2);
    NEAR(experimental::frc(x), 0.5);
}

void bits(Checks &at) {
    const simd<unsigned, 3> x = simd<unsigned, 3>({0, 12, 0x80000001}) * at(1);
    CHECK(pack_mask(x != 0) == 6 && pack_mask(unpack_mask<32>(0x80000005u * at(1))) == 0x80000005);
    SAME(cbit(x), 0, 2, 2);
    SAME(fbl(x), -1, 2, 0);
    SAME(fbh(x), -1, 28, 0);
    SAME(fbh(-simd<int, 2>(at(1), 12)), -1, 28);
    SAME(experimental::lzd<unsigned>(x), 32, 28, 0);
    SAME(rol<unsigned>(x, 4), 0, 192, 0x18);
    SAME(asr<int>(x, 2), 0, 3, 0xe0000000);
    SAME(shl<std::uint8_t>(x, 4, saturation_on), 0, 192, 255);
    const auto bytes = simd<std::uint8_t, 2>(simd<int, 2>(200 * at(1), 1));
    const auto shorts = simd<std::int16_t, 2>(simd<int, 2>(-2 * at(1), 4));
    SAME(asr<int>(bytes, 1), 100, 100);
    SAME(shr<int>(bytes, 1), 100, 100);
    SAME(lsr<int>(shorts, 1), 0x7fffffff, 1);
    SAME(shr<int>(shorts, 1), -1, 1);
    SAME(lsr<std::int16_t>(shorts, 4), -1, 0);
    SAME(lsr<std::int16_t>(shorts, 4, saturation_on), 32767, 0);
    CHECK(lsr<std::int64_t>(std::int8_t(at(-1)), 0) == 0xffffffff);
    SAME(shl<int>(simd<std::int64_t, 3>(at(-4), 4), 62, saturation_on), INT_MIN, 0, INT_MAX);
    CHECK(reduce<int>(simd<float, 4>(at(0.75f)), std::plus<>()) == 3);
    SAME(bfn<bfn_t::x & ~bfn_t::y | bfn_t::z>(x, x >> 1, simd<unsigned, 3>(2)), 2, 10, 0x80000003);
    simd<unsigned, 3> carry;
    SAME(addc(carry, x, x), 0, 24, 2);
    SAME(carry, 0, 0, 1);
    SAME(dp4a<int>(x >> 31, simd<int, 3>(-1), x), 0, -12, -128);
}

void all_views(Checks &at) {
    views(at, 1);
    views(at, at(1));
}

int main() {
    sycl::queue q;
    return !q.get_device().has(sycl::aspect::ext_intel_esimd) + failures_of<operators, true>(q) +
           failures_of<all_views, true>(q) + failures_of<math, true>(q) +
           failures_of<bits, true>(q);
}
