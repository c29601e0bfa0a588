#pragma once

#include <sycl/sycl.hpp>

// How many steps the Collatz sequence takes from `n` to 1.
// SYCL_EXTERNAL lets kernels in other files call it.
SYCL_EXTERNAL int collatz_steps(std::uint64_t n);
