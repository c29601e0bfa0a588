// sycl_khr_free_function_commands.

#pragma once

#include "../detail/free_commands.hpp"
#include "../ext/oneapi/kernel_properties/properties.hpp"

namespace sycl::khr {

using namespace sycl::detail::free_commands;

template <class Group> event submit_tracked(queue target, Group &&group) {
    return target.submit(std::forward<Group>(group));
}

template <class Target, class... Rest, detail::if_target<Target> = 0>
void launch_task(Target &&target, const Rest &...rest) {
    detail::launch_task_on<detail::unnamed>(target, rest...);
}

// One for each number of dimensions, so that a number or a braced list can be the range.
#define LOCKSTEP_LAUNCH_FUNCTIONS(suffix, Dims)                                                    \
    template <class Target, class... Rest, detail::if_target<Target> = 0>                          \
    void launch##suffix(Target &&target, range<Dims> space, const Rest &...rest) {                 \
        detail::launch_on<detail::unnamed>(target, space, detail::extension::empty_properties_t(), \
                                           rest...);                                               \
    }                                                                                              \
    template <class Target, class... Rest, detail::if_target<Target> = 0>                          \
    void launch_grouped##suffix(Target &&target, range<Dims> global, range<Dims> local,            \
                                const Rest &...rest) {                                             \
        detail::launch_on<detail::unnamed>(target, nd_range<Dims>(global, local),                  \
                                           detail::extension::empty_properties_t(), rest...);      \
    }
LOCKSTEP_LAUNCH_FUNCTIONS(, 1)
LOCKSTEP_LAUNCH_FUNCTIONS(, 2)
LOCKSTEP_LAUNCH_FUNCTIONS(, 3)
LOCKSTEP_LAUNCH_FUNCTIONS(_reduce, 1)
LOCKSTEP_LAUNCH_FUNCTIONS(_reduce, 2)
LOCKSTEP_LAUNCH_FUNCTIONS(_reduce, 3)
#undef LOCKSTEP_LAUNCH_FUNCTIONS

template <class Target, detail::if_target<Target> = 0> void command_barrier(Target &&target) {
    detail::submit_to(target, [](auto &commands) { commands.ext_oneapi_barrier(); });
}
template <class Target, detail::if_target<Target> = 0>
void event_barrier(Target &&target, detail::events after) {
    detail::submit_to(target, [&](auto &commands) { commands.ext_oneapi_barrier(after); });
}

} // namespace sycl::khr
