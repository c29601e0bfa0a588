// The commands as free functions, which two extensions have in common.

#pragma once

#include "queue.hpp"

namespace sycl::detail {

// A command's first parameter is a handler, or a queue, which gets a command group of its own.
template <class Target>
using if_target = when<std::is_same_v<std::decay_t<Target>, handler> ||
                       std::is_same_v<std::decay_t<Target>, queue>>;

template <class Target, class Group> void submit_to(Target &target, const Group &group) {
    if constexpr (std::is_same_v<Target, handler>)
        group(target);
    else
        queue(target).submit(group);
}

// `rest` is a kernel's arguments, or else the reductions of a function object.
template <class Name, class Target, class Space, class Properties, class Functor, class... Rest>
void launch_on(Target &target, const Space &space, const Properties &given, const Functor &functor,
               const Rest &...rest) {
    submit_to(target, [&](auto &commands) {
        if constexpr (std::is_same_v<Functor, kernel>) {
            commands.set_args(rest...);
            commands.parallel_for(space, functor);
        } else {
            commands.template parallel_for<Name>(space, given, rest..., functor);
        }
    });
}

template <class Name, class Target, class Functor, class... Arguments>
void launch_task_on(Target &target, const Functor &functor, const Arguments &...arguments) {
    submit_to(target, [&](auto &commands) {
        commands.set_args(arguments...);
        commands.template single_task<Name>(functor);
    });
}

namespace free_commands {

// The handler's function of the same name.
#define LOCKSTEP_FORWARD(name)                                                                     \
    template <class Target, class... Arguments, if_target<Target> = 0>                             \
    void name(Target &&target, Arguments &&...arguments) {                                         \
        submit_to(target, [&](auto &commands) { commands.name(arguments...); });                   \
    }
LOCKSTEP_FORWARD(memcpy)
LOCKSTEP_FORWARD(copy)
LOCKSTEP_FORWARD(memset)
LOCKSTEP_FORWARD(fill)
LOCKSTEP_FORWARD(update_host)
LOCKSTEP_FORWARD(prefetch)
LOCKSTEP_FORWARD(mem_advise)
#undef LOCKSTEP_FORWARD

template <class Group> void submit(queue target, Group &&group) {
    target.submit(std::forward<Group>(group));
}

} // namespace free_commands
} // namespace sycl::detail
