// Floats with the range of `float` and eight bits of precision, for C++.

#pragma once

#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "detail/narrow_formats.hpp"

#define LOCKSTEP_ONE __nv_bfloat16
#define LOCKSTEP_TWO __nv_bfloat162
#define LOCKSTEP_ONE_RAW __nv_bfloat16_raw
#define LOCKSTEP_TWO_RAW __nv_bfloat162_raw
#define LOCKSTEP_NAMED(before, after) before##bfloat16##after
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define LOCKSTEP_HAS_OPERATORS
#endif

#include "detail/narrow_float.hpp"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

LOCKSTEP_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }
