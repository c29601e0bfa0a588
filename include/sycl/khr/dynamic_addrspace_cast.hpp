// sycl_khr_dynamic_addrspace_cast.

#pragma once

#include "../detail/multi_ptr.hpp"

namespace sycl::khr {

template <addrspace Space, class T, access::decorated Decorated>
multi_ptr<T, Space, Decorated> dynamic_addrspace_cast(generic_ptr<T, Decorated> address) {
    return address_space_cast<Space, Decorated>(address.get());
}

template <addrspace Space, class T>
multi_ptr<T, Space, access::decorated::no> dynamic_addrspace_cast(T *address) {
    return dynamic_addrspace_cast<Space>(raw_generic_ptr<T>(address));
}

} // namespace sycl::khr
