// Hierarchical kernels. The compiler shares the variables of group scope and adds the barriers.

#pragma once

#include <new>

#include "launch.hpp"

namespace sycl {

template <int Dims> class h_item {
public:
    static constexpr int dimensions = Dims;

    h_item() = delete;

#define LOCKSTEP_VIEW(name, member)                                                                \
    item<Dims, false> get_##name() const noexcept { return member; }                               \
    id<Dims> get_##name##_id() const noexcept { return member.get_id(); }                          \
    std::size_t get_##name##_id(int dimension) const noexcept { return member[dimension]; }        \
    range<Dims> get_##name##_range() const noexcept { return member.get_range(); }                 \
    std::size_t get_##name##_range(int dimension) const noexcept {                                 \
        return member.get_range(dimension);                                                        \
    }
    LOCKSTEP_VIEW(global, global_)
    LOCKSTEP_VIEW(local, logical_)
    LOCKSTEP_VIEW(logical_local, logical_)
    LOCKSTEP_VIEW(physical_local, physical_)
#undef LOCKSTEP_VIEW

    friend bool operator==(const h_item &a, const h_item &b) noexcept {
        return a.global_ == b.global_ && a.logical_ == b.logical_ && a.physical_ == b.physical_;
    }
    friend bool operator!=(const h_item &a, const h_item &b) noexcept { return !(a == b); }

private:
    friend detail::factory;
    h_item(const group<Dims> &owner, id<Dims> physical, id<Dims> logical,
           range<Dims> logical_range) noexcept
        : global_(at(owner.get_group_id() * owner.get_local_range() + physical,
                     owner.get_global_range())),
          logical_(at(logical, logical_range)), physical_(at(physical, owner.get_local_range())) {}

    static item<Dims, false> at(id<Dims> point, range<Dims> extent) noexcept {
        return detail::factory::make<item<Dims, false>>(point, extent);
    }

    item<Dims, false> global_, logical_, physical_;
};

namespace detail {

// The largest work-group on any device.
inline constexpr std::size_t max_group_size = 4096;

// Visits the points of `extent` that lie a whole number of `steps` from `point`.
template <int Dim, int Dims, class Visit>
void for_each_point(range<Dims> extent, range<Dims> steps, id<Dims> point, const Visit &visit) {
    if constexpr (Dim == Dims) {
        visit(point);
    } else {
        for (; point[Dim] < extent[Dim]; point[Dim] += steps[Dim])
            for_each_point<Dim + 1>(extent, steps, point, visit);
    }
}

template <class Functor, int Dims> struct work_group_body {
    Functor functor;

    void operator()() const {
        __lockstep_group_scope();
        auto argument = factory::make<group<Dims>>(here::local_size<Dims>());
        call_kernel(functor, argument);
    }
};

} // namespace detail

template <int Dims>
template <class Function>
void group<Dims>::parallel_for_work_item(const Function &function) const noexcept {
    __lockstep_item_scope();
    auto argument =
        detail::factory::make<h_item<Dims>>(*this, get_local_id(), get_local_id(), size_);
    function(argument);
    __lockstep_group_scope();
}

template <int Dims>
template <class Function>
void group<Dims>::parallel_for_work_item(range<Dims> logical,
                                         const Function &function) const noexcept {
    __lockstep_item_scope();
    detail::for_each_point<0>(logical, size_, get_local_id(), [&](id<Dims> point) {
        auto argument = detail::factory::make<h_item<Dims>>(*this, get_local_id(), point, logical);
        function(argument);
    });
    __lockstep_group_scope();
}

template <class T, int Dims = 1> class private_memory {
public:
    private_memory(const group<Dims> &) {
        if constexpr (!std::is_trivially_default_constructible_v<T>) {
            __lockstep_item_scope();
            ::new (own()) slot;
            __lockstep_group_scope();
        }
    }
    private_memory(const private_memory &) = delete;
    private_memory &operator=(const private_memory &) = delete;
    ~private_memory() {
        if constexpr (!std::is_trivially_destructible_v<T>) {
            __lockstep_item_scope();
            own()->~slot();
            __lockstep_group_scope();
        }
    }

    T &operator()(const h_item<Dims> &) { return own()->value; }

private:
    struct slot {
        T value;
    };

    slot *own() noexcept { return static_cast<slot *>(__lockstep_item_address(&slot_)); }

    // The group may share the object around it, so only work-items construct it.
    union {
        slot slot_;
    };
};

} // namespace sycl
