// sycl_ext_oneapi_root_group: all work-items of a launch as one group, with a barrier.

#pragma once

#include "../../../detail/atomic.hpp"
#include "../../../detail/group_algorithms.hpp"
#include "../free_function_queries.hpp"
#include "../kernel_properties/properties.hpp"

namespace sycl {

namespace ext::oneapi::experimental {

LOCKSTEP_PLAIN_PROPERTY(use_root_sync)

template <int Dims> class root_group {
public:
    using id_type = id<Dims>;
    using range_type = range<Dims>;
    using linear_id_type = std::size_t;
    static constexpr int dimensions = Dims;
    static constexpr memory_scope fence_scope = memory_scope::device;

    id<Dims> get_group_id() const { return {}; }
    id<Dims> get_local_id() const { return item_.get_global_id(); }
    range<Dims> get_group_range() const { return sycl::detail::unit_range<Dims>(); }
    range<Dims> get_local_range() const { return item_.get_global_range(); }
    range<Dims> get_max_local_range() const { return get_local_range(); }
    std::size_t get_group_linear_id() const { return 0; }
    std::size_t get_local_linear_id() const { return item_.get_global_linear_id(); }
    std::size_t get_group_linear_range() const { return 1; }
    std::size_t get_local_linear_range() const { return get_local_range().size(); }
    bool leader() const { return get_local_linear_id() == 0; }

private:
    friend sycl::detail::factory;
    explicit root_group(const nd_item<Dims> &item) : item_(item) {}

    nd_item<Dims> item_;
};

namespace this_work_item {
template <int Dims> root_group<Dims> get_root_group() {
    return oneapi::this_work_item::get_nd_item<Dims>().ext_oneapi_get_root_group();
}
} // namespace this_work_item

namespace this_kernel {
using this_work_item::get_root_group;
} // namespace this_kernel

namespace info::kernel_queue_specific {

// How many groups a kernel with `use_root_sync` may have.
struct max_num_work_groups {
    using return_type = std::size_t;

    template <class Kernel, class Device, int Dims = 1>
    static return_type of(const Kernel &subject, const Device &where,
                          range<Dims> local = sycl::detail::unit_range<Dims>(),
                          std::size_t local_bytes = 0) {
        using most_items = sycl::info::kernel_device_specific::work_group_size;
        sycl::detail::demand(local.size() != 0, errc::invalid, "the work-group is empty");
        const bool fits =
            local.size() <= subject.template get_info<most_items>(where) &&
            local_bytes <= sycl::detail::number_of(where, LOCKSTEP_DEVICE_LOCAL_BYTES);
        return fits ? sycl::detail::number_of(where, LOCKSTEP_DEVICE_RESIDENT_GROUPS) : 0;
    }
    template <class Kernel, class Device>
    static return_type of(const Kernel &subject, const Device &where, std::size_t items,
                          std::size_t local_bytes = 0) {
        return of(subject, where, range<1>(items), local_bytes);
    }
};
using max_num_work_group_sync = max_num_work_groups;

} // namespace info::kernel_queue_specific
} // namespace ext::oneapi::experimental

template <int Dims>
struct is_group<ext::oneapi::experimental::root_group<Dims>> : std::true_type {};

namespace detail {

// Counts the groups that have come to any of the launch's barriers.
inline std::uint64_t *&root_arrivals() {
    LOCKSTEP_GROUP_LOCAL static std::uint64_t *counter;
    return counter;
}

template <class Value> struct mark<Value, extension::use_root_sync_key> {
    std::uint64_t *arrivals;

    template <int Dims>
    void prepare(handler &commands, const nd_range<Dims> &space, const Value &) {
        command &group = handler_access::command_of(commands);
        const range<Dims> local = space.get_local_range();
        const std::size_t most = number_of(group.queue.where, LOCKSTEP_DEVICE_RESIDENT_GROUPS);
        demand(
            local[0] != any_size && (local.size() == 0 || space.get_group_range().size() <= most),
            errc::nd_range, "use_root_sync needs a size of group, and at most max_num_work_groups");
        constexpr std::uint64_t none = 0;
        arrivals = group.template allocate_temporary<std::uint64_t>(sizeof none, 64);
        group.fill(linear_region(arrivals, sizeof none), &none, sizeof none);
    }
    LOCKSTEP_GIVES(use_root_sync) void enter() const {
        share_with_group(root_arrivals(), arrivals);
    }
};

template <int Dims> struct barrier_of<extension::root_group<Dims>> {
    LOCKSTEP_NEEDS(use_root_sync)
    static void wait(extension::root_group<Dims>, memory_scope) noexcept {
        if (!__lockstep_is_device())
            return;
        barrier<memory_scope::work_group>(memory_scope::device);
        if (here::local_linear_id<Dims>() == 0) {
            const std::uint64_t groups = here::num_groups<Dims>().size();
            const atomic_ref<std::uint64_t, memory_order::acq_rel, memory_scope::device> arrivals(
                *root_arrivals());
            const std::uint64_t goal = (arrivals++ / groups + 1) * groups;
            while (arrivals.load() < goal) {
            }
        }
        barrier<memory_scope::work_group>(memory_scope::device);
    }
};

template <int Dims> struct collectives<extension::root_group<Dims>> {
    static_assert(Dims < 0, "a root_group has a barrier, and no other group function");
};

} // namespace detail
} // namespace sycl
