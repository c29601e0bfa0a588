// How built-in functions are declared.
//
// Every overload is a template, so it costs nothing until it is used, and so that it gives way to
// an equally good one from <cmath> or from the program where both namespaces are in use.

#pragma once

#include "../../../lockstep/compiler.hpp"
#include "../values/aliases.hpp"

namespace sycl::detail {

template <class T> inline constexpr bool is_integer = std::is_integral_v<T> && !__is_same(T, bool);
template <class T> inline constexpr bool is_numeric = is_integer<T> || is_real<T>;

// The shape of a call with `Arity` arguments, if its elements are of the given kind.
template <int Arity, class... A>
using real_shape_t =
    std::enable_if_t<sizeof...(A) == Arity && is_real<element_t<shape_t<A...>>>, shape_t<A...>>;
template <int Arity, class... A>
using integer_shape_t =
    std::enable_if_t<sizeof...(A) == Arity && is_integer<element_t<shape_t<A...>>>, shape_t<A...>>;
template <int Arity, class... A>
using numeric_shape_t =
    std::enable_if_t<sizeof...(A) == Arity && is_numeric<element_t<shape_t<A...>>>, shape_t<A...>>;

template <class Shape> using if_elements = std::enable_if_t<has_elements<Shape>, Shape>;

// A scalar gets overloads of its own, so that arguments convert as they do for <cmath>.
template <int Arity, class... A> using real_elements_t = if_elements<real_shape_t<Arity, A...>>;

} // namespace sycl::detail

// Defines `space::name` for vectors, swizzles and arrays, from its scalar overloads.
#define LOCKSTEP_OVER_ELEMENTS(arity, space, name)                                                 \
    template <class... A> sycl::detail::real_elements_t<arity, A...> name(A... a) {                \
        return sycl::detail::map_elements<sycl::detail::shape_t<A...>>(                            \
            [](auto... x) { return space::name(x...); }, a...);                                    \
    }

#define LOCKSTEP_PARAMETERS_1(T) T x
#define LOCKSTEP_PARAMETERS_2(T) T x, T y
#define LOCKSTEP_PARAMETERS_3(T) T x, T y, T z
#define LOCKSTEP_ARGUMENTS_1(T) T(x)
#define LOCKSTEP_ARGUMENTS_2(T) T(x), T(y)
#define LOCKSTEP_ARGUMENTS_3(T) T(x), T(y), T(z)

#define LOCKSTEP_SCALAR(arity, name, T, Wide, function)                                            \
    template <class = void> T name(LOCKSTEP_PARAMETERS_##arity(T)) {                               \
        return function(LOCKSTEP_ARGUMENTS_##arity(Wide));                                         \
    }

// Defines all overloads of `name` from a function on floats and one on doubles.
#define LOCKSTEP_REAL(arity, name, for_float, for_double)                                          \
    LOCKSTEP_SCALAR(arity, name, half, float, for_float)                                           \
    LOCKSTEP_SCALAR(arity, name, float, float, for_float)                                          \
    LOCKSTEP_SCALAR(arity, name, double, double, for_double)                                       \
    LOCKSTEP_OVER_ELEMENTS(arity, sycl, name)

// Defines `name` for all shapes from `detail::scalar::name`, a template over the element type.
#define LOCKSTEP_GENERIC(arity, name, kind)                                                        \
    template <class... A> detail::kind##_shape_t<arity, A...> name(A... a) {                       \
        return detail::map_elements<detail::shape_t<A...>>(                                        \
            [](auto... x) { return detail::scalar::name(x...); }, a...);                           \
    }
