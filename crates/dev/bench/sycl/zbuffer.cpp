// Draws a cloud of points as squares of four pixels, and keeps the nearest depth at each pixel.
#include "harness.hpp"

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const size_t n = harness.items;
    constexpr int side = 512, pixels = side * side, far = 1 << 20;
    const auto xs = harness.random(n, 0, side - 2), ys = harness.random(n, 0, side - 2);
    const auto zs = harness.random(n, 0, 1);

    std::vector<float> answer(pixels, far);
    for (size_t i = 0; i < n; i++)
        for (int offset : {0, 1, side, side + 1}) {
            float &depth = answer[int(ys[i]) * side + int(xs[i]) + offset];
            depth = std::min(depth, std::floor(zs[i] * far));
        }

    sycl::queue queue;
    const float *x = upload(queue, xs), *y = upload(queue, ys), *z = upload(queue, zs);
    int *depths = sycl::malloc_device<int>(pixels, queue);
    auto launch = [&] {
        auto cleared = queue.fill(depths, far, pixels);
        queue.parallel_for(sycl::range<1>(n), cleared, [=](sycl::id<1> i) {
            int column = x[i], row = y[i], depth = z[i] * far;
            for (int dy = 0; dy < 2; dy++)
                for (int dx = 0; dx < 2; dx++) {
                    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>
                        pixel(depths[(row + dy) * side + column + dx]);
                    pixel.fetch_min(depth);
                }
        });
        queue.wait();
    };
    auto read = [&] { return download(queue, depths, pixels); };
    return harness.run([&] { queue.fill(depths, -1, pixels).wait(); }, launch, read, answer, 0);
}
