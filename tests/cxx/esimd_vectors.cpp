// Nothing here needs a scalar floating-point instruction.

#include <sycl/ext/intel/esimd.hpp>

namespace es = sycl::ext::intel::esimd;

void launch(sycl::queue &q, float *p) {
    q.parallel_for(64, [=](sycl::id<1> i) SYCL_ESIMD_KERNEL {
        es::simd<float, 64> x(p + 64 * i);
        x.select<32, 2>(1) *= es::exp(x.select<32, 2>(0)) + es::sin(x.select<32, 1>(16));
        x.merge(es::log2(x) + es::sqrt(x), x > 1);
        x.copy_to(p + 64 * i);
    });
}
