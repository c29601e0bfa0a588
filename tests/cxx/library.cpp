// Device functions for program.cpp, one of which calls back into it.

#include "shared.hpp"

sycl::ext::oneapi::experimental::device_global<int> factor;

SYCL_EXTERNAL int scaled(int x) { return offset(x) * factor; }

// The program has a kernel of the very same name.
static int own_kernel(sycl::queue &q) {
    int *result = sycl::malloc_shared<int>(1, q);
    q.single_task([=] { *result = 100; }).wait();
    return *result;
}

int library_kernel(sycl::queue &q) { return own_kernel(q) + sub_group_size(q); }
