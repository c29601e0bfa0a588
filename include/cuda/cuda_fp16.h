// Half-precision floats, for C++.

#pragma once

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include "detail/narrow_formats.hpp"

#define LOCKSTEP_ONE __half
#define LOCKSTEP_TWO __half2
#define LOCKSTEP_ONE_RAW __half_raw
#define LOCKSTEP_TWO_RAW __half2_raw
#define LOCKSTEP_NAMED(before, after) before##half##after
#ifndef __CUDA_NO_HALF_OPERATORS__
#define LOCKSTEP_HAS_OPERATORS
#endif

#include "detail/narrow_float.hpp"

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;

LOCKSTEP_BOTH __half2 __half2half2(__half x) { return {x, x}; }
