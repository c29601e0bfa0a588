// Prints what a kernel and the host make of `side()`, a sum of floats, and the sub-group's size.

#include "sides.hpp"

float halved(const float *values, std::size_t bytes) {
    float copy[4] = {};
    std::memcpy(copy, values, bytes);
    return copy[0] < copy[1] ? std::sqrt(copy[2]) * 0.5f + float(int(copy[1])) : 0;
}

int main(int count, char **) {
    sycl::queue queue(sycl::cpu_selector_v);
    float *values = sycl::malloc_shared<float>(3, queue);
    values[0] = 1, values[1] = 2, values[2] = 16;
    const std::size_t bytes = 12 * count;
    int found[3];
    queue
        .parallel_for(sycl::nd_range<1>(1, 1),
                      [=, out = found](sycl::nd_item<1> it) {
                          out[0] = side();
                          out[1] = halved(values, bytes);
                          out[2] = it.get_sub_group().get_max_local_range()[0];
                      })
        .wait();
    std::printf("%d %d %d %d\n", found[0], side(), found[1], found[2]);
}
