// Operations that only the compiler of kernels can judge.

#include <sycl/sycl.hpp>

void launch(sycl::queue &q, long *p) {
    q.single_task([=] { *p = long(__int128(p[1]) * p[2] >> 64); });
    q.single_task([=] { *p = __builtin_readcyclecounter(); });      // error: unsupported
    q.single_task([=] { *p = long(__builtin_return_address(0)); }); // error: unsupported
}
