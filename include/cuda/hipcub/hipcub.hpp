// The system's CUB, under HIP's name.

#pragma once

#include "../detail/hip_as_cuda.hpp"

#include <cub/cub.cuh>

namespace hipcub = cub;
