#include "steps.cuh"

__device__ int calls;
__constant__ int factor = 3;
__managed__ int seen = 40;
// The other file has one of this name too.
static __device__ int own = 1;

__device__ int scaled(int x) {
    atomicAdd(&calls, own);
    return factor * x;
}
