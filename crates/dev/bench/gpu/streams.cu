// What streams.cpp does, with a plain kernel for the triad and NVIDIA's own library for the sum.
#include <cub/cub.cuh>

#include "streams.hpp"

__global__ void fill(float *to, float value) { to[blockIdx.x * 256 + threadIdx.x] = value; }

__global__ void triad(float *a, const float *__restrict__ b, const float *__restrict__ c) {
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    a[i] = b[i] + 2 * c[i];
}

int main() {
    float *a, *b, *c, *sum, found = 0;
    for (float **array : {&a, &b, &c})
        cudaMalloc(array, 4 * count);
    cudaMalloc(&sum, 4);
    fill<<<count / 256, 256>>>(b, 1.0f);
    fill<<<count / 256, 256>>>(c, 0.5f);
    report("triad", 12, [&] {
        triad<<<count / 256, 256>>>(a, b, c);
        cudaDeviceSynchronize();
    });
    void *scratch = nullptr;
    size_t bytes = 0;
    cub::DeviceReduce::Sum(scratch, bytes, a, sum, int(count));
    cudaMalloc(&scratch, bytes);
    report("sum", 4, [&] {
        cub::DeviceReduce::Sum(scratch, bytes, a, sum, int(count));
        cudaMemcpy(&found, sum, 4, cudaMemcpyDeviceToHost);
    });
    return found != 2.0f * count;
}
