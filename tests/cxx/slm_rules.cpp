// Misuses of shared local memory. Each line that ends in a comment must get that error or note.

#include <sycl/ext/intel/esimd.hpp>

using namespace sycl::ext::intel::esimd;

__attribute__((noinline)) void reserve() {
    slm_init<64>(); // error: esimd: slm_init is called more than once
}

void marked() SYCL_ESIMD_FUNCTION {
    slm_init<64>(); // error: esimd: slm_init is used outside an ESIMD kernel
}

int main(int count, char **) {
    sycl::queue q;
    q.single_task<class Twice>([=]() SYCL_ESIMD_KERNEL {
        reserve(); // note: called from `main
        reserve(); // note: called from `main
    });
    q.single_task([=]() [[intel::sycl_explicit_simd]] {
        slm_init<64>(); // note: the first call is here
        slm_init(64);   // error: esimd: slm_init is called more than once
    });
    q.single_task([=] { marked(); });
    q.submit([&](sycl::handler &h) {
        sycl::local_accessor<int> tile(16, h);
        const sycl::nd_range<1> one(1, 1);
        h.parallel_for(one, [=](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
            slm_init<64>(); // error: esimd: slm_init cannot be used with a local accessor
            tile[0] = 1;    // note: the kernel has a local accessor
        });
        h.parallel_for(one, [=](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
            slm_allocator<64> more; // error: esimd: slm_allocator cannot be used with a local
            (void)tile;
        });
    });
    q.single_task([=]() SYCL_ESIMD_KERNEL {
        slm_allocator<64> more; // note: which is here
        slm_init<64>();         // error: esimd: slm_init must come before any slm_allocator
    });
    q.single_task([=]() SYCL_ESIMD_KERNEL {
        slm_init(count); // error: esimd: slm_init needs a constant size
        slm_allocator<64> more;
    });
    q.single_task([=]() SYCL_ESIMD_KERNEL {
        slm_init<2 << 20>(); // error: esimd: slm_init asks for 2097152 bytes
    });
    q.single_task([=]() SYCL_ESIMD_KERNEL {
        slm_scalar_store(0, 1); // error: esimd: shared local memory is used, but there is none
    });
}
