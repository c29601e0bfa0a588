// A test of a CUDA kernel, as it would be written for nvcc. It needs no GPU.

#include <cstdio>

constexpr int threads = 256;

__global__ void dot(const int *a, const int *b, int count, int *sum) {
    __shared__ int parts[threads / 32];
    int mine = 0;
    for (int i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads)
        mine += a[i] * b[i];

    // First within each warp, and then within the block.
    for (int distance = 16; distance > 0; distance /= 2)
        mine += __shfl_down_sync(0xffffffff, mine, distance);
    if (threadIdx.x % 32 == 0)
        parts[threadIdx.x / 32] = mine;
    __syncthreads();
    if (threadIdx.x < threads / 32)
        atomicAdd(sum, parts[threadIdx.x]);
}

int main() {
    constexpr int count = 100000;
    int *a, *b, *sum, expected = 0;
    cudaMallocManaged(&a, count * sizeof(int));
    cudaMallocManaged(&b, count * sizeof(int));
    cudaMallocManaged(&sum, sizeof(int));
    for (int i = 0; i < count; i++) {
        a[i] = i % 7;
        b[i] = i % 11;
        expected += a[i] * b[i];
    }
    *sum = 0;

    dot<<<8, threads>>>(a, b, count, sum);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;

    std::printf("the dot product is %d\n", *sum);
    return *sum != expected;
}
