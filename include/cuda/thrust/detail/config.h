// Every header of Thrust includes this one first.

#pragma once
#pragma clang system_header

#include "../../detail/hip_as_cuda.hpp"

#include_next <thrust/detail/config.h>

#ifdef __HIPCC__
THRUST_NAMESPACE_BEGIN
namespace cuda {}
namespace hip = cuda;
THRUST_NAMESPACE_END
#endif
