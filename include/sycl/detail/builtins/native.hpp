// The math functions that may trade accuracy for speed.

#pragma once

#include "math.hpp"

namespace sycl {

namespace detail::scalar {
template <class T> T recip(T x) { return 1 / x; }
template <class T> T divide(T x, T y) { return x / y; }
} // namespace detail::scalar

// Only a device has faster versions, and only for floats. `symbol` is the mangled name of that.
#define LOCKSTEP_NATIVE(arity, name, symbol, precise)                                              \
    namespace detail::on_device {                                                                  \
    float native_##name(LOCKSTEP_PARAMETERS_##arity(float)) noexcept __asm__(symbol);              \
    }                                                                                              \
    namespace native {                                                                             \
    template <class = void> float name(LOCKSTEP_PARAMETERS_##arity(float)) {                       \
        if (__lockstep_is_device())                                                                \
            return detail::on_device::native_##name(LOCKSTEP_ARGUMENTS_##arity(float));            \
        return precise::name(LOCKSTEP_ARGUMENTS_##arity(float));                                   \
    }                                                                                              \
    LOCKSTEP_SCALAR(arity, name, half, float, native::name)                                        \
    LOCKSTEP_SCALAR(arity, name, double, double, precise::name)                                    \
    LOCKSTEP_OVER_ELEMENTS(arity, native, name)                                                    \
    }

LOCKSTEP_NATIVE(1, cos, "_Z10native_cosf", sycl)
LOCKSTEP_NATIVE(1, exp, "_Z10native_expf", sycl)
LOCKSTEP_NATIVE(1, exp2, "_Z11native_exp2f", sycl)
LOCKSTEP_NATIVE(1, exp10, "_Z12native_exp10f", sycl)
LOCKSTEP_NATIVE(1, log, "_Z10native_logf", sycl)
LOCKSTEP_NATIVE(1, log2, "_Z11native_log2f", sycl)
LOCKSTEP_NATIVE(1, log10, "_Z12native_log10f", sycl)
LOCKSTEP_NATIVE(1, recip, "_Z12native_recipf", detail::scalar)
LOCKSTEP_NATIVE(1, rsqrt, "_Z12native_rsqrtf", sycl)
LOCKSTEP_NATIVE(1, sin, "_Z10native_sinf", sycl)
LOCKSTEP_NATIVE(1, sqrt, "_Z11native_sqrtf", sycl)
LOCKSTEP_NATIVE(1, tan, "_Z10native_tanf", sycl)
LOCKSTEP_NATIVE(2, divide, "_Z13native_divideff", detail::scalar)
LOCKSTEP_NATIVE(2, powr, "_Z11native_powrff", sycl)

#undef LOCKSTEP_NATIVE

// Lockstep's native functions are more accurate than these have to be.
namespace half_precision {
using namespace native;
} // namespace half_precision

} // namespace sycl
