// HC's devices, queues, futures and errors.

#pragma once

#include <future>

#include "../sycl/sycl.hpp"

namespace hc {

struct runtime_exception : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct invalid_compute_domain : runtime_exception {
    using runtime_exception::runtime_exception;
};

enum access_type {
    access_type_none,
    access_type_read,
    access_type_write,
    access_type_read_write,
    access_type_auto
};

// It is always of something that has ended.
class completion_future {
public:
    bool valid() const { return true; }
    bool is_ready() const { return true; }
    void get() const {}
    void wait() const {}
    template <class Duration> std::future_status wait_for(const Duration &) const {
        return std::future_status::ready;
    }
    template <class Function> void then(const Function &function) const { function(); }
};

namespace detail {

inline sycl::queue &queue() {
    static sycl::queue best;
    return best;
}

} // namespace detail

class accelerator;

class accelerator_view {
public:
    accelerator get_accelerator() const;
    void wait() const {}
    void flush() const {}
    completion_future create_marker() const { return {}; }

    bool operator==(const accelerator_view &) const { return true; }
    bool operator!=(const accelerator_view &) const { return false; }
};

class accelerator {
public:
    static std::vector<accelerator> get_all() { return {accelerator()}; }

    accelerator_view get_default_view() const { return {}; }
    accelerator_view create_view() const { return {}; }

    std::wstring get_device_path() const { return L"lockstep"; }
    std::wstring get_description() const {
        const std::string name = device().get_info<sycl::info::device::name>();
        return {name.begin(), name.end()};
    }
    unsigned get_cu_count() const {
        return device().get_info<sycl::info::device::max_compute_units>();
    }
    std::size_t get_max_tile_static_size() const {
        return device().get_info<sycl::info::device::local_mem_size>();
    }
    bool get_supports_double_precision() const { return device().has(sycl::aspect::fp64); }
    bool get_supports_cpu_shared_memory() const { return sycl::detail::is_on_host(device()); }
    bool get_is_emulated() const { return false; }

    bool operator==(const accelerator &) const { return true; }
    bool operator!=(const accelerator &) const { return false; }

private:
    static sycl::device device() { return detail::queue().get_device(); }
};

inline accelerator accelerator_view::get_accelerator() const { return {}; }

} // namespace hc
