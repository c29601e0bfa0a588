// What the SYCL library adds to kernels: math, small floats, reductions, hierarchical parallelism,
// variables of the device and assertions.
#include "expect.hpp"

#include <array>
#include <cassert>
#include <cmath>
#include <complex>

namespace {

constexpr int count = 77;

sycl::ext::oneapi::experimental::device_global<int[2]> tallies;

// Gives the same on the host and on a device, within far less than one part in ten thousand.
double mixed_math(int i) {
    double x = 0.25 + i / 16.0;
    int exponent = 0;
    double fraction = std::frexp(x, &exponent);
    std::complex<float> turned = std::exp(std::complex<float>(0, float(x))) / float(x);
    return std::erf(x) + std::pow(x, 2.5) + std::atan2(float(x), 3.0f) + fraction + exponent +
           std::abs(turned) + 4;
}

void compute(sycl::queue &queue, Checks &checks, double *out) {
    queue.parallel_for(count, [=](sycl::id<1> i) { out[i] = mixed_math(i); }).wait();
    for (int i = 0; i < count; i++)
        out[i] = std::round(1e4 * out[i] / mixed_math(i));
    checks.expect("math", out, count, [](int) { return 1e4; });

    // DPC++ links its bfloat16 conversions at run time, as a second module.
    queue.parallel_for(count, [=](sycl::id<1> id) {
        int i = id;
        out[i] = float(sycl::half(2048 + 2 * i + 0.75f)) +
                 float(sycl::ext::oneapi::bfloat16(256 + 2 * i + 1.25f));
    });
    queue.wait();
    checks.expect("small floats", out, count, [](int i) { return 2048 + 258 + 4 * i; });
}

void index_captured_arrays(sycl::queue &queue, Checks &checks, double *out) {
    std::array<short, 3> ones{1, 2, 3};
    std::array<double, 5> tens{10, 20, 30, 40, 50};
    queue.parallel_for(count, [=](sycl::id<1> i) { out[i] = ones[i % 3] + tens[i % 5]; }).wait();
    checks.expect("captured arrays", out, count, [&](int i) { return ones[i % 3] + tens[i % 5]; });
}

void reduce(sycl::queue &queue, Checks &checks, double *out) {
    out[0] = out[1] = 0;
    queue.parallel_for(sycl::range(1000), sycl::reduction(out, sycl::plus<>()),
                       sycl::reduction(out + 1, sycl::maximum<>()),
                       [](sycl::id<1> i, auto &sum, auto &peak) {
                           sum += double(i[0]);
                           peak.combine(i[0] % 700);
                       });
    queue.wait();
    checks.expect("reductions", out, 2, [](int i) { return i ? 699 : 499500; });
}

void rotate_hierarchically(sycl::queue &queue, Checks &checks, double *out) {
    constexpr int size = 11;
    queue.submit([&](sycl::handler &handler) {
        sycl::range groups(count / size), items(size);
        handler.parallel_for_work_group(groups, items, [=](sycl::group<1> group) {
            int ring[size];
            group.parallel_for_work_item(
                [&](sycl::h_item<1> item) { ring[item.get_local_id(0)] = item.get_global_id(0); });
            group.parallel_for_work_item([&](sycl::h_item<1> item) {
                out[item.get_global_id(0)] = ring[(item.get_local_id(0) + 1) % size];
            });
        });
    });
    queue.wait();
    checks.expect("hierarchy", out, count, [](int i) { return i - i % size + (i + 1) % size; });
}

void keep_a_variable(sycl::queue &queue, Checks &checks) {
    int values[] = {5, 6};
    queue.copy(values, tallies).wait();
    for (int round = 0; round < 2; round++)
        queue.parallel_for(2, [](sycl::id<1> i) { tallies[i] *= 10; }).wait();
    queue.copy(tallies, values).wait();
    checks.expect("device variable", values, 2, [](int i) { return 500 + 100 * i; });
}

} // namespace

int main(int argc, char **) {
    sycl::queue queue;
    Checks checks;
    double *out = sycl::malloc_shared<double>(count, queue);
    compute(queue, checks, out);
    index_captured_arrays(queue, checks, out);
    reduce(queue, checks, out);
    rotate_hierarchically(queue, checks, out);
    keep_a_variable(queue, checks);
    sycl::free(out, queue);
    // Given an argument, the program ends here.
    queue.parallel_for(count, [=](sycl::id<1> i) { assert(argc < 2 || i != 5); }).wait();
    return checks.exit_status();
}
