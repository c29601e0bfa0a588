// Device queries from extensions, by which programs size their launches, and a thread's own device.

#pragma once

#include <climits>

#include "../../detail/info.hpp"

namespace sycl::ext::oneapi {

namespace info::device {

struct num_compute_units {
    using return_type = std::size_t;
    static return_type of(const sycl::device &self) {
        return sycl::info::device::max_compute_units::of(self);
    }
};

} // namespace info::device

namespace experimental::info::device {

// A device takes more, but programs keep these numbers in an `int`.
struct max_global_work_groups {
    using return_type = std::size_t;
    static return_type of(const sycl::device &) { return INT_MAX; }
};

template <int Dims> struct max_work_groups {
    using return_type = id<Dims>;
    static return_type of(const sycl::device &self) {
        return return_type() + max_global_work_groups::of(self);
    }
};

} // namespace experimental::info::device

namespace experimental::this_thread {

template <class Device = sycl::device> Device get_current_device() {
    return Device::get_devices().at(lockstep_current_device());
}
inline void set_current_device(const sycl::device &chosen) {
    lockstep_set_current_device(sycl::detail::inside::state(chosen));
}

} // namespace experimental::this_thread
} // namespace sycl::ext::oneapi
