// A comment after code is what the checker must say of its line.

#include <cstdlib>

__global__ void in_warp(int *sum) {
    __shared__ volatile int parts[32];
    parts[threadIdx.x] = 1;
    if (threadIdx.x == 0)
        *sum = parts[1]; // of `parts`
}

__global__ void in_turn(int *items) {
    items[threadIdx.x] = 0; // out of bounds
}

__global__ void split() {
    if (threadIdx.x < 32)
        __syncthreads(); // barrier divergence
    else
        __syncthreads();
}

__global__ void plain(int *item) {
    *item = 1; // host memory
}

__global__ void in_stream(int *item) {
    *item = 2; // data race
}

int main() {
    int *items;
    cudaStream_t streams[2];
    cudaMalloc(&items, 4 * sizeof(int));
    in_warp<<<1, 32>>>(items);
    in_turn<<<1, 5>>>(items);
    split<<<1, 64>>>();
    plain<<<1, 1>>>(new int);
    for (cudaStream_t &stream : streams) {
        cudaStreamCreate(&stream);
        in_stream<<<1, 1, 0, stream>>>(items);
    }
}
