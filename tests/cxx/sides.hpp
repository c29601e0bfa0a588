#pragma once

#include <sycl/sycl.hpp>

#ifdef __SYCL_DEVICE_ONLY__
#include "device_side.hpp"
#else
#ifndef SIDE
#define SIDE 1
#endif
#endif

inline int side() { return SIDE; }
