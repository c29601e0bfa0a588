// Thrust and CUB know only CUDA's macros. A file of HIP gets them once it includes either library.

#pragma once
#pragma clang system_header

#if defined(__HIPCC__) && !defined(__CUDACC__)
#ifdef __HIP_DEVICE_COMPILE__
#define __CUDA_ARCH__ __CUDA_ARCH_LIST__
#endif
#include "cuda_prelude.hpp"
#endif
