// What was an extension before SYCL 2020 took it in, under the names that it had then.

#pragma once

#include "../../detail/atomic.hpp"
#include "../../detail/group_algorithms.hpp"

namespace sycl::ext {

namespace oneapi {

using sycl::atomic_fence, sycl::atomic_ref, sycl::memory_order, sycl::memory_scope;
using sycl::bit_and, sycl::bit_or, sycl::bit_xor, sycl::maximum, sycl::minimum;
using sycl::has_known_identity, sycl::has_known_identity_v;
using sycl::known_identity, sycl::known_identity_v;
using sycl::memory_order_acq_rel, sycl::memory_order_acquire, sycl::memory_order_relaxed;
using sycl::memory_order_release, sycl::memory_order_seq_cst;
using sycl::multiplies, sycl::plus, sycl::sub_group;

#define LOCKSTEP_RENAMED(before, now)                                                              \
    template <class Group, class... Args, sycl::detail::if_group<Group> = 0>                       \
    auto before(Group g, Args... args) {                                                           \
        return sycl::now(g, args...);                                                              \
    }
LOCKSTEP_RENAMED(broadcast, group_broadcast)
LOCKSTEP_RENAMED(any_of, any_of_group)
LOCKSTEP_RENAMED(all_of, all_of_group)
LOCKSTEP_RENAMED(none_of, none_of_group)
LOCKSTEP_RENAMED(reduce, reduce_over_group)
LOCKSTEP_RENAMED(inclusive_scan, inclusive_scan_over_group)
LOCKSTEP_RENAMED(exclusive_scan, exclusive_scan_over_group)
#undef LOCKSTEP_RENAMED

} // namespace oneapi

namespace intel {
using sycl::device_ptr, sycl::host_ptr;
} // namespace intel

} // namespace sycl::ext
