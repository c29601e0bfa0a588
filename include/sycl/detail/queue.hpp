// Queues, and their shortcuts for command groups that do one thing.

#pragma once

#include <optional>

#include "handler.hpp"

namespace sycl {

namespace ext::oneapi::experimental {

// See graph.hpp.
enum class queue_state { executing, recording };
enum class graph_state { modifiable, executable };
template <graph_state State = graph_state::modifiable> class command_graph;

} // namespace ext::oneapi::experimental

class queue : public detail::backend_object<queue>, public detail::with_properties<queue> {
    using events = detail::events;
    template <class First>
    using unless_events = detail::when<!std::is_convertible_v<First, events>>;
    template <class T, class Properties> using global = handler::global<T, Properties>;

public:
    LOCKSTEP_APART explicit queue(const property_list &properties = {})
        : queue(device(), properties) {}
    explicit queue(const async_handler &on_error, const property_list &properties = {})
        : queue(device(), on_error, properties) {}

    explicit queue(const device &where, const property_list &properties = {})
        : queue(where, async_handler(), properties) {}
    LOCKSTEP_APART explicit queue(const device &where, const async_handler &on_error,
                                  const property_list &properties = {})
        : queue(platform().khr_get_default_context(), where, on_error, properties) {}

    explicit queue(const context &owner, const device &where, const property_list &properties = {})
        : queue(owner, where, async_handler(), properties) {}
    LOCKSTEP_APART explicit queue(const context &owner, const device &where,
                                  const async_handler &on_error,
                                  const property_list &properties = {})
        : state_(new detail::queue_state(owner, where, on_error, properties)) {}

    template <class Selector, detail::when_selector<Selector> = 0>
    explicit queue(const Selector &selector, const property_list &properties = {})
        : queue(device(selector), properties) {}
    template <class Selector, detail::when_selector<Selector> = 0>
    explicit queue(const Selector &selector, const async_handler &on_error,
                   const property_list &properties = {})
        : queue(device(selector), on_error, properties) {}
    template <class Selector, detail::when_selector<Selector> = 0>
    explicit queue(const context &owner, const Selector &selector,
                   const property_list &properties = {})
        : queue(owner, device(selector), properties) {}
    template <class Selector, detail::when_selector<Selector> = 0>
    explicit queue(const context &owner, const Selector &selector, const async_handler &on_error,
                   const property_list &properties = {})
        : queue(owner, device(selector), on_error, properties) {}

    context get_context() const { return state_->owner; }
    device get_device() const { return state_->where; }
    bool is_in_order() const { return has_property<property::queue::in_order>(); }
    bool is_host() const { return false; }
    bool khr_empty() const { return lockstep_queue_is_empty(state_->handle); }
    bool ext_oneapi_empty() const { return khr_empty(); }

    // Commands start as soon as they are ready.
    void khr_flush() const {}
    void ext_oneapi_prod() {}

    template <class Group> event submit(Group group) {
        handler commands(*state_);
        group(commands);
        return commands.submit();
    }
    // A command never falls back to the second queue.
    template <class Group> event submit(Group group, const queue &) {
        return submit(std::move(group));
    }

    void wait() { detail::check(lockstep_queue_wait(state_->handle)); }
    void throw_asynchronous() {
        if (lockstep_failures *failures = lockstep_failures_take(state_->handle))
            detail::deliver(failures);
    }
    void wait_and_throw() {
        wait();
        throw_asynchronous();
    }

// The body of a shortcut whose parameter `after` gives its dependencies.
#define LOCKSTEP_SUBMIT(...)                                                                       \
    handler commands(*state_);                                                                     \
    commands.depends_on(after);                                                                    \
    commands.__VA_ARGS__;                                                                          \
    return commands.submit()

