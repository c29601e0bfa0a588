// Calls device functions of library.cpp, and has code that is only for devices.

#include "shared.hpp"

SYCL_EXTERNAL int offset(int x) {
#ifdef __SYCL_DEVICE_ONLY__
    return x + 1;
#else
    return x - 1;
#endif
}

static int own_kernel(sycl::queue &q) {
    int *result = sycl::malloc_shared<int>(1, q);
    q.single_task([=] { factor = 3; }).wait();
    q.single_task([=] { *result = scaled(4) + factor; }).wait();
    return *result;
}

int main() {
    sycl::queue q;
    std::printf("%d %d %d %d\n", own_kernel(q), offset(4), library_kernel(q), sub_group_size(q));
}
