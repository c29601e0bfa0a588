// A part of SYCL, as sycl_khr_split_headers names it.

#include "../../detail/context.hpp"
