// Events.

#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "exception.hpp"

namespace sycl {

namespace detail {
// Says that an object takes over a reference.
struct adopt {};
} // namespace detail

class event : public detail::backend_object<event> {
public:
    event() noexcept : identity_(lockstep_serial()) {}
    event(const event &other) noexcept : state_(other.state_), identity_(other.identity_) {
        lockstep_event_retain(state_);
    }
    event(event &&other) noexcept { swap(other); }
    event &operator=(event other) noexcept {
        swap(other);
        return *this;
    }
    LOCKSTEP_APART ~event() { lockstep_event_release(state_); }

    // Only those that have not completed.
    std::vector<event> get_wait_list() const {
        std::vector<event> list;
        const auto add = [](void *data, lockstep_event *earlier) noexcept {
            lockstep_event_retain(earlier);
            static_cast<std::vector<event> *>(data)->push_back(event(detail::adopt(), earlier));
        };
        lockstep_event_waits(state_, add, &list);
        return list;
    }

    void wait() const { detail::check(lockstep_event_wait(state_)); }
    static void wait(const std::vector<event> &events) {
        for (const event &one : events)
            one.wait();
    }

    void wait_and_throw() const {
        wait();
        detail::deliver_all();
    }
    static void wait_and_throw(const std::vector<event> &events) {
        wait(events);
        detail::deliver_all();
    }

    template <class Descriptor> typename Descriptor::return_type get_profiling_info() const {
        std::uint64_t time = 0;
        detail::check(lockstep_event_time(state_, Descriptor::status, &time));
        return time;
    }

private:
    friend detail::inside;
    friend detail::factory;
    friend class handler;
    // With one parameter, a braced list of events could be taken for it.
    event(detail::adopt, lockstep_event *owned) noexcept
        : state_(owned), identity_(-reinterpret_cast<std::uintptr_t>(owned)) {}
    std::uint64_t identity() const noexcept { return identity_; }

    void swap(event &other) noexcept {
        std::swap(state_, other.state_);
        std::swap(identity_, other.identity_);
    }

    lockstep_event *state_ = nullptr;
    // A serial number if there is no state, and else the negated address, which is above them all.
    std::uint64_t identity_ = 0;
};

namespace info {

enum class event_command_status {
    submitted = LOCKSTEP_SUBMITTED,
    running = LOCKSTEP_RUNNING,
    complete = LOCKSTEP_COMPLETE
};

namespace event {
LOCKSTEP_INFO(command_execution_status, event_command_status,
              return_type(lockstep_event_status(detail::inside::state(self))))
LOCKSTEP_INFO(reference_count, std::uint32_t, 1)
} // namespace event

namespace event_profiling {

template <std::uint32_t Status> struct time_of {
    using return_type = std::uint64_t;
    static constexpr std::uint32_t status = Status;
};
struct command_submit : time_of<LOCKSTEP_SUBMITTED> {};
struct command_start : time_of<LOCKSTEP_RUNNING> {};
struct command_end : time_of<LOCKSTEP_COMPLETE> {};

} // namespace event_profiling
} // namespace info

namespace detail {

// A parameter that takes an event, a vector of them or a braced list.
class events {
public:
    events() noexcept {}
    events(const event &one) noexcept : events(&one, 1) {}
    // Such as one of oneDPL's futures. The event lives as long as the call that takes this.
    template <class Other, class = std::enable_if_t<std::is_convertible_v<Other, event> &&
                                                    !std::is_base_of_v<event, std::decay_t<Other>>>>
    events(Other &&other, std::optional<event> &&room = {})
        : events(room.emplace(event(static_cast<Other &&>(other)))) {}
    events(const std::vector<event> &list) noexcept : events(list.data(), list.size()) {}
    events(std::initializer_list<event> list) noexcept : events(list.begin(), list.size()) {}

    const event *begin() const noexcept { return first_; }
    const event *end() const noexcept { return first_ + count_; }

private:
    events(const event *first, std::size_t count) noexcept : first_(first), count_(count) {}

    const event *first_ = nullptr;
    std::size_t count_ = 0;
};

} // namespace detail
} // namespace sycl

template <> struct std::hash<sycl::event> : sycl::detail::identity_hash {};