    template <class Name = detail::unnamed, class Functor>
    event single_task(const Functor &functor) {
        return single_task<Name>(events(), functor);
    }
    template <class Name = detail::unnamed, class Functor>
    event single_task(events after, const Functor &functor) {
        LOCKSTEP_SUBMIT(single_task<Name>(functor));
    }
    template <class Name = detail::unnamed, class Values, class Functor>
    event single_task(ext::oneapi::experimental::properties<Values> given, const Functor &functor) {
        return single_task<Name>(events(), given, functor);
    }
    template <class Name = detail::unnamed, class Values, class Functor>
    event single_task(events after, ext::oneapi::experimental::properties<Values> given,
                      const Functor &functor) {
        LOCKSTEP_SUBMIT(single_task<Name>(given, functor));
    }

#define LOCKSTEP_PARALLEL_FOR(Space, ...)                                                          \
    template <class Name = detail::unnamed, __VA_ARGS__ First, class... Rest,                      \
              unless_events<First> = 0>                                                            \
    event parallel_for(Space space, First &&first, Rest &&...rest) {                               \
        return parallel_for<Name>(space, events(), first, rest...);                                \
    }                                                                                              \
    template <class Name = detail::unnamed, __VA_ARGS__... Rest>                                   \
    event parallel_for(Space space, events after, Rest &&...rest) {                                \
        LOCKSTEP_SUBMIT(parallel_for<Name>(space, rest...));                                       \
    }
    LOCKSTEP_PARALLEL_FOR(range<1>, class)
    LOCKSTEP_PARALLEL_FOR(range<2>, class)
    LOCKSTEP_PARALLEL_FOR(range<3>, class)
    LOCKSTEP_PARALLEL_FOR(nd_range<Dims>, int Dims, class)
#undef LOCKSTEP_PARALLEL_FOR

    event memcpy(void *to, const void *from, std::size_t size, events after = {}) {
        LOCKSTEP_SUBMIT(memcpy(to, from, size));
    }
    template <class T> event copy(const T *from, T *to, std::size_t count, events after = {}) {
        LOCKSTEP_SUBMIT(copy(from, to, count));
    }
    event memset(void *to, int value, std::size_t size, events after = {}) {
        LOCKSTEP_SUBMIT(memset(to, value, size));
    }
    template <class T>
    event fill(void *to, const T &pattern, std::size_t count, events after = {}) {
        LOCKSTEP_SUBMIT(fill(to, pattern, count));
    }
    event prefetch(const void *address, std::size_t size, events after = {}) {
        LOCKSTEP_SUBMIT(prefetch(address, size));
    }
    event mem_advise(const void *address, std::size_t size, int advice, events after = {}) {
        LOCKSTEP_SUBMIT(mem_advise(address, size, advice));
    }
    event ext_oneapi_memcpy2d(void *to, std::size_t to_pitch, const void *from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              events after = {}) {
        LOCKSTEP_SUBMIT(ext_oneapi_memcpy2d(to, to_pitch, from, from_pitch, width, height));
    }
    template <class T>
    event ext_oneapi_copy2d(const T *from, std::size_t from_pitch, T *to, std::size_t to_pitch,
                            std::size_t width, std::size_t height, events after = {}) {
        LOCKSTEP_SUBMIT(ext_oneapi_copy2d(from, from_pitch, to, to_pitch, width, height));
    }
    event ext_oneapi_memset2d(void *to, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, events after = {}) {
        LOCKSTEP_SUBMIT(ext_oneapi_memset2d(to, pitch, value, width, height));
    }
    template <class T>
    event ext_oneapi_fill2d(void *to, std::size_t pitch, const T &pattern, std::size_t width,
                            std::size_t height, events after = {}) {
        LOCKSTEP_SUBMIT(ext_oneapi_fill2d(to, pitch, pattern, width, height));
    }
    template <class Graph> event ext_oneapi_graph(const Graph &finished, events after = {}) {
        LOCKSTEP_SUBMIT(ext_oneapi_graph(finished));
    }

