// Checks made on the host. The programs here also build with nvcc, and pass on NVIDIA's runtime.

#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

inline int &failures() {
    static int count;
    return count;
}

inline void expect(bool holds, int line = __builtin_LINE()) {
    if (!holds && failures()++ < 20)
        std::fprintf(stderr, "line %d fails\n", line);
}

inline void expect_code(cudaError_t got, cudaError_t wanted, int line = __builtin_LINE()) {
    if (got != wanted)
        std::fprintf(stderr, "got %s\n", cudaGetErrorName(got));
    expect(got == wanted, line);
}

inline void succeeds(cudaError_t got, int line = __builtin_LINE()) {
    expect_code(got, cudaSuccess, line);
}

inline void finish(int line = __builtin_LINE()) {
    succeeds(cudaGetLastError(), line);
    succeeds(cudaDeviceSynchronize(), line);
}

// Managed memory that holds zeros. It is never freed.
template <class T> T *zeros(size_t count = 1) {
    T *items;
    succeeds(cudaMallocManaged(&items, count * sizeof(T)));
    for (size_t index = 0; index < count; index++)
        items[index] = T();
    return items;
}

template <class Body> __global__ void call(Body body) {
    body(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * blockIdx.x));
}

// Calls a lambda with the number of each thread, and waits.
template <class Body> void run(dim3 blocks, dim3 threads, Body body, int line = __builtin_LINE()) {
    call<<<blocks, threads>>>(body);
    finish(line);
}
