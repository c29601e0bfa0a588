// sycl_ext_oneapi_work_group_memory: local memory that is captured like an accessor, and used like
// a variable.

#pragma once

#include "../../../detail/local_accessor.hpp"
#include "../properties/properties.hpp"

namespace sycl::ext::oneapi::experimental {

struct indeterminate_t {};
inline constexpr indeterminate_t indeterminate{};

template <class T, class Properties = empty_properties_t> class work_group_memory {
    static constexpr bool is_unbounded = std::is_array_v<T> && std::extent_v<T> == 0;
    using unit = std::conditional_t<is_unbounded, std::remove_extent_t<T>, T>;

public:
    using value_type = std::remove_all_extents_t<T>;

    work_group_memory(const indeterminate_t &) {}
    template <bool Has = is_unbounded, sycl::detail::when<!Has> = 0>
    work_group_memory(handler &commands) : memory_(sizeof(unit) / sizeof(value_type), commands) {}
    template <bool Has = is_unbounded, sycl::detail::when<Has> = 0>
    work_group_memory(std::size_t count, handler &commands)
        : memory_(sycl::detail::bytes_of(range<1>(count), sizeof(unit)) / sizeof(value_type),
                  commands) {}

    template <access::decorated Decorated = access::decorated::no>
    local_ptr<value_type, Decorated> get_multi_ptr() const {
        return memory_.template get_multi_ptr<Decorated>();
    }
    T *operator&() const { return reinterpret_cast<T *>(get_multi_ptr().get()); }
    operator T &() const { return *&*this; }

    template <class U = T, sycl::detail::when<!std::is_array_v<U>> = 0>
    const work_group_memory &operator=(const T &value) const {
        *&*this = value;
        return *this;
    }

private:
    local_accessor<value_type> memory_;
};

} // namespace sycl::ext::oneapi::experimental
