#pragma once

#include <sycl/sycl.hpp>

SYCL_EXTERNAL int scaled(int x);
SYCL_EXTERNAL int offset(int x);

extern sycl::ext::oneapi::experimental::device_global<int> factor;

// Both the library and the program instantiate this kernel.
inline int sub_group_size(sycl::queue &q) {
    int *size = sycl::malloc_shared<int>(1, q);
    q.parallel_for(sycl::nd_range<1>(8, 8), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(
                                                4)]] {
         *size = item.get_sub_group().get_max_local_range()[0];
     }).wait();
    return *size;
}

int library_kernel(sycl::queue &q);
