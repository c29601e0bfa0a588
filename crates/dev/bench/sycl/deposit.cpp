// The deposit step of a particle-in-cell code: each particle shares its charge among the four
// nearest nodes of a grid.
#include "harness.hpp"

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const size_t n = harness.items;
    const int side = 256, nodes = side * side;
    const auto xs = harness.random(n, 0, side - 1.01f), ys = harness.random(n, 0, side - 1.01f);
    const auto charges = harness.random(n, -1, 1);

    std::vector<float> answer(nodes);
    for (size_t i = 0; i < n; i++)
        for (int y : {int(ys[i]), int(ys[i]) + 1})
            for (int x : {int(xs[i]), int(xs[i]) + 1})
                answer[y * side + x] +=
                    charges[i] * (1 - std::fabs(xs[i] - x)) * (1 - std::fabs(ys[i] - y));

    sycl::queue queue;
    const float *x = upload(queue, xs), *y = upload(queue, ys), *charge = upload(queue, charges);
    float *grid = sycl::malloc_device<float>(nodes, queue);
    auto launch = [&] {
        queue.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) {
            auto add = [=](int node, float amount) {
                sycl::atomic_ref<float, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                 sycl::access::address_space::global_space>
                    total(grid[node]);
                total.fetch_add(amount);
            };
            int column = int(x[i]), row = int(y[i]), node = row * side + column;
            float fx = x[i] - column, fy = y[i] - row, q = charge[i];
            add(node, q * (1 - fx) * (1 - fy));
            add(node + 1, q * fx * (1 - fy));
            add(node + side, q * (1 - fx) * fy);
            add(node + side + 1, q * fx * fy);
        });
        queue.wait();
    };
    return harness.run([&] { queue.fill(grid, 0.0f, nodes).wait(); }, launch,
                       [&] { return download(queue, grid, nodes); }, answer, 1e-4f);
}
