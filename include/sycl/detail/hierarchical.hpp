// Hierarchical kernels. One work-item of the device stands for a whole group: it runs the code at
// group scope once, and each parallel_for_work_item as a loop. So variables at group scope are its
// own, and the implied barriers need no code.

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

// Visits each point of `extent` in order, together with that point wrapped around into `period`.
template <int Dim, int Dims, class Visit>
void for_each_point(range<Dims> extent, range<Dims> period, id<Dims> point, id<Dims> wrapped,
                    const Visit &visit) {
    if constexpr (Dim == Dims) {
        visit(point, wrapped);
    } else {
        for (; point[Dim] < extent[Dim]; point[Dim]++) {
            for_each_point<Dim + 1>(extent, period, point, wrapped, visit);
            wrapped[Dim] = wrapped[Dim] + 1 == period[Dim] ? 0 : wrapped[Dim] + 1;
        }
    }
}

template <class Functor, int Dims> struct work_group_body {
    Functor functor;
    range<Dims> size = unit_range<Dims>();

    void operator()() const {
        auto argument = factory::make<group<Dims>>(size);
        call_kernel(functor, argument);
    }
};

template <int Dims> launch_shape work_group_shape(const range<Dims> &groups) {
    return shape_of(nd_range<Dims>(groups, unit_range<Dims>()));
}

} // namespace detail

template <int Dims>
template <class Function>
void group<Dims>::parallel_for_work_item(const Function &function) const noexcept {
    detail::for_each_point<0>(size_, size_, {}, {}, [&](id<Dims> point, id<Dims>) {
        auto argument = detail::factory::make<h_item<Dims>>(*this, point, point, size_);
        function(argument);
    });
}

template <int Dims>
template <class Function>
void group<Dims>::parallel_for_work_item(range<Dims> logical,
                                         const Function &function) const noexcept {
    detail::for_each_point<0>(logical, size_, {}, {}, [&](id<Dims> point, id<Dims> physical) {
        auto argument = detail::factory::make<h_item<Dims>>(*this, physical, point, logical);
        function(argument);
    });
}

// Room for the largest group, of which only this group's part is ever touched.
template <class T, int Dims = 1> class private_memory {
public:
    private_memory(const group<Dims> &owner) : count_(owner.get_local_linear_range()) {
        for (std::size_t i = 0; i < count_; i++)
            ::new (static_cast<void *>(&values_[i])) slot;
    }
    private_memory(const private_memory &) = delete;
    private_memory &operator=(const private_memory &) = delete;
    ~private_memory() {
        for (std::size_t i = 0; i < count_; i++)
            values_[i].~slot();
    }

    T &operator()(const h_item<Dims> &owner) {
        return values_[owner.get_physical_local().get_linear_id()].value;
    }

private:
    // Lets `T` be an array.
    struct slot {
        T value;
    };

    std::size_t count_;
    union {
        slot values_[detail::max_group_size];
    };
};

} // namespace sycl
