// prints: item 41 of 64 says 2.5
// prints: assertion.cpp:20

#include <cassert>
#include <csignal>

#include <sycl/sycl.hpp>

int main() {
    sycl::queue gpu(sycl::gpu_selector_v);
    gpu.parallel_for(sycl::range<1>(64),
                     [](sycl::id<1> i) {
                         if (i == 41)
                             sycl::ext::oneapi::experimental::printf("item %d of %s says %.1f\n",
                                                                     int(i), "64", 2.5);
                     })
        .wait();

    std::signal(SIGABRT, [](int) { std::_Exit(0); });
    gpu.parallel_for(sycl::range<1>(64), [](sycl::id<1> i) { assert(i != 7); }).wait();
    return 1;
}
