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
