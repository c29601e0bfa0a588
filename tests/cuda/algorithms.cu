// Thrust and CUB, as they come.
// skip: checker

#include <cub/device/device_scan.cuh>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "expect.hpp"

int main() {
    const long count = 300007;
    thrust::device_vector<long> keys(count), kept(count);
    thrust::tabulate(keys.begin(), keys.end(),
                     [=] __host__ __device__(long at) { return at * 7919 % count; });
    thrust::sort(keys.begin(), keys.end(),
                 [] __host__ __device__(long x, long y) { return x > y; });
    const auto end = thrust::copy_if(keys.begin(), keys.end(), kept.begin(),
                                     [] __host__ __device__(long x) { return x % 3 == 0; });
    expect(end - kept.begin() == 100003 && kept[1] == count - 4);

    // Its blocks pass each other a status and a sum in one store of 16 bytes.
    size_t bytes = 0;
    long *const in = keys.data().get(), *const sums = zeros<long>(count);
    succeeds(cub::DeviceScan::InclusiveSum(nullptr, bytes, in, sums, count));
    succeeds(cub::DeviceScan::InclusiveSum(zeros<char>(bytes), bytes, in, sums, count));
    finish();
    for (long at = 0; at < count; at++)
        expect(sums[at] == (at + 1) * (count - 1) - at * (at + 1) / 2);
    return failures();
}
