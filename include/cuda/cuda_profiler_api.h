// Marks for a profiler. As with CUDA, they do nothing unless NVIDIA's is running the program.

#pragma once

#include "cuda_runtime_api.h"

LOCKSTEP_API cudaProfilerStart(void) { return cudaSuccess; }
LOCKSTEP_API cudaProfilerStop(void) { return cudaSuccess; }
