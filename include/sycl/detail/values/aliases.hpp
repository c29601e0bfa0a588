// Short names for scalar, vector and array types. Naming a type does not instantiate it.

#pragma once

#include "half.hpp"
#include "marray.hpp"
#include "vec.hpp"

#define LOCKSTEP_LENGTHS(Template, name, T)                                                        \
    using name##2 = Template<T, 2>;                                                                \
    using name##3 = Template<T, 3>;                                                                \
    using name##4 = Template<T, 4>;                                                                \
    using name##8 = Template<T, 8>;                                                                \
    using name##16 = Template<T, 16>;

// clang-format off
#define LOCKSTEP_ELEMENT_TYPES(M)                                                                  \
    M(char, std::int8_t) M(short, std::int16_t) M(int, std::int32_t) M(long, std::int64_t)         \
    M(uchar, std::uint8_t) M(ushort, std::uint16_t) M(uint, std::uint32_t) M(ulong, std::uint64_t) \
    M(half, half) M(float, float) M(double, double)
// clang-format on

#define LOCKSTEP_CONTAINERS(name, T)                                                               \
    LOCKSTEP_LENGTHS(vec, name, T) LOCKSTEP_LENGTHS(marray, m##name, T)
#define LOCKSTEP_OPENCL_SCALAR(name, T) using cl_##name = T;
#define LOCKSTEP_OPENCL_VECTORS(name, T) LOCKSTEP_LENGTHS(vec, cl_##name, T)

namespace sycl {

using byte = std::uint8_t;

LOCKSTEP_ELEMENT_TYPES(LOCKSTEP_CONTAINERS)
LOCKSTEP_LENGTHS(marray, mbool, bool)

namespace opencl {
using cl_bool = bool;
LOCKSTEP_ELEMENT_TYPES(LOCKSTEP_OPENCL_SCALAR)
} // namespace opencl

// The names of SYCL 1.2.1.
using schar = signed char;
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
using longlong = long long;
using ulonglong = unsigned long long;
LOCKSTEP_LENGTHS(vec, schar, schar)
LOCKSTEP_LENGTHS(vec, longlong, longlong)
LOCKSTEP_LENGTHS(vec, ulonglong, ulonglong)
using opencl::cl_bool;
LOCKSTEP_ELEMENT_TYPES(LOCKSTEP_OPENCL_SCALAR)
LOCKSTEP_ELEMENT_TYPES(LOCKSTEP_OPENCL_VECTORS)

} // namespace sycl

#undef LOCKSTEP_OPENCL_VECTORS
#undef LOCKSTEP_OPENCL_SCALAR
#undef LOCKSTEP_CONTAINERS
#undef LOCKSTEP_ELEMENT_TYPES
#undef LOCKSTEP_LENGTHS
