// sycl_khr_max_work_group_queries.

#pragma once

#include "../ext/oneapi/device_queries.hpp"

namespace sycl::khr::info::device {

struct max_work_group_range_size : ext::oneapi::experimental::info::device::max_global_work_groups {
};

template <int Dims = 3> struct max_work_group_range {
    using return_type = range<Dims>;
    static return_type of(const sycl::device &self) {
        return return_type() + max_work_group_range_size::of(self);
    }
};

} // namespace sycl::khr::info::device
