// sycl_khr_static_addrspace_cast.

#pragma once

#include "../detail/multi_ptr.hpp"

namespace sycl::khr {

template <addrspace Space, class T, access::decorated Decorated>
multi_ptr<T, Space, Decorated> static_addrspace_cast(generic_ptr<T, Decorated> address) {
    return multi_ptr<T, Space, Decorated>(address.get());
}

template <addrspace Space, class T>
multi_ptr<T, Space, access::decorated::no> static_addrspace_cast(T *address) {
    return static_addrspace_cast<Space>(raw_generic_ptr<T>(address));
}

} // namespace sycl::khr
