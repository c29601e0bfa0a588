// The ways in which memory is reached, and declarations of the classes that reach it.

#pragma once

#include <type_traits>

#include "abi.hpp"

namespace sycl {

enum class access_mode { read, write, read_write, discard_write, discard_read_write, atomic };

enum class target {
    device,
    host_task,
    constant_buffer,
    local,
    host_buffer,
    image,
    host_image,
    // No accessor takes this, but older code names it.
    image_array,
    global_buffer = device
};

namespace access {

using mode = access_mode;
using sycl::target;

enum class placeholder { false_t, true_t };
enum class decorated { no, yes, legacy };
enum class fence_space { local_space, global_space, global_and_local };
enum class address_space {
    global_space,
    local_space,
    constant_space,
    private_space,
    generic_space
};

} // namespace access

template <access_mode Mode> struct mode_tag_t {
    explicit mode_tag_t() = default;
};

template <access_mode Mode, target Target> struct mode_target_tag_t {
    explicit mode_target_tag_t() = default;
};

inline constexpr mode_tag_t<access_mode::read> read_only{};
inline constexpr mode_tag_t<access_mode::read_write> read_write{};
inline constexpr mode_tag_t<access_mode::write> write_only{};
inline constexpr mode_target_tag_t<access_mode::read, target::constant_buffer> read_constant{};
inline constexpr mode_target_tag_t<access_mode::read, target::host_task> read_only_host_task{};
inline constexpr mode_target_tag_t<access_mode::read_write, target::host_task>
    read_write_host_task{};
inline constexpr mode_target_tag_t<access_mode::write, target::host_task> write_only_host_task{};

namespace detail {
template <class T>
inline constexpr access_mode default_mode =
    std::is_const_v<T> ? access_mode::read : access_mode::read_write;
} // namespace detail

template <class T> class buffer_allocator;
template <class T, int Dims = 1, class Allocator = buffer_allocator<std::remove_const_t<T>>>
class LOCKSTEP_VERSIONED buffer;

template <class T, int Dims = 1, access_mode Mode = detail::default_mode<T>,
          target Target = target::device,
          access::placeholder Placeholder = access::placeholder::false_t>
class LOCKSTEP_VERSIONED accessor;
template <class T, int Dims = 1> class LOCKSTEP_VERSIONED local_accessor;
template <class T, int Dims = 1, access_mode Mode = detail::default_mode<T>>
class LOCKSTEP_VERSIONED host_accessor;

} // namespace sycl
