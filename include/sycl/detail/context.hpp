// Contexts. They only group devices: memory and kernels are shared by the whole process.

#pragma once

#include "device.hpp"
#include "property.hpp"

namespace sycl {

namespace detail {

struct context_state {
    std::vector<device> devices;
    async_handler handler;
    property_list properties;
    // Its identity. The default context has many states, which all have the same.
    std::uint64_t serial;

    LOCKSTEP_APART ~context_state() {
        if (serial != LOCKSTEP_DEFAULT_CONTEXT)
            lockstep_context_release(serial);
    }
};

} // namespace detail

class context : public detail::backend_object<context>, public detail::with_properties<context> {
public:
    explicit context(const property_list &properties = {}) : context(device(), properties) {}
    explicit context(async_handler handler, const property_list &properties = {})
        : context(device(), std::move(handler), properties) {}

    explicit context(const device &member, const property_list &properties = {})
        : context(member, async_handler(), properties) {}
    explicit context(const device &member, async_handler handler,
                     const property_list &properties = {})
        : context(std::vector<device>{member}, std::move(handler), properties) {}

    explicit context(const platform &whole, const property_list &properties = {})
        : context(whole.get_devices(), properties) {}
    explicit context(const platform &whole, async_handler handler,
                     const property_list &properties = {})
        : context(whole.get_devices(), std::move(handler), properties) {}

    explicit context(const std::vector<device> &members, const property_list &properties = {})
        : context(members, async_handler(), properties) {}
    explicit context(const std::vector<device> &members, async_handler handler,
                     const property_list &properties = {})
        : context(members, std::move(handler), properties, lockstep_serial()) {}

    platform get_platform() const { return {}; }
    std::vector<device> get_devices() const { return state_->devices; }
    bool is_host() const { return false; }

private:
    friend detail::inside;
    friend detail::factory;
    friend platform;

    LOCKSTEP_APART context(const std::vector<device> &members, async_handler handler,
                           const property_list &properties, std::uint64_t serial)
        : state_(new detail::context_state{members, std::move(handler), properties, serial}) {
        detail::demand(!members.empty(), errc::invalid, "a context needs a device");
    }

    const void *identity() const noexcept {
        return state_ ? reinterpret_cast<void *>(state_->serial) : nullptr;
    }

    std::shared_ptr<const detail::context_state> state_;
};

LOCKSTEP_APART inline context platform::khr_get_default_context() const {
    return context(get_devices(), async_handler(), {}, LOCKSTEP_DEFAULT_CONTEXT);
}

inline context platform::ext_oneapi_get_default_context() const {
    return khr_get_default_context();
}

inline context exception::get_context() const {
    detail::demand(has_context(), errc::invalid, "the exception has no context");
    return *context_;
}

namespace detail {

template <class List, class T> bool contains(const List &list, const T &wanted) {
    for (const auto &member : list)
        if (member == wanted)
            return true;
    return false;
}

LOCKSTEP_APART inline void demand_member(const context &group, const device &member) {
    demand(contains(inside::state(group)->devices, member), errc::invalid,
           "the device is not in the context");
}

} // namespace detail
} // namespace sycl

template <> struct std::hash<sycl::context> : sycl::detail::identity_hash {};
