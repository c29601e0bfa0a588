// What a work-item runs around the user's function object, and the shape of a launch.

#pragma once

#include <tuple>

#include "../../lockstep/runtime.h"
#include "nd_item.hpp"

namespace sycl {

class kernel_handler;

namespace detail {

// An index space in OpenCL's order, where dimension 0 varies fastest.
struct launch_shape {
    std::uint32_t dims = 1;
    std::size_t global[3] = {1, 1, 1};
    // Zeros leave the choice to the device.
    std::size_t local[3] = {};
    std::size_t offset[3] = {};

    void write_to(lockstep_launch &launch) const noexcept {
        launch.dims = dims;
        launch.has_local = local[0] || local[1] || local[2];
        for (int i = 0; i < 3; i++) {
            launch.global[i] = global[i];
            launch.local[i] = local[i];
            launch.offset[i] = offset[i];
        }
    }
};

// The index space of `single_task`.
struct one_task {};

// The local range, in each dimension, that leaves the choice to the device.
inline constexpr std::size_t any_size = SIZE_MAX;

// The same space with a size of group, for a launch that must know how many there are.
template <int Dims> nd_range<Dims> with_known_groups(const nd_range<Dims> &space) {
    if (space.get_local_range()[0] != any_size)
        return space;
    range<Dims> local = unit_range<Dims>();
    while (local[Dims - 1] < 256 && space.get_global_range()[Dims - 1] % (2 * local[Dims - 1]) == 0)
        local[Dims - 1] *= 2;
    return {space.get_global_range(), local, space.get_offset()};
}

template <int Dims> launch_shape shape_of(const range<Dims> &global, const id<Dims> &offset = {}) {
    launch_shape shape;
    shape.dims = Dims;
    for (int i = 0; i < Dims; i++) {
        shape.global[Dims - 1 - i] = global[i];
        shape.offset[Dims - 1 - i] = offset[i];
    }
    return shape;
}

template <int Dims> launch_shape shape_of(const nd_range<Dims> &space) {
    launch_shape shape = shape_of(space.get_global_range(), space.get_offset());
    for (int i = 0; i < 3 && space.get_local_range()[0] != any_size; i++)
        shape.local[i] = i < Dims ? space.get_local_range()[Dims - 1 - i] : 1;
    return shape;
}

// Adds a kernel_handler to the arguments if the function object needs one.
template <class Functor, class... Args>
LOCKSTEP_INVOKER void call_kernel(const Functor &functor, Args &...args) {
    if constexpr (std::is_invocable_v<const Functor &, Args &...>) {
        functor(args...);
    } else {
        using Handler = std::conditional_t<true, kernel_handler, Functor>;
        static_assert(std::is_invocable_v<const Functor &, Args &..., Handler>,
                      "the kernel has no const operator() that takes this launch's arguments");
        functor(args..., factory::make<Handler>());
    }
}

template <class Functor, class... Args>
inline constexpr bool is_kernel_for =
    std::disjunction_v<std::is_invocable<const Functor &, Args &...>,
                       std::is_invocable<const Functor &, Args &..., kernel_handler>>;

// Passes the kind of item that the function object takes.
template <int Dims, class Functor, class... Reducers>
void call_range_kernel(const Functor &functor, id<Dims> point, range<Dims> extent, id<Dims> offset,
                       Reducers &...reducers) {
    constexpr bool with_offset = is_kernel_for<Functor, item<Dims, true>, Reducers...>;
    auto argument = factory::make<item<Dims, with_offset>>(point, extent, offset);
    call_kernel(functor, argument, reducers...);
}

template <class Functor> struct single_task_body {
    Functor functor;
    void operator()() const { call_kernel(functor); }
};

// It asks for no group or local id, which leaves the device free to cut the launch as it likes.
template <class Functor, int Dims> struct range_body {
    Functor functor;
    void operator()() const {
        call_range_kernel(functor, here::global_id<Dims>(), here::global_size<Dims>(),
                          here::global_offset<Dims>());
    }
};

template <class Functor, int Dims> struct nd_range_body {
    Functor functor;
    void operator()() const {
        auto argument = factory::make<nd_item<Dims>>(nullptr);
        call_kernel(functor, argument);
    }
};

// `parallel_for(space, reductions..., kernel)`, where `space` is a range or an nd_range.
// See reduction.hpp.
template <class Name, class Space, class... Rest>
void launch_reductions(handler &commands, const Space &space, const Rest &...rest);

template <class Call, class Arguments, std::size_t... Index>
void call_rotated(const Call &call, const Arguments &arguments, std::index_sequence<Index...>) {
    call(std::get<sizeof...(Index)>(arguments), std::get<Index>(arguments)...);
}

// Calls with the last argument first, since that is where a launch has its function object.
template <class Call, class... Arguments>
void with_last_first(const Call &call, const Arguments &...arguments) {
    call_rotated(call, std::tie(arguments...),
                 std::make_index_sequence<sizeof...(Arguments) - 1>());
}

} // namespace detail

namespace ext::oneapi::experimental {

template <int Dims> range<Dims> auto_range() { return range<Dims>() + sycl::detail::any_size; }

} // namespace ext::oneapi::experimental
} // namespace sycl
