// Most programs include this only for its version. The driver API, `cuInit` and its kin, is absent.

#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12000
