// A part of SYCL, as sycl_khr_split_headers names it.

#include "../../detail/copyable.hpp"
#include "../../detail/device.hpp"
#include "../../detail/functional.hpp"
#include "../../detail/group.hpp"
#include "../../detail/property.hpp"
