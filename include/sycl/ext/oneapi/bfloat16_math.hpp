// sycl_ext_oneapi_bfloat16_math_functions, computed in float.

#pragma once

#include "../../detail/builtins/math.hpp"
#include "../../detail/builtins/relational.hpp"
#include "bfloat16.hpp"

namespace sycl::detail {

template <int Arity, class... A>
using bfloat16_shape_t =
    std::enable_if_t<sizeof...(A) ==
                         Arity &&__is_same(element_t<shape_t<A...>>, ext::oneapi::bfloat16),
                     shape_t<A...>>;

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

#define LOCKSTEP_BFLOAT16(arity, name)                                                             \
    template <class... A> sycl::detail::bfloat16_shape_t<arity, A...> name(A... a) {               \
        return sycl::detail::map_elements<sycl::detail::shape_t<A...>>(                            \
            [](auto... x) { return sycl::name(float(x)...); }, a...);                              \
    }

LOCKSTEP_BFLOAT16(1, ceil)
LOCKSTEP_BFLOAT16(1, cos)
LOCKSTEP_BFLOAT16(1, exp)
LOCKSTEP_BFLOAT16(1, exp10)
LOCKSTEP_BFLOAT16(1, exp2)
LOCKSTEP_BFLOAT16(1, fabs)
LOCKSTEP_BFLOAT16(1, floor)
LOCKSTEP_BFLOAT16(1, log)
LOCKSTEP_BFLOAT16(1, log10)
LOCKSTEP_BFLOAT16(1, log2)
LOCKSTEP_BFLOAT16(1, rint)
LOCKSTEP_BFLOAT16(1, rsqrt)
LOCKSTEP_BFLOAT16(1, sin)
LOCKSTEP_BFLOAT16(1, sqrt)
LOCKSTEP_BFLOAT16(1, tanh)
LOCKSTEP_BFLOAT16(1, trunc)
LOCKSTEP_BFLOAT16(2, fmax)
LOCKSTEP_BFLOAT16(2, fmin)
LOCKSTEP_BFLOAT16(3, fma)

#undef LOCKSTEP_BFLOAT16

template <class... A, class V = sycl::detail::bfloat16_shape_t<1, A...>>
sycl::detail::truth_t<V> isnan(A... x) {
    return sycl::detail::map_elements<sycl::detail::truth_t<V>>(
        [](float each) { return sycl::detail::truth<V>(sycl::isnan(each)); }, x...);
}

} // namespace sycl::ext::oneapi::experimental
