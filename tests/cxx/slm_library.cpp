#include <sycl/ext/intel/esimd.hpp>

// It is the whole program that must call this only once.
SYCL_EXTERNAL void reserve() SYCL_ESIMD_FUNCTION {
    sycl::ext::intel::esimd::slm_init<64>(); // The test knows this line.
}
