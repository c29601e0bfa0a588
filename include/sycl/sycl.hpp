// SYCL 2020, for `lockstep c++`.

#pragma once

// Programs expect these to come with SYCL.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../lockstep/compiler.hpp"

#define SYCL_IMPLEMENTATION_LOCKSTEP 1
#undef SYCL_EXTERNAL
#define SYCL_EXTERNAL LOCKSTEP_EXTERNAL

#include "detail/access.hpp"
#include "detail/atomic.hpp"
#include "detail/builtins/common.hpp"
#include "detail/builtins/geometric.hpp"
#include "detail/builtins/integer.hpp"
#include "detail/builtins/math.hpp"
#include "detail/builtins/native.hpp"
#include "detail/builtins/relational.hpp"
#include "detail/bundle_functions.hpp"
#include "detail/copyable.hpp"
#include "detail/group_algorithms.hpp"
#include "detail/hierarchical.hpp"
#include "detail/info.hpp"
#include "detail/older_aliases.hpp"
#include "detail/reduction.hpp"
#include "detail/span.hpp"
#include "detail/stream.hpp"
#include "detail/usm.hpp"
#include "detail/values/aliases.hpp"
#include "ext/oneapi/bfloat16_math.hpp"
#include "ext/oneapi/device_queries.hpp"
#include "ext/oneapi/dot_product.hpp"
#include "ext/oneapi/experimental/builtins.hpp"
#include "ext/oneapi/free_function_queries.hpp"
#include "ext/oneapi/group_local_memory.hpp"
#include "ext/oneapi/older_names.hpp"
#include "ext/oneapi/spirv_operations.hpp"
#include "ext/oneapi/sub_group_mask.hpp"
