// sycl_ext_intel_esimd: kernels whose work-items are threads of explicit vector code.

#pragma once

#include "esimd/atomic.hpp"
#include "esimd/bits.hpp"
#include "esimd/math.hpp"
#include "esimd/memory.hpp"
#include "esimd/simd.hpp"
#include "esimd/slm.hpp"
#include "esimd/unsupported.hpp"
