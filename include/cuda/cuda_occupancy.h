// Thrust includes this, and uses nothing of NVIDIA's calculator, which is absent.

#pragma once

#include "cuda_runtime.h"
