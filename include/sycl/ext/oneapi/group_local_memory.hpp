// Local memory that a kernel declares by itself.

#pragma once

#include <new>

#include "../../detail/group.hpp"

namespace sycl::ext::oneapi {

template <class T, int Dims, class... Args>
local_ptr<T> group_local_memory(group<Dims> g, Args &&...args) {
    T *object = sycl::detail::local_variable<T>();
    if (g.leader()) {
        if constexpr (std::is_array_v<T> || !std::is_constructible_v<T, Args...>)
            ::new (static_cast<void *>(object)) T{std::forward<Args>(args)...};
        else
            ::new (static_cast<void *>(object)) T(std::forward<Args>(args)...);
    }
    group_barrier(g);
    return object;
}

template <class T, int Dims> local_ptr<T> group_local_memory_for_overwrite(group<Dims> g) {
    T *object = sycl::detail::local_variable<T>();
    if constexpr (!std::is_trivially_default_constructible_v<T>) {
        if (g.leader())
            ::new (static_cast<void *>(object)) T;
        group_barrier(g);
    }
    return object;
}

} // namespace sycl::ext::oneapi
