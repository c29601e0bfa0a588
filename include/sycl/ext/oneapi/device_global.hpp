// Variables that live on the devices: sycl_ext_oneapi_device_global.

#pragma once

#include "../../detail/device.hpp"
#include "../../detail/multi_ptr.hpp"
#include "properties/properties.hpp"

namespace sycl {

namespace ext::oneapi::experimental {

// None of these changes what a device_global does here.
LOCKSTEP_PLAIN_PROPERTY(device_image_scope)
LOCKSTEP_PLAIN_PROPERTY(device_constant)
enum class host_access_enum { read, write, read_write, none };
LOCKSTEP_VALUE_PROPERTY(host_access, host_access_enum)
inline constexpr auto host_access_read = host_access<host_access_enum::read>;
inline constexpr auto host_access_write = host_access<host_access_enum::write>;
inline constexpr auto host_access_read_write = host_access<host_access_enum::read_write>;
inline constexpr auto host_access_none = host_access<host_access_enum::none>;

template <class T, class Properties = empty_properties_t> class device_global {
public:
    using element_type = std::remove_extent_t<T>;

    template <class... Arguments>
    constexpr explicit device_global(Arguments &&...arguments)
        : first_value_{static_cast<Arguments &&>(arguments)...} {}
    constexpr device_global() : first_value_{} {}
    device_global(const device_global &) = delete;
    device_global &operator=(const device_global &) = delete;

    T &get() noexcept { return *static_cast<T *>(header_.storage); }
    const T &get() const noexcept { return *static_cast<const T *>(header_.storage); }
    operator T &() noexcept { return get(); }
    operator const T &() const noexcept { return get(); }

    device_global &operator=(const T &value) noexcept {
        get() = value;
        return *this;
    }

    template <class Index, class U = T>
    auto operator[](const Index &index) noexcept -> decltype(std::declval<U &>()[index]) {
        return get()[index];
    }
    template <class Index, class U = T>
    auto operator[](const Index &index) const noexcept
        -> decltype(std::declval<const U &>()[index]) {
        return get()[index];
    }
    T &operator->() noexcept { return get(); }
    const T &operator->() const noexcept { return get(); }

    template <access::decorated Decorated> global_ptr<T, Decorated> get_multi_ptr() noexcept {
        return global_ptr<T, Decorated>(std::addressof(get()));
    }
    template <access::decorated Decorated>
    global_ptr<const T, Decorated> get_multi_ptr() const noexcept {
        return global_ptr<const T, Decorated>(std::addressof(get()));
    }

    template <class Key> static constexpr bool has_property() {
        return Properties::template has_property<Key>();
    }
    template <class Key> static constexpr auto get_property() {
        return Properties::template get_property<Key>();
    }

private:
    friend handler;

    void *part_on(const device &where, std::size_t offset, std::size_t size) const {
        sycl::detail::demand(size <= sizeof(T) && offset <= sizeof(T) - size, errc::invalid,
                             "the copy reaches outside the device_global");
        void *address = nullptr;
        sycl::detail::check(
            lockstep_global_address(sycl::detail::inside::state(where), &header_, &address));
        return static_cast<char *>(address) + offset;
    }

    // Mutable, so that the compiler never takes the host's `storage` for a constant.
    mutable lockstep_global header_{&__lockstep_global, sizeof(T),
                                    (sizeof(lockstep_global) + alignof(T) - 1) / alignof(T) *
                                        alignof(T)};
    T first_value_;
};

template <class Key, class T, class Properties>
struct is_property_key_of<Key, device_global<T, Properties>>
    : std::bool_constant<std::is_same_v<Key, device_image_scope_key> ||
                         std::is_same_v<Key, device_constant_key> ||
                         std::is_same_v<Key, host_access_key>> {};

} // namespace ext::oneapi::experimental
} // namespace sycl
