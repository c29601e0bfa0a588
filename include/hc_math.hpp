// HC's mathematical functions. The fast ones are the precise ones.

#pragma once

#include "sycl/sycl.hpp"

namespace hc {

namespace precise_math {

using ::acosf, ::acoshf, ::asinf, ::asinhf, ::atanf, ::atan2f, ::atanhf, ::cbrtf, ::ceilf,
    ::copysignf, ::cosf, ::coshf, ::erff, ::erfcf, ::expf, ::exp2f, ::expm1f, ::fabsf, ::fdimf,
    ::floorf, ::fmaf, ::fmaxf, ::fminf, ::fmodf, ::frexpf, ::hypotf, ::ilogbf, ::ldexpf, ::lgammaf,
    ::logf, ::log10f, ::log1pf, ::log2f, ::logbf, ::modff, ::nearbyintf, ::nextafterf, ::powf,
    ::remainderf, ::remquof, ::roundf, ::scalbnf, ::sinf, ::sinhf, ::sqrtf, ::tanf, ::tanhf,
    ::tgammaf, ::truncf;
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt,
    std::ceil, std::copysign, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2,
    std::expm1, std::fabs, std::fdim, std::floor, std::fma, std::fmax, std::fmin, std::fmod,
    std::frexp, std::hypot, std::ilogb, std::ldexp, std::lgamma, std::log, std::log10, std::log1p,
    std::log2, std::logb, std::modf, std::nearbyint, std::nextafter, std::pow, std::remainder,
    std::remquo, std::round, std::scalbn, std::sin, std::sinh, std::sqrt, std::tan, std::tanh,
    std::tgamma, std::trunc, std::fpclassify, std::isfinite, std::isinf, std::isnan, std::isnormal,
    std::signbit;
using std::max, std::min;

#define LOCKSTEP_FROM_SYCL(name)                                                                   \
    inline float name##f(float x) { return sycl::name(x); }                                        \
    inline float name(float x) { return sycl::name(x); }                                           \
    inline double name(double x) { return sycl::name(x); }
LOCKSTEP_FROM_SYCL(cospi)
LOCKSTEP_FROM_SYCL(rsqrt)
LOCKSTEP_FROM_SYCL(sinpi)
LOCKSTEP_FROM_SYCL(tanpi)
#undef LOCKSTEP_FROM_SYCL

// The C library has these.
using ::exp10, ::exp10f, ::sincos, ::sincosf;
inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

} // namespace precise_math

namespace fast_math {
using namespace precise_math;
} // namespace fast_math

} // namespace hc
