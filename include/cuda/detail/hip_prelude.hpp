// What comes before every file of HIP, which Clang compiles as CUDA.

#pragma once
#pragma clang system_header

#define __HIP__ 1
#define __HIPCC__ 1
#ifdef __LOCKSTEP_DEVICE_PASS__
#define __HIP_DEVICE_COMPILE__ 1
#endif

#include "language.hpp"

#include "../hip/hip_runtime.h"
