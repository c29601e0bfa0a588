// printf in kernels.

#pragma once

#include <cstdio>

#include "../../../detail/values/half.hpp"

namespace sycl::ext::oneapi::experimental {

template <class... Args> int printf(const char *format, Args... args) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wformat-security"
    return std::printf(format, static_cast<sycl::detail::widened_t<Args>>(args)...);
#pragma clang diagnostic pop
}

} // namespace sycl::ext::oneapi::experimental
