// Local memory that needs no accessor: sycl_ext_oneapi_work_group_static and
// sycl_ext_oneapi_work_group_scratch_memory.

#pragma once

#include "kernel_properties/properties.hpp"

namespace sycl::ext::oneapi::experimental {

// The compiler knows this class by its name, and gives each group its own copy of every object.
template <class T> class work_group_static final {
    static_assert(std::is_trivially_destructible_v<T> && std::is_trivially_constructible_v<T>,
                  "nothing constructs or destroys local memory");
    static_assert(!std::is_const_v<T> && !std::is_volatile_v<T>, "the type must be unqualified");

public:
    work_group_static() = default;
    work_group_static(const work_group_static &) = delete;
    work_group_static &operator=(const work_group_static &) = delete;

    operator T &() noexcept { return data_; }
    T *operator&() noexcept { return &data_; }

    template <class U = T, sycl::detail::when<!std::is_array_v<U>> = 0>
    work_group_static &operator=(const T &value) noexcept {
        data_ = value;
        return *this;
    }

private:
    T data_;
};

struct work_group_scratch_size : sycl::detail::any_property_key {
    using key_t = work_group_scratch_size;
    constexpr work_group_scratch_size(std::size_t bytes) : size(bytes) {}

    std::size_t size;
};
using work_group_scratch_size_key = work_group_scratch_size;

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {

// Where it lies in the launch's local memory.
inline std::uint32_t &scratch_offset() {
    LOCKSTEP_GROUP_LOCAL static std::uint32_t offset;
    return offset;
}

template <class Value> struct mark<Value, extension::work_group_scratch_size> {
    std::uint32_t offset;

    template <class Space> void prepare(handler &commands, const Space &, const Value &wanted) {
        offset = std::uint32_t(reserve_local(commands, wanted.size, 1));
    }
    LOCKSTEP_GIVES(work_group_scratch_size) void enter() const {
        share_with_group(scratch_offset(), offset);
    }
};

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

LOCKSTEP_NEEDS(work_group_scratch_size) inline void *get_work_group_scratch_memory() {
    if (__lockstep_is_device())
        return static_cast<char *>(__lockstep_local_memory()) + sycl::detail::scratch_offset();
    return nullptr;
}

} // namespace sycl::ext::oneapi::experimental
