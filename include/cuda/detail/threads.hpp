// Where a thread is, and how it waits for the others of its block.

#pragma once

#include "../vector_types.h"

extern "C" {
__device__ void __lockstep_group_barrier(), __lockstep_fence(int order, int scope);
}

namespace lockstep {

// The numbers of the vocabulary's scopes.
enum scope { block_scope = 2, device_scope = 3, system_scope = 4 };

} // namespace lockstep

#define LOCKSTEP_AXIS(axis, query)                                                                 \
    static __device__ unsigned get_##axis() { return unsigned(query()); }                          \
    __declspec(property(get = get_##axis)) unsigned axis;

#define LOCKSTEP_TRIPLE(name, query)                                                               \
    extern "C" __device__ __attribute__((const)) size_t __lockstep_##query##_0(),                  \
        __lockstep_##query##_1(), __lockstep_##query##_2();                                        \
    namespace lockstep {                                                                           \
    struct query##s {                                                                              \
        LOCKSTEP_AXIS(x, __lockstep_##query##_0)                                                   \
        LOCKSTEP_AXIS(y, __lockstep_##query##_1)                                                   \
        LOCKSTEP_AXIS(z, __lockstep_##query##_2)                                                   \
        __device__ operator uint3() const { return {x, y, z}; }                                    \
        __device__ operator dim3() const { return {x, y, z}; }                                     \
    };                                                                                             \
    }                                                                                              \
    static constexpr lockstep::query##s name{};

LOCKSTEP_TRIPLE(threadIdx, local_id)
LOCKSTEP_TRIPLE(blockIdx, group_id)
LOCKSTEP_TRIPLE(blockDim, local_size)
LOCKSTEP_TRIPLE(gridDim, num_groups)

#undef LOCKSTEP_TRIPLE
#undef LOCKSTEP_AXIS

static constexpr int warpSize = 32;

// Clang has a built-in function of this name, for NVIDIA's chips alone.
#define __syncthreads __lockstep_group_barrier

LOCKSTEP_DEVICE void __threadfence_block() {
    __lockstep_fence(__ATOMIC_SEQ_CST, lockstep::block_scope);
}
LOCKSTEP_DEVICE void __threadfence() { __lockstep_fence(__ATOMIC_SEQ_CST, lockstep::device_scope); }
LOCKSTEP_DEVICE void __threadfence_system() {
    __lockstep_fence(__ATOMIC_SEQ_CST, lockstep::system_scope);
}

// It counts in memory, since threads that have returned take no part.
LOCKSTEP_YIELDING __device__ int __syncthreads_count(int predicate) {
    __shared__ int count;
    __syncthreads();
    __atomic_store_n(&count, 0, __ATOMIC_RELAXED);
    __syncthreads();
    if (predicate)
        __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
    __syncthreads();
    return count;
}
LOCKSTEP_YIELDING __device__ int __syncthreads_or(int predicate) {
    return __syncthreads_count(predicate) != 0;
}
LOCKSTEP_YIELDING __device__ int __syncthreads_and(int predicate) {
    return __syncthreads_count(!predicate) == 0;
}

[[noreturn]] LOCKSTEP_DEVICE void __trap() { __builtin_trap(); }
// A sleep may be as short as none.
LOCKSTEP_DEVICE void __nanosleep(unsigned) {}
