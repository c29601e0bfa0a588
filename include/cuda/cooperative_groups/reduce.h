// Reductions and scans over tiles and coalesced groups.

#pragma once

#include "../cooperative_groups.h"

#ifdef LOCKSTEP_CUDA_LANGUAGE

namespace cooperative_groups {

#define LOCKSTEP_COMBINATION(name, result)                                                         \
    template <class T> struct name {                                                               \
        __device__ T operator()(T x, T y) const { return result; }                                 \
    };

LOCKSTEP_COMBINATION(plus, x + y)
LOCKSTEP_COMBINATION(less, y < x ? y : x)
LOCKSTEP_COMBINATION(greater, x < y ? y : x)
LOCKSTEP_COMBINATION(bit_and, x &y)
LOCKSTEP_COMBINATION(bit_or, x | y)
LOCKSTEP_COMBINATION(bit_xor, x ^ y)

#undef LOCKSTEP_COMBINATION

template <class Group, class T, class Combine = plus<T>>
__device__ T inclusive_scan(const Group &group, T value, Combine combine = {}) {
#pragma unroll
    for (unsigned distance = 1; distance < 32; distance *= 2) {
        const T earlier = group.shfl_up(value, distance);
        if (distance <= group.thread_rank())
            value = combine(earlier, value);
    }
    return value;
}

template <class Group, class T, class Combine = plus<T>>
__device__ T exclusive_scan(const Group &group, T value, Combine combine = {}) {
    const T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() == 0 ? T() : earlier;
}

template <class T, class Combine>
__device__ T reduce(const coalesced_group &group, T value, Combine combine) {
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, class Parent, class T, class Combine>
__device__ T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
#pragma unroll
    for (unsigned distance = Size / 2; distance > 0; distance /= 2)
        value = combine(value, tile.shfl_xor(value, distance));
    return value;
}

} // namespace cooperative_groups

#endif
