// sycl_ext_oneapi_properties: lists of properties that are part of a type.

#pragma once

#include <type_traits>
#include <utility>

#include "../../../detail/features.hpp"
#include "../../../detail/index.hpp"

namespace sycl::detail {

// The base of every key. A property whose value is known only at run time is its own key.
struct any_property_key {};
// What a function object's `get` takes to give its kernel's properties.
struct embedded_properties_tag {};

template <class... Values> struct value_list {};

// Keys are in the order of their names, so that a list has one type however it was written.
template <class... Values> constexpr std::size_t value_at(std::size_t place) {
    constexpr const char *names[] = {__builtin_sycl_unique_stable_name(typename Values::key_t)...};
    for (std::size_t index = 0;; index++) {
        std::size_t earlier = 0;
        for (const char *other : names)
            earlier += __builtin_strcmp(other, names[index]) < 0;
        if (earlier == place)
            return index;
    }
}

template <class Key, class... Values>
inline constexpr int count_of_key = (0 + ... + std::is_same_v<Key, typename Values::key_t>);

template <class Places, class... Values> struct sorted_values;
template <std::size_t... Places, class... Values>
struct sorted_values<std::index_sequence<Places...>, Values...> {
    static_assert(((count_of_key<typename Values::key_t, Values...> == 1) && ...),
                  "a property is given twice");
    using type = value_list<__type_pack_element<value_at<Values...>(Places), Values...>...>;
};

template <class Key, class Value> struct keyed {
    [[no_unique_address]] Value value;
};
template <class Key, class Value> constexpr Value value_of(const keyed<Key, Value> &held) {
    return held.value;
}
template <class... Values> struct keyed_values : keyed<typename Values::key_t, Values>... {};

template <class Parameter, class = void> struct one_parameter {};
template <class Parameter>
struct one_parameter<Parameter, std::void_t<decltype(Parameter::value)>> {
    static constexpr auto value = Parameter::value;
};
template <class... Parameters> struct parameters {};
template <class Parameter> struct parameters<Parameter> : one_parameter<Parameter> {
    using value_t = Parameter;
};

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

template <class Key, class... Parameters>
struct property_value : sycl::detail::parameters<Parameters...> {
    using key_t = Key;

    template <class Index> constexpr auto operator[](Index index) const {
        constexpr std::common_type_t<decltype(Parameters::value)...> all[] = {Parameters::value...};
        return all[index];
    }
};

template <class Key, class... A, class... B>
constexpr bool operator==(property_value<Key, A...> a, property_value<Key, B...> b) {
    return std::is_same_v<decltype(a), decltype(b)>;
}
template <class Key, class... A, class... B>
constexpr bool operator!=(property_value<Key, A...> a, property_value<Key, B...> b) {
    return !(a == b);
}

template <class Values> class properties;

template <class... Values> class properties<sycl::detail::value_list<Values...>> {
    using held = sycl::detail::keyed_values<Values...>;
    template <class Key>
    using value_for = decltype(sycl::detail::value_of<Key>(std::declval<held>()));

public:
    template <class... Given, class = std::void_t<typename Given::key_t...>>
    constexpr properties(Given... given)
        : values_{{among<Values>(sycl::detail::keyed_values<Given...>{{given}...})}...} {
        static_assert((has_property<typename Given::key_t>() && ...), "the list lacks a property");
    }

    template <class Key> static constexpr bool has_property() {
        return sycl::detail::count_of_key<Key, Values...> != 0;
    }
    template <class Key, sycl::detail::when<std::is_empty_v<value_for<Key>>> = 0>
    static constexpr value_for<Key> get_property() {
        return {};
    }
    template <class Key, sycl::detail::when<!std::is_empty_v<value_for<Key>>> = 0>
    constexpr value_for<Key> get_property() const {
        return sycl::detail::value_of<Key>(values_);
    }

private:
    // A property that its type describes need not be given.
    template <class Value, class Given> static constexpr Value among(const Given &given) {
        if constexpr (std::is_empty_v<Value>)
            return {};
        else
            return sycl::detail::value_of<typename Value::key_t>(given);
    }

    [[no_unique_address]] held values_;
};

template <class... Values, class = std::void_t<typename Values::key_t...>>
properties(Values...) -> properties<
    typename sycl::detail::sorted_values<std::index_sequence_for<Values...>, Values...>::type>;

using empty_properties_t = properties<sycl::detail::value_list<>>;
using properties_tag = sycl::detail::embedded_properties_tag;

template <class T> struct is_property_list : std::false_type {};
template <class Values> struct is_property_list<properties<Values>> : std::true_type {};
template <class T> struct is_property_list<const T> : is_property_list<T> {};
template <class T> inline constexpr bool is_property_list_v = is_property_list<T>::value;

template <class T> struct is_property_key : std::is_base_of<sycl::detail::any_property_key, T> {};
template <class T> inline constexpr bool is_property_key_v = is_property_key<T>::value;
template <class Key, class Object> struct is_property_key_of : std::false_type {};
template <class Key, class Object>
inline constexpr bool is_property_key_of_v = is_property_key_of<Key, Object>::value;

template <class T, class = void> struct is_property_value : std::false_type {};
template <class T>
struct is_property_value<T, std::void_t<typename T::key_t>> : is_property_key<typename T::key_t> {};
template <class T> inline constexpr bool is_property_value_v = is_property_value<T>::value;
template <class Value, class Object>
struct is_property_value_of : is_property_key_of<typename Value::key_t, Object> {};
template <class Value, class Object>
inline constexpr bool is_property_value_of_v = is_property_value_of<Value, Object>::value;

} // namespace sycl::ext::oneapi::experimental

// A property and its key: with no parameter, with one constant, and with any number of them.
#define LOCKSTEP_PLAIN_PROPERTY(name)                                                              \
    struct name##_key : sycl::detail::any_property_key {                                           \
        using value_t = sycl::ext::oneapi::experimental::property_value<name##_key>;               \
    };                                                                                             \
    inline constexpr name##_key::value_t name{};
#define LOCKSTEP_VALUE_PROPERTY(name, type)                                                        \
    struct name##_key : sycl::detail::any_property_key {                                           \
        template <type Value>                                                                      \
        using value_t =                                                                            \
            sycl::ext::oneapi::experimental::property_value<name##_key,                            \
                                                            std::integral_constant<type, Value>>;  \
    };                                                                                             \
    template <type Value> inline constexpr name##_key::value_t<Value> name{};
#define LOCKSTEP_LIST_PROPERTY(name, type)                                                         \
    struct name##_key : sycl::detail::any_property_key {                                           \
        template <type... Values>                                                                  \
        using value_t = sycl::ext::oneapi::experimental::property_value<                           \
            name##_key, std::integral_constant<type, Values>...>;                                  \
    };                                                                                             \
    template <type... Values> inline constexpr name##_key::value_t<Values...> name{};
