// Sampled and unsampled images, in kernels and on the host, and those of SYCL 1.2.1.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK LOCKSTEP_SIMULATED_GPUS

#include "each_item.hpp"
#include "expect.hpp"

using namespace sycl;

namespace {

bool near(float4 a, float4 b) { return all(sycl::fabs(a - b) < float4(1e-3f)); }

// Rows of five pixels, of which the last is padding.
void copy_with_pitch(queue &q) {
    std::vector<std::uint8_t> from(5 * 3 * 4);
    std::iota(from.begin(), from.end(), 0);
    std::vector<std::uint32_t> to(4 * 3 * 4);
    {
        unsampled_image<2> source(from.data(), image_format::r8g8b8a8_uint, {4, 3}, range<1>(20));
        unsampled_image<2> target(to.data(), image_format::r32b32g32a32_uint, {4, 3});
        expect(source.get_pitch()[0] == 20 && source.byte_size() == 60 && source.size() == 12);
        q.submit([&](handler &h) {
            const auto in = source.get_access<uint4, access_mode::read>(h);
            const auto out = target.get_access<uint4, access_mode::write>(h, no_init);
            expect(out.has_property<property::no_init>());
            h.parallel_for(range<2>(3, 4), [=](id<2> i) {
                out.write(int2(i[1], i[0]), in.read(int2(i[1], i[0])) * 1000);
            });
        });
        expect(target.get_host_access<uint4>().read(int2(1, 2))[3] == 47000);
    }
    for (unsigned i = 0; i < to.size(); i++)
        expect(to[i] == (i / 16 * 20 + i % 16) * 1000);
}

void formats_convert(queue &q) {
    std::uint8_t pixels[2][2][2][4] = {}, elsewhere[32] = {};
    {
        unsampled_image<3> volume(pixels, image_format::b8g8r8a8_unorm, {2, 2, 2});
        volume.set_final_data(elsewhere);
        q.submit([&](handler &h) {
            const auto out = volume.get_access<half4, access_mode::write>(h);
            h.single_task([=] { out.write(int4(1, 0, 1, 0), half4(2, 0.2f, -1, 1)); });
        });
        q.submit([&](handler &h) {
            const auto both =
                volume.get_access<float4, access_mode::read_write, image_target::host_task>(h);
            h.host_task(
                [=] { both.write(int4(0), both.read(int4(1, 0, 1, 0)).swizzle<3, 2, 1, 0>()); });
        });
    }
    const std::uint8_t first[] = {51, 0, 255, 255}, second[] = {0, 51, 255, 255};
    expect(std::memcmp(elsewhere, first, 4) == 0 && std::memcmp(elsewhere + 20, second, 4) == 0);
    expect(pixels[1][0][1][2] == 0);
}

void samplers_filter_and_wrap(queue &q, const Verdict &check) {
    const float4 ramp[] = {float4(0), float4(1), float4(2), float4(7)};
    const auto sampled = [&](addressing_mode how, filtering_mode filter, float at, float wanted) {
        sampled_image<1> line(ramp, image_format::r32g32b32a32_sfloat,
                              {how, coordinate_normalization_mode::normalized, filter}, 4);
        q.submit([&](handler &h) {
            const auto in = line.get_access<float4>(h);
            h.single_task([=] { check(near(in.read(at), float4(wanted))); });
        });
        expect(near(line.get_host_access<float4>().read(at), float4(wanted)));
    };
    sampled(addressing_mode::clamp_to_edge, filtering_mode::linear, 0.75f, 4.5f);
    sampled(addressing_mode::clamp_to_edge, filtering_mode::nearest, 9, 7);
    sampled(addressing_mode::clamp, filtering_mode::nearest, 9, 0);
    sampled(addressing_mode::repeat, filtering_mode::linear, 1, 3.5f);
    sampled(addressing_mode::mirrored_repeat, filtering_mode::nearest, 1.3f, 2);
}

void older_images(queue &q, const Verdict &check) {
    const float grey[] = {1, 2, 3, 4};
    image<2> plane(grey, image_channel_order::r, image_channel_type::fp32, {2, 2});
    const sampler smooth(coordinate_normalization_mode::unnormalized,
                         addressing_mode::clamp_to_edge, filtering_mode::linear);
    q.submit([&](handler &h) {
        const auto in = plane.get_access<float4, access_mode::read>(h);
        h.single_task([=] {
            check(near(in.read(float2(1, 1), smooth), float4(2.5f, 0, 0, 1)));
            check(in.read(int2(0, 1))[0] == 3 && in.get_range() == range<2>(2, 2));
        });
    });
}

} // namespace

int main() {
    queue q(cpu_selector_v);
    const Verdict check(q);
    copy_with_pitch(q);
    formats_convert(q);
    samplers_filter_and_wrap(q, check);
    older_images(q, check);
    const std::size_t widest = q.get_device().get_info<info::device::image2d_max_width>();
    expect_error(errc::invalid,
                 [&] { unsampled_image<2>(image_format::r8g8b8a8_sint, {widest + 1, 1}); });
    expect_error(errc::invalid,
                 [] { unsampled_image<2>(image_format::r8g8b8a8_sint, {4, 4}, range<1>(8)); });
    return check.exit_status(q);
}
