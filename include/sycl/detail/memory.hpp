// The memory model: orders, scopes, fences and barriers.

#pragma once

#include "../../lockstep/compiler.hpp"
#include "access.hpp"

extern "C" {
__attribute__((convergent)) void __lockstep_group_barrier() noexcept;
__attribute__((convergent)) void __lockstep_sub_group_barrier() noexcept;
void __lockstep_fence(int order, int scope) noexcept;
void *__lockstep_scoped_generic(const volatile void *object, int scope) noexcept;
}

namespace sycl {

// The values are those that the compiler's atomic built-ins take.
enum class memory_order : int {
    relaxed = __ATOMIC_RELAXED,
    acquire = __ATOMIC_ACQUIRE,
    release = __ATOMIC_RELEASE,
    acq_rel = __ATOMIC_ACQ_REL,
    seq_cst = __ATOMIC_SEQ_CST
};

inline constexpr auto memory_order_relaxed = memory_order::relaxed;
inline constexpr auto memory_order_acquire = memory_order::acquire;
inline constexpr auto memory_order_release = memory_order::release;
inline constexpr auto memory_order_acq_rel = memory_order::acq_rel;
inline constexpr auto memory_order_seq_cst = memory_order::seq_cst;

enum class memory_scope : int { work_item, sub_group, work_group, device, system };

inline constexpr auto memory_scope_work_item = memory_scope::work_item;
inline constexpr auto memory_scope_sub_group = memory_scope::sub_group;
inline constexpr auto memory_scope_work_group = memory_scope::work_group;
inline constexpr auto memory_scope_device = memory_scope::device;
inline constexpr auto memory_scope_system = memory_scope::system;

inline void atomic_fence(memory_order order, memory_scope scope) noexcept {
    if (__lockstep_is_device())
        __lockstep_fence(int(order), int(scope));
    else
        __atomic_thread_fence(int(order));
}

namespace detail {

// Waits for the work-items of a group or a sub-group. That alone orders memory within a group.
template <memory_scope Members> void barrier(memory_scope fence = Members) noexcept {
    if (!__lockstep_is_device())
        return;
    if (fence > memory_scope::work_group)
        atomic_fence(memory_order::release, fence);
    if constexpr (Members == memory_scope::sub_group)
        __lockstep_sub_group_barrier();
    else
        __lockstep_group_barrier();
    if (fence > memory_scope::work_group)
        atomic_fence(memory_order::acquire, fence);
}

// Local memory for a `T`, which is not initialized. Each call in a kernel has its own.
template <class T> T *local_variable() noexcept {
    static_assert(std::is_trivially_destructible_v<T>, "nothing destroys local memory");
    if (!__lockstep_is_device())
        return nullptr;
    return static_cast<T *>(__lockstep_local_variable(sizeof(T), alignof(T)));
}

} // namespace detail
} // namespace sycl
