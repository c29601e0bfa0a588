// The functions that are the GPU's own, against those in double, for every float.
// needs: a real GPU

#include "../sycl/expect.hpp"

// The largest error, in the unit that `unit` gives for an exact result.
template <class Pair, class Unit> float worst(sycl::queue &queue, Pair pair, Unit unit) {
    float *found = sycl::malloc_shared<float>(1, queue);
    *found = 0;
    auto measure = [=](sycl::id<1> bits, auto &largest) {
        const auto [given, exact] = pair(sycl::bit_cast<float>(std::uint32_t(bits)));
        if (given == float(exact) || (sycl::isnan(given) && sycl::isnan(exact)))
            return;
        const double capped = sycl::clamp(double(given), -0x1p128, 0x1p128);
        const float error = sycl::fabs(capped - exact) / unit(exact);
        largest.combine(sycl::isnan(error) || sycl::isnan(given) ? INFINITY : error);
    };
    queue.parallel_for(1ull << 32, sycl::reduction(found, sycl::maximum<>()), measure).wait();
    std::printf("%g\n", *found);
    return *found;
}

int main() {
    sycl::queue gpu(sycl::gpu_selector_v);
    using Pair = std::pair<float, double>;
    auto ulp = [](double y) { return sycl::ldexp(1.0, sycl::max(sycl::ilogb(y), -126) - 23); };
    expect(worst(gpu, [](float x) { return Pair(sycl::exp(x), sycl::exp(1.0 * x)); }, ulp) <= 3);
    expect(worst(gpu, [](float x) { return Pair(sycl::exp2(x), sycl::exp2(1.0 * x)); }, ulp) <= 3);
    expect(worst(gpu, [](float x) { return Pair(sycl::tanh(x), sycl::tanh(1.0 * x)); }, ulp) <= 5);
    expect(worst(gpu, [](float x) { return Pair(sycl::cosh(x), sycl::cosh(1.0 * x)); }, ulp) <= 4);
    expect(worst(gpu, [](float x) { return Pair(sycl::erfc(x), sycl::erfc(1.0 * x)); }, ulp) <= 16);
    auto native = [](float any) {
        const float x = sycl::fmin(sycl::fmax(any, 0.25f), 3.0f);
        namespace n = sycl::native;
        return Pair(n::sin(x) + 2 * n::cos(x) + 3 * n::exp(-x) + 4 * n::log(x) + 5 * n::log2(x),
                    sycl::sin(1.0 * x) + 2 * sycl::cos(1.0 * x) + 3 * sycl::exp(-1.0 * x) +
                        4 * sycl::log(1.0 * x) + 5 * sycl::log2(1.0 * x));
    };
    expect(worst(gpu, native, [](double) { return 1e-5; }) <= 1);
}
