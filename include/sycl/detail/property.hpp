// Properties, and the lists of them that objects are made with.

#pragma once

#include "access.hpp"
#include "exception.hpp"

namespace sycl {

namespace detail {

enum class property_key {
    no_init,
    in_order,
    enable_profiling,
    use_host_ptr,
    use_mutex,
    context_bound,
    initialize_to_identity,
    priority_low,
    priority_normal,
    priority_high,
    discard_events,
    immediate_command_list,
    no_immediate_command_list,
    image_use_host_ptr,
    image_use_mutex,
    image_context_bound,
    use_pinned_host_memory,
    device_read_only,
    no_cycle_check,
    assume_buffer_outlives_graph,
    updatable,
    graph_enable_profiling,
    depends_on,
    depends_on_all_leaves
};

// The kinds of object that take properties.
enum class property_owner { none, accessor, queue, buffer, reduction, image, usm, graph, node };

struct any_property {};

template <property_key Key, property_owner Owner> struct property_base : any_property {
    static constexpr property_key key = Key;
    static constexpr property_owner owner = Owner;
};

template <class Object> inline constexpr auto owner_kind = property_owner::none;
template <> inline constexpr auto owner_kind<queue> = property_owner::queue;
template <class T, int Dims, class Allocator>
inline constexpr auto owner_kind<buffer<T, Dims, Allocator>> = property_owner::buffer;
template <class T, int Dims, access_mode Mode, target Target, access::placeholder Placeholder>
inline constexpr auto owner_kind<accessor<T, Dims, Mode, Target, Placeholder>> =
    property_owner::accessor;
template <class T, int Dims, access_mode Mode>
inline constexpr auto owner_kind<host_accessor<T, Dims, Mode>> = property_owner::accessor;

template <class Property, class Object, class = void> struct belongs_to : std::false_type {};
template <class Property, class Object>
struct belongs_to<Property, Object, std::enable_if_t<Property::owner == owner_kind<Object>>>
    : std::true_type {};

} // namespace detail

template <class Property> struct is_property : std::is_base_of<detail::any_property, Property> {};
template <class Property> inline constexpr bool is_property_v = is_property<Property>::value;

template <class Property, class Object>
struct is_property_of : detail::belongs_to<Property, Object> {};
template <class Property, class Object>
inline constexpr bool is_property_of_v = is_property_of<Property, Object>::value;

#define LOCKSTEP_KEYED_PROPERTY(name, key, owner)                                                  \
    struct name : sycl::detail::property_base<sycl::detail::property_key::key,                     \
                                              sycl::detail::property_owner::owner>
#define LOCKSTEP_PROPERTY(name, owner) LOCKSTEP_KEYED_PROPERTY(name, name, owner)

namespace property {

LOCKSTEP_PROPERTY(no_init, accessor){};

namespace queue {
LOCKSTEP_PROPERTY(in_order, queue){};
LOCKSTEP_PROPERTY(enable_profiling, queue){};
} // namespace queue

namespace reduction {
LOCKSTEP_PROPERTY(initialize_to_identity, reduction){};
} // namespace reduction

} // namespace property

// Hints from extensions, which are accepted and not acted on.
namespace ext::oneapi::property::queue {
LOCKSTEP_PROPERTY(priority_low, queue){};
LOCKSTEP_PROPERTY(priority_normal, queue){};
LOCKSTEP_PROPERTY(priority_high, queue){};
LOCKSTEP_PROPERTY(discard_events, queue){};
} // namespace ext::oneapi::property::queue

namespace ext::oneapi::property::buffer {
LOCKSTEP_PROPERTY(use_pinned_host_memory, buffer){};
} // namespace ext::oneapi::property::buffer

namespace ext::oneapi::property::usm {
LOCKSTEP_PROPERTY(device_read_only, usm){};
} // namespace ext::oneapi::property::usm

namespace ext::intel::property::queue {
LOCKSTEP_PROPERTY(immediate_command_list, queue){};
LOCKSTEP_PROPERTY(no_immediate_command_list, queue){};
} // namespace ext::intel::property::queue

inline constexpr property::no_init no_init{};
inline constexpr property::no_init noinit{};

class property_list {
public:
    template <class... Properties, detail::when<(is_property_v<Properties> && ...)> = 0>
    property_list(Properties... properties) {
        (add(properties), ...);
    }

    template <class Property> bool has_property() const noexcept {
        return present_ >> int(Property::key) & 1;
    }

    template <class Property> Property get_property() const {
        detail::demand(has_property<Property>(), errc::invalid, "the object lacks this property");
        if constexpr (std::is_empty_v<Property>) {
            return {};
        } else {
            const entry *found = values_.get();
            while (found->key != Property::key)
                found = found->next.get();
            return static_cast<const entry_of<Property> *>(found)->value;
        }
    }

private:
    struct entry {
        detail::property_key key;
        std::shared_ptr<const entry> next;
    };
    template <class Property> struct entry_of : entry {
        Property value;
    };

    template <class Property> void add([[maybe_unused]] const Property &property) {
        present_ |= 1u << int(Property::key);
        if constexpr (!std::is_empty_v<Property>)
            values_.reset(new entry_of<Property>{{Property::key, values_}, property});
    }

    unsigned present_ = 0;
    // Only those that hold something.
    std::shared_ptr<const entry> values_;
};

namespace detail {

// For a class whose state has a list named `properties`.
template <class Self> struct with_properties {
    template <class Property> bool has_property() const noexcept {
        return list().template has_property<Property>();
    }
    template <class Property> Property get_property() const {
        return list().template get_property<Property>();
    }

private:
    const auto &list() const { return inside::state(static_cast<const Self &>(*this))->properties; }
};

} // namespace detail
} // namespace sycl
