#include <sycl/ext/intel/esimd.hpp>

using namespace sycl::ext::intel::esimd;

void kernel(simd<int, 64> a, float *p) SYCL_ESIMD_FUNCTION {
    xmx::dpas<8, 8, int>(a, a); // error: 'dpas
    named_barrier_init<2>();    // error: 'named_barrier_init
    load_2d<float, 8>(p, 1, 1); // error: 'load_2d
}
