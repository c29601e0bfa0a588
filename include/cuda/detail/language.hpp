// What device code has without including anything.

#pragma once

// This comes first, so that `std::` takes in the device's overloads.
#include "c_library.hpp"

#include "../cuda.h"
#include "../cuda_runtime.h"
#include "atomics.hpp"
#include "bits.hpp"
#include "heap.hpp"
#include "math.hpp"
#include "rounding.hpp"
#include "sampling.hpp"
#include "threads.hpp"
#include "warp.hpp"

// Libraries name these in code for newer cards. They have no definition, so a use is an error.
extern "C" {
__device__ size_t __cvta_generic_to_global(const void *), __cvta_generic_to_shared(const void *);
__device__ void *__cvta_global_to_generic(size_t), *__cvta_shared_to_generic(size_t);
}
