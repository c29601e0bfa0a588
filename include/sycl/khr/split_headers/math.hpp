// A part of SYCL, as sycl_khr_split_headers names it.

#include "../../detail/builtins/common.hpp"
#include "../../detail/builtins/geometric.hpp"
#include "../../detail/builtins/integer.hpp"
#include "../../detail/builtins/math.hpp"
#include "../../detail/builtins/native.hpp"
#include "../../detail/builtins/relational.hpp"
