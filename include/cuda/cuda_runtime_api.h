// CUDA's runtime API, for C and C++. docs/cuda.md says what it has.

#pragma once

#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__

#include "detail/graphs.h"
#include "detail/textures.h"
#include "library_types.h"
