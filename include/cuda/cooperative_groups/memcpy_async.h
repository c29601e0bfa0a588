// A copy that a group shares. Each thread does its part at once, and a wait is a barrier.

#pragma once

#include "../cooperative_groups.h"

#ifdef LOCKSTEP_CUDA_LANGUAGE

namespace cooperative_groups {

template <class Group, class T>
__device__ void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count) {
    for (size_t index = group.thread_rank(); index < count && index < room; index += group.size())
        to[index] = from[index];
}

template <class Group, class T>
__device__ void memcpy_async(const Group &group, T *to, const T *from, size_t bytes) {
    if (bytes % sizeof(T) == 0)
        memcpy_async(group, to, bytes / sizeof(T), from, bytes / sizeof(T));
    else
        memcpy_async(group, (char *)to, bytes, (const char *)from, bytes);
}

template <class Group> __device__ void wait(const Group &group) { group.sync(); }
template <unsigned Pending, class Group> __device__ void wait_prior(const Group &group) {
    group.sync();
}

} // namespace cooperative_groups

#endif
