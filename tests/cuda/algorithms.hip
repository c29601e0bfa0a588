// Thrust and CUB under HIP's names, and `new` on the device.

#include <hip/hip_runtime.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>

#include <hipcub/hipcub.hpp>

#include "expect.hpp"

__global__ void add_up(const int *items, int *sum) {
    using Reduce = hipcub::BlockReduce<int, 64>;
    __shared__ Reduce::TempStorage room;
    const int *mine = new int(items[threadIdx.x]);
    const int total = Reduce(room).Sum(*mine);
    delete mine;
    if (threadIdx.x == 0)
        *sum = total;
}

int main() {
    int *items, *sum = zeros<int>();
    succeeds(hipMalloc(&items, 64 * sizeof(int)));
    thrust::sequence(thrust::hip::par, items, items + 64);
    add_up<<<1, 64>>>(items, sum);
    succeeds(hipDeviceSynchronize());
    expect(*sum == 2016);
    return failures();
}
