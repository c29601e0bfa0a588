// printf in kernels, and the functions of sycl_ext_oneapi_native_math.

#pragma once

#include <cstdio>

#include "../../../detail/builtins/math.hpp"

namespace sycl::ext::oneapi::experimental {

template <class... Args> int printf(const char *format, Args... args) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wformat-security"
    return std::printf(format, static_cast<sycl::detail::widened_t<Args>>(args)...);
#pragma clang diagnostic pop
}

namespace native {
template <class T> T exp2(T x) noexcept { return sycl::exp2(x); }
template <class T> T tanh(T x) noexcept { return sycl::tanh(x); }
} // namespace native

} // namespace sycl::ext::oneapi::experimental
