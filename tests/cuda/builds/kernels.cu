#include <cstdio>

#include "steps.cuh"

static __device__ int own = 1000;

__global__ void apply(int *items) {
    items[threadIdx.x] = scaled(threadIdx.x) + own;
    atomicAdd(&seen, 1);
}

extern "C" void report(int *items) {
    int count;
    apply<<<1, 2>>>(items);
    cudaMemcpyFromSymbol(&count, calls, sizeof count);
    std::printf("%d %d %d\n", items[1], count, seen);
}
