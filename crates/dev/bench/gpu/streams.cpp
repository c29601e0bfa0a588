// A triad and a sum over large arrays, in GB/s. streams.cu does the same work in CUDA.
#include <sycl/sycl.hpp>

#include "streams.hpp"

int main() {
    sycl::queue queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
    float *a = sycl::malloc_device<float>(count, queue),
          *b = sycl::malloc_device<float>(count, queue);
    float *c = sycl::malloc_device<float>(count, queue),
          *sum = sycl::malloc_device<float>(1, queue);
    queue.fill(b, 1.0f, count);
    queue.fill(c, 0.5f, count);
    report("triad", 12, [&] {
        queue.parallel_for(sycl::range<1>(count), [=](sycl::id<1> i) { a[i] = b[i] + 2 * c[i]; })
            .wait();
    });
    float found = 0;
    report("sum", 4, [&] {
        auto total = sycl::reduction(sum, sycl::plus<>(),
                                     sycl::property::reduction::initialize_to_identity());
        queue.parallel_for(sycl::range<1>(count), total,
                           [=](sycl::id<1> i, auto &total) { total += a[i]; });
        queue.copy(sum, &found, 1).wait();
    });
    return found != 2.0f * count;
}
