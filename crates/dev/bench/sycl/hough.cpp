// The Hough transform: each point of an image votes for the lines through it.
#include "harness.hpp"

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const size_t n = harness.items;
    constexpr int slopes = 32, side = 512, intercepts = 2 * side, bins = slopes * intercepts;
    const auto xs = harness.random(n, 0, side - 1), ys = harness.random(n, 0, side - 1);

    std::vector<float> answer(bins);
    for (size_t i = 0; i < n; i++)
        for (int slope = 0; slope < slopes; slope++)
            answer[slope * intercepts + int(ys[i]) + int(xs[i]) * slope / slopes]++;

    sycl::queue queue;
    const float *x = upload(queue, xs), *y = upload(queue, ys);
    int *votes = sycl::malloc_device<int>(bins, queue);
    auto launch = [&] {
        queue.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) {
            int column = x[i], row = y[i];
            for (int slope = 0; slope < slopes; slope++) {
                sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> bin(
                    votes[slope * intercepts + row + column * slope / slopes]);
                bin++;
            }
        });
        queue.wait();
    };
    auto read = [&] { return download(queue, votes, bins); };
    return harness.run([&] { queue.fill(votes, 0, bins).wait(); }, launch, read, answer, 0);
}
