#include <sycl/ext/intel/esimd.hpp>

using namespace sycl::ext::intel::esimd;

SYCL_EXTERNAL void reserve() SYCL_ESIMD_FUNCTION;

int main() {
    sycl::queue q;
    int *p = sycl::malloc_shared<int>(1, q);
    q.single_task([=]() SYCL_ESIMD_KERNEL {
        reserve();
        slm_scalar_store(60, 7);
#ifdef TWICE
        slm_init<64>();
#endif
        *p = slm_scalar_load<int>(60);
    });
    q.wait();
    return *p != 7;
}
