// What the classes with reference semantics share.

#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>

#include "../../lockstep/runtime.h"
#include "abi.hpp"
#include "index.hpp"

// For plumbing that gains nothing from being inlined, while every file would pay to optimize it.
#define LOCKSTEP_APART __attribute__((noinline, minsize))

namespace sycl {

// Every object belongs to the first. The others let code that tests for them compile.
enum class backend {
    opencl = 1,
    ext_oneapi_level_zero,
    ext_oneapi_cuda,
    ext_oneapi_hip,
    ext_oneapi_native_cpu,
    all
};

template <class Traits>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out, backend which) {
    constexpr const char *names[] = {"opencl",         "ext_oneapi_level_zero", "ext_oneapi_cuda",
                                     "ext_oneapi_hip", "ext_oneapi_native_cpu", "all"};
    return out << names[int(which) - 1];
}

namespace detail {

// Lets the library's classes see into each other.
struct inside {
    template <class T> static auto identity(const T &object) noexcept { return object.identity(); }
    template <class T> static const auto &state(const T &object) noexcept { return object.state_; }
};

// Copies of a `Self` are equal.
template <class Self> struct by_reference {
    friend bool operator==(const Self &a, const Self &b) noexcept {
        return inside::identity(a) == inside::identity(b);
    }
    friend bool operator!=(const Self &a, const Self &b) noexcept { return !(a == b); }
};

template <class Self> struct backend_object : by_reference<Self> {
    backend get_backend() const noexcept { return backend::opencl; }

    // Each descriptor knows how to get its answer.
    template <class Descriptor> typename Descriptor::return_type get_info() const {
        return Descriptor::of(static_cast<const Self &>(*this));
    }
    template <class Descriptor> typename Descriptor::return_type get_backend_info() const {
        return get_info<Descriptor>();
    }
};

struct identity_hash {
    template <class T> std::size_t operator()(const T &object) const noexcept {
        return std::size_t(inside::identity(object));
    }
};

// Hands an object that was made with `new` to the library.
template <class T> lockstep_kept give(T *object) noexcept {
    return {object, [](void *data) { delete static_cast<T *>(data); }};
}

} // namespace detail
} // namespace sycl

// A descriptor for get_info. Its answer is an expression of `self`, and is compiled only if used.
#define LOCKSTEP_INFO(name, type, ...)                                                             \
    struct name {                                                                                  \
        using return_type = type;                                                                  \
        template <class Object, class Result = return_type>                                        \
        static Result of([[maybe_unused]] const Object &self) {                                    \
            return __VA_ARGS__;                                                                    \
        }                                                                                          \
    };
