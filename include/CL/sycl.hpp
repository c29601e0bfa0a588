// SYCL under its names from version 1.2.1.

#pragma once

#include "../sycl/sycl.hpp"

namespace cl {
namespace sycl = ::sycl;
} // namespace cl
