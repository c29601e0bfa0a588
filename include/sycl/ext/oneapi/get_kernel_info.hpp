// sycl_ext_oneapi_get_kernel_info: questions to a kernel, by its name.

#pragma once

#include "../../detail/bundle_functions.hpp"
#include "../../detail/queue.hpp"

namespace sycl::ext::oneapi {

// The rest is a device, or nothing.
template <class Name, class Descriptor, class... Rest>
typename Descriptor::return_type get_kernel_info(const context &owner, const Rest &...rest) {
    const auto bundle = get_kernel_bundle<Name, bundle_state::executable>(owner);
    return bundle.template get_kernel<Name>().template get_info<Descriptor>(rest...);
}

template <class Name, class Descriptor>
typename Descriptor::return_type get_kernel_info(const queue &user) {
    return get_kernel_info<Name, Descriptor>(user.get_context(), user.get_device());
}

} // namespace sycl::ext::oneapi
