// sycl_ext_oneapi_enqueue_functions: commands as free functions, which give no event.

#pragma once

#include "../../../detail/free_commands.hpp"
#include "../kernel_properties/properties.hpp"

namespace sycl::ext::oneapi::experimental {

using sycl::detail::free_commands::copy, sycl::detail::free_commands::fill;
using sycl::detail::free_commands::mem_advise, sycl::detail::free_commands::memcpy;
using sycl::detail::free_commands::memset, sycl::detail::free_commands::prefetch;
using sycl::detail::free_commands::submit;

template <class Values, class Group> void submit(queue target, properties<Values>, Group &&group) {
    target.submit(std::forward<Group>(group));
}
template <class Group> event submit_with_event(queue target, Group &&group) {
    return target.submit(std::forward<Group>(group));
}
template <class Values, class Group>
event submit_with_event(queue target, properties<Values>, Group &&group) {
    return target.submit(std::forward<Group>(group));
}

template <class Space, class Properties = empty_properties_t> class launch_config {
public:
    launch_config(Space space, Properties given = {}) : state_(space, given) {}

private:
    friend sycl::detail::inside;
    std::pair<Space, Properties> state_;
};

template <class Name = sycl::detail::unnamed, class Target, class... Rest,
          sycl::detail::if_target<Target> = 0>
void single_task(Target &&target, const Rest &...rest) {
    sycl::detail::launch_task_on<Name>(target, rest...);
}

#define LOCKSTEP_LAUNCH_FUNCTION(name, Space)                                                      \
    template <class Name = sycl::detail::unnamed, class Target, int Dims, class... Rest,           \
              sycl::detail::if_target<Target> = 0>                                                 \
    void name(Target &&target, Space<Dims> space, const Rest &...rest) {                           \
        sycl::detail::launch_on<Name>(target, space, empty_properties_t(), rest...);               \
    }                                                                                              \
    template <class Name = sycl::detail::unnamed, class Target, int Dims, class Properties,        \
              class... Rest, sycl::detail::if_target<Target> = 0>                                  \
    void name(Target &&target, launch_config<Space<Dims>, Properties> how, const Rest &...rest) {  \
        const auto &[space, given] = sycl::detail::inside::state(how);                             \
        sycl::detail::launch_on<Name>(target, space, given, rest...);                              \
    }
LOCKSTEP_LAUNCH_FUNCTION(parallel_for, range)
LOCKSTEP_LAUNCH_FUNCTION(nd_launch, nd_range)
#undef LOCKSTEP_LAUNCH_FUNCTION

template <class Target, sycl::detail::if_target<Target> = 0> void barrier(Target &&target) {
    sycl::detail::submit_to(target, [](auto &commands) { commands.ext_oneapi_barrier(); });
}
template <class Target, sycl::detail::if_target<Target> = 0>
void partial_barrier(Target &&target, sycl::detail::events after) {
    sycl::detail::submit_to(target, [&](auto &commands) { commands.ext_oneapi_barrier(after); });
}
template <class Target, class Graph, sycl::detail::if_target<Target> = 0>
void execute_graph(Target &&target, const Graph &finished) {
    sycl::detail::submit_to(target, [&](auto &commands) { commands.ext_oneapi_graph(finished); });
}

} // namespace sycl::ext::oneapi::experimental
