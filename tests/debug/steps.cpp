// Runs a kernel to step through, or with an argument, one that crashes in an inlined function.

#include <cstdio>
#include <sycl/sycl.hpp>

struct Point {
    float x, y;
};

static float norm(Point point) {
    const float sum = point.x * point.x + point.y * point.y;
    return sum; // norm
}

static void clear(float *const *rows, std::size_t row) {
    float *cells = rows[row];
    cells[3] = 0; // crash
}

int main(int count, char **) {
    sycl::queue queue(sycl::cpu_selector_v);
    float *out = sycl::malloc_shared<float>(64, queue);
    if (count > 1) {
        float **rows = sycl::malloc_shared<float *>(64, queue);
        std::fill_n(rows, 64, nullptr);
        queue.parallel_for(64, [=](std::size_t i) { clear(rows, i); }).wait(); // caller
    }
    const int scale = 2 + count;
    queue.submit([&](sycl::handler &commands) {
        sycl::local_accessor<float> tile(32, commands);
        commands.parallel_for(sycl::nd_range<2>({2, 32}, {1, 32}), [=](sycl::nd_item<2> item) {
            const int me = item.get_local_id(1);
            tile[me] = norm({float(me), 2}) * scale; // before
            sycl::group_barrier(item.get_group());
            float other = tile[31 - me];
            out[item.get_global_linear_id()] = other; // after
        });
    });
    queue.wait();
    std::printf("result %g\n", out[37]);
}