    template <class T, class Properties>
    event memcpy(global<T, Properties> &to, const void *from, std::size_t size = sizeof(T),
                 std::size_t offset = 0, events after = {}) {
        LOCKSTEP_SUBMIT(memcpy(to, from, size, offset));
    }
    template <class T, class Properties>
    event memcpy(void *to, const global<T, Properties> &from, std::size_t size = sizeof(T),
                 std::size_t offset = 0, events after = {}) {
        LOCKSTEP_SUBMIT(memcpy(to, from, size, offset));
    }
    template <class T, class Properties>
    event copy(const std::remove_all_extents_t<T> *from, global<T, Properties> &to,
               std::size_t count = sizeof(T) / sizeof(std::remove_all_extents_t<T>),
               std::size_t start = 0, events after = {}) {
        LOCKSTEP_SUBMIT(copy(from, to, count, start));
    }
    template <class T, class Properties>
    event copy(const global<T, Properties> &from, std::remove_all_extents_t<T> *to,
               std::size_t count = sizeof(T) / sizeof(std::remove_all_extents_t<T>),
               std::size_t start = 0, events after = {}) {
        LOCKSTEP_SUBMIT(copy(from, to, count, start));
    }
#undef LOCKSTEP_SUBMIT

    // The handler's operations on accessors.
    template <class From, class To>
    auto copy(const From &from, const To &to)
        -> decltype(std::declval<handler &>().copy(from, to), event()) {
        return submit([&](handler &commands) { commands.copy(from, to); });
    }
    template <class To> event fill(const To &to, const typename To::value_type &pattern) {
        return submit([&](handler &commands) { commands.fill(to, pattern); });
    }
    template <class Accessor> event update_host(const Accessor &stale) {
        return submit([&](handler &commands) { commands.update_host(stale); });
    }

    event ext_oneapi_submit_barrier() {
        return submit([](handler &commands) { commands.ext_oneapi_barrier(); });
    }
    event ext_oneapi_submit_barrier(events after) {
        return submit([&](handler &commands) { commands.ext_oneapi_barrier(after); });
    }

    // A barrier stands for the last command, so that no other submission has to note its event.
    template <class Event = event> std::optional<Event> ext_oneapi_get_last_event() const {
        demand_order();
        if (khr_empty() && !is_recording())
            return std::nullopt;
        return queue(*this).ext_oneapi_submit_barrier();
    }
    void ext_oneapi_set_external_event(const event &earlier) {
        demand_order();
        ext_oneapi_submit_barrier(earlier);
    }

    ext::oneapi::experimental::queue_state ext_oneapi_get_state() const {
        return ext::oneapi::experimental::queue_state(is_recording());
    }
    template <class Graph = ext::oneapi::experimental::command_graph<>>
    Graph ext_oneapi_get_graph() const {
        return detail::factory::make<Graph>(detail::adopt(), lockstep_queue_graph(state_->handle),
                                            *this);
    }

private:
    friend detail::inside;
    bool is_recording() const { return detail::command(*state_).is_recorded(); }
    void demand_order() const {
        detail::demand(is_in_order(), errc::invalid, "only an in-order queue has a last command");
    }
    const void *identity() const noexcept { return state_.get(); }

    std::shared_ptr<const detail::queue_state> state_;
};

namespace info::queue {
LOCKSTEP_INFO(context, sycl::context, self.get_context())
LOCKSTEP_INFO(device, sycl::device, self.get_device())
LOCKSTEP_INFO(reference_count, std::uint32_t, 1)
} // namespace info::queue

namespace ext::oneapi::experimental {

inline event submit_profiling_tag(queue timed) {
    return timed.submit([](handler &commands) {
        commands.ext_oneapi_barrier();
        sycl::detail::handler_access::command_of(commands).order |= LOCKSTEP_TIMED;
    });
}

} // namespace ext::oneapi::experimental

} // namespace sycl

template <> struct std::hash<sycl::queue> : sycl::detail::identity_hash {};
