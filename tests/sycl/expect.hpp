// Checks made on the host.

#pragma once

#include <future>

#include <sycl/sycl.hpp>

// Ends the program at once, since a failure may have left commands that never end.
inline void expect(bool holds, int line = __builtin_LINE()) {
    if (!holds) {
        std::fprintf(stderr, "line %d fails\n", line);
        std::_Exit(1);
    }
}

template <class Action>
void expect_error(sycl::errc code, const Action &action, int line = __builtin_LINE()) {
    try {
        action();
    } catch (const sycl::exception &error) {
        return expect(error.code() == code, line);
    }
    expect(false, line);
}

inline bool has_completed(const sycl::event &event) {
    return event.get_info<sycl::info::event::command_execution_status>() ==
           sycl::info::event_command_status::complete;
}

// A command that does not end until it is opened.
class Gate {
public:
    explicit Gate(sycl::queue &queue)
        : event(queue.submit([&](sycl::handler &commands) {
              commands.host_task([opened = opened_.get_future().share()] { opened.wait(); });
          })) {}

    void open() { opened_.set_value(); }

private:
    std::promise<void> opened_;

public:
    const sycl::event event;
};
