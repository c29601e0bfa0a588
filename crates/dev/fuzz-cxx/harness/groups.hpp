// A kernel with groups is written once, in SYCL's hierarchical form, for any of three kinds of
// group: SYCL's own, one over an nd_range, and plain loops on the host.

#pragma once

#include "values.hpp"

constexpr size_t max_group_size = 64;

struct HostItem {
    size_t global, local;

    size_t get_global_id(int) const { return global; }
    size_t get_local_id(int) const { return local; }
};

struct HostGroup {
    size_t id, size;
    u32 *local_memory;

    size_t get_group_linear_id() const { return id; }

    template <class Step> void parallel_for_work_item(const Step &step) const {
        for (size_t local = 0; local < size; local++)
            step(HostItem{id * size + local, local});
    }
};

// Every work-item runs the code of group scope, on variables of its own.
struct NdGroup {
    sycl::nd_item<1> item;
    u32 *local_memory;

    size_t get_group_linear_id() const { return item.get_group_linear_id(); }

    template <class Step> void parallel_for_work_item(const Step &step) const {
        step(item);
        sycl::group_barrier(item.get_group());
    }
};

// An effect of group scope, which happens once for the group.
template <class Group, class Effect> void once(const Group &group, const Effect &effect) {
    if constexpr (std::is_same_v<Group, NdGroup>) {
        if (!group.item.get_group().leader())
            return;
    }
    effect();
}

template <class T> struct HostPrivate {
    T values[max_group_size];

    HostPrivate(const HostGroup &) {}
    T &operator()(HostItem item) { return values[item.local]; }
};

template <class T> struct NdPrivate {
    T value;

    NdPrivate(const NdGroup &) {}
    T &operator()(sycl::nd_item<1>) { return value; }
};

// A `T` for each work-item, which lasts from one step to the next.
template <class Group, class T>
using Private = std::conditional_t<
    std::is_same_v<Group, HostGroup>, HostPrivate<T>,
    std::conditional_t<std::is_same_v<Group, NdGroup>, NdPrivate<T>, sycl::private_memory<T>>>;
