// Interoperation with OpenCL, and OpenCL's own header.

#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>

#include "../sycl.hpp"
