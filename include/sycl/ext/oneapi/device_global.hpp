// Variables that live on the devices: sycl_ext_oneapi_device_global.

#pragma once

#include "../../detail/device.hpp"
#include "../../detail/multi_ptr.hpp"

#define SYCL_EXT_ONEAPI_DEVICE_GLOBAL 1

namespace sycl {

namespace ext::oneapi::experimental {

// The compile-time properties of a device_global. None of them changes what it does here.
template <class... Values> struct properties {
    constexpr properties(Values...) {}

    template <class Key> static constexpr bool has_property() {
        return (std::is_same_v<Key, typename Values::key_t> || ...);
    }
};
using empty_properties_t = properties<>;

struct device_image_scope_key {
    struct value_t {
        using key_t = device_image_scope_key;
    };
};
inline constexpr device_image_scope_key::value_t device_image_scope{};

enum class host_access_enum { read, write, read_write, none };
struct host_access_key {
    template <host_access_enum> struct value_t {
        using key_t = host_access_key;
    };
};
template <host_access_enum Access> inline constexpr host_access_key::value_t<Access> host_access{};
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

} // namespace ext::oneapi::experimental
} // namespace sycl
