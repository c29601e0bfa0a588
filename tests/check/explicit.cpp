// A comment after code gives the report that its line must get.

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace esimd = sycl::ext::intel::esimd;

int main() {
    sycl::queue queue;
    auto kernel = [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
        esimd::slm_init<96>();
        const esimd::simd<int, 8> ones(1);
        esimd::slm_block_store(32 * item.get_local_id(0), ones); // out of bounds: which has 96
    };
    queue.parallel_for(sycl::nd_range<1>(4, 4), kernel).wait();
}
