// The types that may be copied to a device as bytes.

#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "features.hpp"

namespace sycl {

template <class T> struct is_device_copyable : std::is_trivially_copyable<T> {};
template <class T> inline constexpr bool is_device_copyable_v = is_device_copyable<T>::value;

namespace detail {
template <class... Ts> using all_copyable = std::bool_constant<(is_device_copyable_v<Ts> && ...)>;
} // namespace detail

template <class T> struct is_device_copyable<const T> : is_device_copyable<T> {};
template <class T> struct is_device_copyable<volatile T> : is_device_copyable<T> {};
template <class T> struct is_device_copyable<const volatile T> : is_device_copyable<T> {};
// A constant array is an array of constants too, and would match two patterns.
#define LOCKSTEP_ARRAY(qualifiers)                                                                 \
    template <class T, std::size_t N>                                                              \
    struct is_device_copyable<qualifiers T[N]> : is_device_copyable<T> {};
LOCKSTEP_ARRAY()
LOCKSTEP_ARRAY(const)
LOCKSTEP_ARRAY(volatile)
LOCKSTEP_ARRAY(const volatile)
#undef LOCKSTEP_ARRAY
template <class T, std::size_t N>
struct is_device_copyable<std::array<T, N>>
    : std::bool_constant<N == 0 || is_device_copyable_v<T>> {};
template <class T> struct is_device_copyable<std::optional<T>> : is_device_copyable<T> {};
template <class A, class B>
struct is_device_copyable<std::pair<A, B>> : detail::all_copyable<A, B> {};
template <class... Ts>
struct is_device_copyable<std::tuple<Ts...>> : detail::all_copyable<Ts...> {};
template <class... Ts>
struct is_device_copyable<std::variant<Ts...>> : detail::all_copyable<Ts...> {};

} // namespace sycl
