// Reduction variables, and the launches of kernels that have them.

#pragma once

#include <algorithm>
#include <tuple>

#include "accessor.hpp"
#include "handler.hpp"
#include "launch.hpp"
#include "reducer.hpp"
#include "span.hpp"

namespace sycl {

namespace detail {

template <int Dims, std::size_t Count, class Target, class Combiner>
auto make_reduction(const Target &target, const Combiner &combiner,
                    const property_list &properties) {
    static_assert(Count != dynamic_extent, "a reduction needs a span of fixed extent");
    const bool ignores_first_value =
        properties.has_property<property::reduction::initialize_to_identity>();
    demand(!ignores_first_value || Combiner::has_identity, errc::invalid,
           "initialize_to_identity needs a reduction with an identity");
    return reduction_variable<Target, Combiner, Dims, Count>{target, combiner, ignores_first_value};
}

template <class T, int Dims, class Allocator>
auto sole_element(buffer<T, Dims, Allocator> &variable, handler &commands) {
    demand(variable.size() == 1, errc::invalid, "a reduction's buffer must have one element");
    return accessor<T, Dims, access_mode::read_write>(variable, commands);
}

// Tells a call with an identity from one with properties.
template <class Op> using if_operation = when<!is_property_v<Op> && !__is_same(Op, property_list)>;

} // namespace detail

template <class T, class Op>
auto reduction(T *variable, Op op, const property_list &properties = {}) {
    return detail::make_reduction<0, 1>(variable, detail::combiner_for<T>(op), properties);
}

template <class T, class Op, detail::if_operation<Op> = 0>
auto reduction(T *variable, const std::common_type_t<T> &identity, Op op,
               const property_list &properties = {}) {
    return detail::make_reduction<0, 1>(variable, detail::monoid<T, Op>{op, identity}, properties);
}

template <class T, std::size_t Count, class Op>
auto reduction(span<T, Count> variables, Op op, const property_list &properties = {}) {
    return detail::make_reduction<1, Count>(variables.data(), detail::combiner_for<T>(op),
                                            properties);
}

template <class T, std::size_t Count, class Op, detail::if_operation<Op> = 0>
auto reduction(span<T, Count> variables, const std::common_type_t<T> &identity, Op op,
               const property_list &properties = {}) {
    return detail::make_reduction<1, Count>(variables.data(), detail::monoid<T, Op>{op, identity},
                                            properties);
}

template <class T, int Dims, class Allocator, class Op>
auto reduction(buffer<T, Dims, Allocator> variable, handler &commands, Op op,
               const property_list &properties = {}) {
    return detail::make_reduction<0, 1>(detail::sole_element(variable, commands),
                                        detail::combiner_for<T>(op), properties);
}

template <class T, int Dims, class Allocator, class Op, detail::if_operation<Op> = 0>
auto reduction(buffer<T, Dims, Allocator> variable, handler &commands,
               const std::common_type_t<T> &identity, Op op, const property_list &properties = {}) {
    return detail::make_reduction<0, 1>(detail::sole_element(variable, commands),
                                        detail::monoid<T, Op>{op, identity}, properties);
}

namespace ext::oneapi {
using sycl::reduction;
} // namespace ext::oneapi

namespace detail {

inline lockstep_reduction_plan plan_reduction(handler &commands, std::size_t points,
                                              std::size_t values) {
    return lockstep_plan_reduction(inside::state(handler_access::device(commands)), points, values);
}

inline launch_shape shape_of(const lockstep_reduction_plan &plan, std::size_t groups) {
    return shape_of(nd_range<1>(groups * plan.items, plan.items));
}

// Visits this work-item's share of the group's `block` consecutive points of `extent`.
template <int Dims, class Visit>
void visit_block(const reduction_place &at, range<Dims> extent, std::size_t block,
                 const Visit &visit) {
    std::size_t first = at.group * block;
    const std::size_t last = std::min(first + block, extent.size()), columns = extent[Dims - 1];
    if (Dims == 1 || 2 * columns < at.items) {
        // Whole turns need no test, so several of them can have their loads under way at once.
        for (std::size_t turns = Dims == 1 ? (last - first) / at.items : 0; turns; turns--) {
            visit(delinearize(first + at.me, extent));
            first += at.items;
        }
        share_out(last - first, at.me, at.items,
                  [&](std::size_t i) { visit(delinearize(first + i, extent)); });
    } else if constexpr (Dims > 1) {
        // Along a row, neighbouring work-items have neighbouring points and nothing is divided.
        while (first < last) {
            const id<Dims> start = delinearize(first, extent);
            const std::size_t run = std::min(last - first, columns - start[Dims - 1]);
            share_out(run, at.me, at.items, [&](std::size_t i) {
                id<Dims> point = start;
                point[Dims - 1] += i;
                visit(point);
            });
            first += run;
        }
    }
}

template <class... Variables> class prepare_reductions;
template <class... Variables> class finish_reductions;

// Surrounds `launch_main(variables...)`, which starts `groups` groups, with what the variables
// need.
template <class Launch, class... Variables>
void launch_in_stages(handler &commands, std::size_t groups, const Launch &launch_main,
                      Variables... variables) {
    constexpr std::size_t atomic_count = std::max({Variables::is_atomic * Variables::count...});
    constexpr std::size_t private_count = std::max({!Variables::is_atomic * Variables::count...});
    if constexpr (atomic_count != 0) {
        auto prepare = [=] { (variables.prepare(here::global_id<1>()), ...); };
        if (((Variables::is_atomic && variables.ignores_first_value) || ...))
            handler_access::launch<prepare_reductions<Variables...>, decltype(prepare)>(
                commands, prepare, shape_of(range<1>(atomic_count)));
    }
    auto reserve = [&](auto &variable) {
        using partial = std::remove_pointer_t<decltype(variable.partials)>;
        if (!variable.is_atomic && groups > 1)
            variable.partials = handler_access::allocate_temporary<partial>(
                commands, variable.count * groups * sizeof(partial), alignof(partial));
    };
    (reserve(variables), ...);
    launch_main(variables...);
    if constexpr (private_count != 0) {
        auto finish = [=] { (variables.finish(reduction_place::of_this_item<1>(), groups), ...); };
        if (groups != 1)
            handler_access::launch<finish_reductions<Variables...>, decltype(finish)>(
                commands, finish, shape_of(plan_reduction(commands, groups, 1), private_count));
    }
}

template <class Name, int Dims, class Functor, class... Variables>
void launch_reducing(handler &commands, range<Dims> extent, const Functor &functor,
                     const Variables &...requested) {
    const auto plan = plan_reduction(commands, extent.size(), (Variables::count + ...));
    const std::size_t groups = plan.groups, block = plan.block;
    auto launch_main = [&](const Variables &...variables) {
        auto body = [functor, extent, block, variables...] {
            const auto at = reduction_place::of_this_item<1>();
            auto work = [&](auto &...reducers) {
                visit_block(at, extent, block, [&](id<Dims> point) {
                    call_range_kernel(functor, point, extent, {}, reducers...);
                });
            };
            with_reducers(at, work, variables...);
        };
        handler_access::launch<Name, Functor>(commands, body, shape_of(plan, groups));
    };
    launch_in_stages(commands, groups, launch_main, requested...);
}

template <class Name, int Dims, class Functor, class... Variables>
void launch_reducing(handler &commands, const nd_range<Dims> &given, const Functor &functor,
                     const Variables &...requested) {
    const nd_range<Dims> space = with_known_groups(given);
    auto launch_main = [&](const Variables &...variables) {
        auto body = [functor, variables...] {
            auto work = [&](auto &...reducers) {
                auto argument = factory::make<nd_item<Dims>>(nullptr);
                call_kernel(functor, argument, reducers...);
            };
            with_reducers(reduction_place::of_this_item<Dims>(), work, variables...);
        };
        handler_access::launch<Name, Functor>(commands, body, shape_of(space));
    };
    // The launch itself refuses an empty group.
    const bool has_groups = space.get_local_range().size() != 0;
    launch_in_stages(commands, has_groups ? space.get_group_range().size() : 0, launch_main,
                     requested...);
}

template <class Name, class Space, class... Rest>
void launch_reductions(handler &commands, const Space &space, const Rest &...rest) {
    with_last_first([&](const auto &...all) { launch_reducing<Name>(commands, space, all...); },
                    rest...);
}

} // namespace detail
} // namespace sycl
