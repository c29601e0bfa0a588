// The functions that get kernel bundles, join them and bring them to a later state.

#pragma once

#include "kernel_bundle.hpp"

namespace sycl {

namespace detail {

template <bundle_state State, class Selector>
using when_image_selector =
    when<std::is_invocable_r_v<bool, Selector &, const device_image<State> &>>;

template <bundle_state State> using bundles = std::vector<kernel_bundle<State>>;

// What all of `sources` have for `devices`.
template <bundle_state To, bundle_state From>
kernel_bundle<To> merge(const bundles<From> &sources, const std::vector<device> &devices) {
    const context owner =
        sources.empty() ? platform().khr_get_default_context() : sources[0].get_context();
    bundle merged = bundle_for(owner, devices, devices);
    for (const kernel_bundle<From> &source : sources) {
        demand(source.get_context() == merged.owner, errc::invalid,
               "the kernel bundles have different contexts");
        bundle_for(merged.owner, devices, source.get_devices());
        merged.add(*inside::state(source));
    }
    merged.advance(To);
    return factory::make<kernel_bundle<To>>(merged);
}

template <bundle_state State> std::vector<device> common_devices(const bundles<State> &sources) {
    std::vector<device> common;
    for (const device &candidate : device::get_devices()) {
        bool in_all = true;
        for (const kernel_bundle<State> &source : sources)
            in_all &= contains(source.get_devices(), candidate);
        if (in_all)
            common.push_back(candidate);
    }
    return common;
}

} // namespace detail

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices,
                                       const std::vector<kernel_id> &ids) {
    detail::bundle made = detail::bundle_for(owner, devices, owner.get_devices());
    for (const kernel_id &id : ids)
        detail::demand(detail::runs_on_any(id, devices), errc::invalid,
                       "a kernel cannot run on any of the devices");
    made.add({owner, devices, ids, {}});
    return detail::factory::make<kernel_bundle<State>>(made);
}

template <bundle_state State, class Selector, detail::when_image_selector<State, Selector> = 0>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices,
                                       Selector selector) {
    detail::bundle made = detail::bundle_for(owner, devices, owner.get_devices());
    for (const kernel_id &id : get_kernel_ids()) {
        const auto image = detail::factory::make<device_image<State>>(id);
        if (detail::runs_on_any(id, devices) && selector(image))
            made.kernels.push_back(id);
    }
    return detail::factory::make<kernel_bundle<State>>(made);
}

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices) {
    return get_kernel_bundle<State>(owner, devices, [](const auto &) { return true; });
}

template <class Name, bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<device> &devices) {
    return get_kernel_bundle<State>(owner, devices, std::vector<kernel_id>{get_kernel_id<Name>()});
}

template <bundle_state State> kernel_bundle<State> get_kernel_bundle(const context &owner) {
    return get_kernel_bundle<State>(owner, owner.get_devices());
}

template <bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
    return get_kernel_bundle<State>(owner, owner.get_devices(), ids);
}

template <bundle_state State, class Selector, detail::when_image_selector<State, Selector> = 0>
kernel_bundle<State> get_kernel_bundle(const context &owner, Selector selector) {
    return get_kernel_bundle<State>(owner, owner.get_devices(), selector);
}

template <class Name, bundle_state State>
kernel_bundle<State> get_kernel_bundle(const context &owner) {
    return get_kernel_bundle<Name, State>(owner, owner.get_devices());
}

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices,
                       const std::vector<kernel_id> &ids) {
    detail::bundle_for(owner, devices, owner.get_devices());
    for (const kernel_id &id : ids)
        if (!detail::runs_on_any(id, devices))
            return false;
    return true;
}

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices) {
    return !get_kernel_bundle<State>(owner, devices).empty();
}

template <class Name, bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<device> &devices) {
    return has_kernel_bundle<State>(owner, devices, {get_kernel_id<Name>()});
}

template <bundle_state State> bool has_kernel_bundle(const context &owner) {
    return has_kernel_bundle<State>(owner, owner.get_devices());
}

template <bundle_state State>
bool has_kernel_bundle(const context &owner, const std::vector<kernel_id> &ids) {
    return has_kernel_bundle<State>(owner, owner.get_devices(), ids);
}

template <class Name, bundle_state State> bool has_kernel_bundle(const context &owner) {
    return has_kernel_bundle<Name, State>(owner, owner.get_devices());
}

template <bundle_state State>
kernel_bundle<State> join(const std::vector<kernel_bundle<State>> &sources) {
    const std::vector<device> devices = detail::common_devices(sources);
    for (const kernel_bundle<State> &source : sources)
        detail::demand(source.get_devices().size() == devices.size(), errc::invalid,
                       "the kernel bundles have different devices");
    return detail::merge<State>(sources, devices);
}

// These are templates only so that a file that does not use them does not compile them.
#define LOCKSTEP_ADVANCE(name, from, to)                                                           \
    template <bundle_state To = bundle_state::to>                                                  \
    kernel_bundle<To> name(const kernel_bundle<bundle_state::from> &source,                        \
                           const std::vector<device> &devices, const property_list & = {}) {       \
        return detail::merge<To, bundle_state::from>({source}, devices);                           \
    }                                                                                              \
    template <bundle_state To = bundle_state::to>                                                  \
    kernel_bundle<To> name(const kernel_bundle<bundle_state::from> &source,                        \
                           const property_list & = {}) {                                           \
        return name<To>(source, source.get_devices());                                             \
    }
LOCKSTEP_ADVANCE(compile, input, object)
LOCKSTEP_ADVANCE(link, object, executable)
LOCKSTEP_ADVANCE(build, input, executable)
#undef LOCKSTEP_ADVANCE

template <bundle_state To = bundle_state::executable>
kernel_bundle<To> link(const detail::bundles<bundle_state::object> &sources,
                       const std::vector<device> &devices, const property_list & = {}) {
    return detail::merge<To>(sources, devices);
}

template <bundle_state To = bundle_state::executable>
kernel_bundle<To> link(const detail::bundles<bundle_state::object> &sources,
                       const property_list & = {}) {
    return detail::merge<To>(sources, detail::common_devices(sources));
}

} // namespace sycl
