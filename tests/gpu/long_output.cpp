// A launch that prints more than the log holds is told so, and so is the user.
// prints: printf output was lost
// needs: a real GPU

#include "../sycl/expect.hpp"

int main() {
    sycl::queue gpu(sycl::gpu_selector_v);
    int *refused = sycl::malloc_shared<int>(1, gpu);
    *refused = 0;
    gpu.parallel_for(sycl::range<1>(1 << 20), [=](sycl::id<1> i) {
        // A zero of no digits prints nothing, but takes room in the log.
        if (sycl::ext::oneapi::experimental::printf("%.0d", int(i) >> 20) < 0)
            sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(
                *refused)++;
    });
    gpu.wait_and_throw();
    expect(*refused > 0);
    sycl::free(refused, gpu);
}
