// The function objects that combine values, and their identities.

#pragma once

#include <functional>
#include <limits>

#include "values/elementwise.hpp"
#include "values/half.hpp"

namespace sycl {

// The same templates, so that a name is not ambiguous where both namespaces are in use.
using std::bit_and;
using std::bit_or;
using std::bit_xor;
using std::multiplies;
using std::plus;

namespace detail {

template <bool Largest, class T> constexpr T extreme(const T &x, const T &y) {
    if constexpr (has_elements<T>)
        return generate<T>([&](int i) { return extreme<Largest>(x[i], y[i]); });
    else
        return (Largest ? x < y : y < x) ? y : x;
}

} // namespace detail

#define LOCKSTEP_FUNCTION_OBJECT(name, Result, expression)                                         \
    template <class T = void> struct name {                                                        \
        constexpr T operator()(const T &x, const T &y) const { return expression; }                \
    };                                                                                             \
    template <> struct name<void> {                                                                \
        using is_transparent = void;                                                               \
        template <class X, class Y> constexpr auto operator()(const X &x, const Y &y) const {      \
            using T = std::decay_t<decltype(Result)>;                                              \
            return T(expression);                                                                  \
        }                                                                                          \
    };
LOCKSTEP_FUNCTION_OBJECT(logical_and, x &&y, x &&y)
LOCKSTEP_FUNCTION_OBJECT(logical_or, x || y, x || y)
LOCKSTEP_FUNCTION_OBJECT(minimum, true ? x : y, (detail::extreme<false, T>(x, y)))
LOCKSTEP_FUNCTION_OBJECT(maximum, true ? x : y, (detail::extreme<true, T>(x, y)))
#undef LOCKSTEP_FUNCTION_OBJECT

namespace detail {

enum class operation { other, add, multiply, least, greatest, bit_and, bit_or, bit_xor };

template <template <class> class Family, class Op, class T>
inline constexpr bool is_one_of = __is_same(Op, Family<T>) || __is_same(Op, Family<void>);

// What `Op` does to two of `T`, or to each pair of their elements.
template <class Op, class T> constexpr operation classify() {
    using Element = element_t<T>;
    constexpr bool is_integer = std::is_integral_v<Element>, is_bool = __is_same(T, bool);
    if (!std::is_arithmetic_v<Element> && !__is_same(Element, half))
        return operation::other;
    if (is_one_of<plus, Op, T>)
        return operation::add;
    if (is_one_of<multiplies, Op, T>)
        return operation::multiply;
    if (is_one_of<minimum, Op, T>)
        return operation::least;
    if (is_one_of<maximum, Op, T>)
        return operation::greatest;
    if (is_integer && is_one_of<bit_and, Op, T>)
        return operation::bit_and;
    if (is_integer && is_one_of<bit_or, Op, T>)
        return operation::bit_or;
    if (is_integer && is_one_of<bit_xor, Op, T>)
        return operation::bit_xor;
    if (is_bool && (is_one_of<logical_and, Op, T> || is_one_of<std::logical_and, Op, T>))
        return operation::bit_and;
    if (is_bool && (is_one_of<logical_or, Op, T> || is_one_of<std::logical_or, Op, T>))
        return operation::bit_or;
    return operation::other;
}

template <class Op, class T>
inline constexpr operation operation_of = classify<std::remove_cv_t<Op>, std::remove_cv_t<T>>();

template <operation What, class T> constexpr T identity_of() {
    using limits = std::numeric_limits<T>;
    if constexpr (has_elements<T>)
        return T(identity_of<What, element_t<T>>());
    else if constexpr (What == operation::multiply)
        return T(1);
    else if constexpr (What == operation::bit_and)
        return T(-1);
    else if constexpr (What == operation::least)
        return limits::has_infinity ? limits::infinity() : limits::max();
    else if constexpr (What == operation::greatest)
        return limits::has_infinity ? T(-limits::infinity()) : limits::lowest();
    else
        return T(0);
}

template <operation What, class T> struct identity_member {
    static constexpr T value = identity_of<What, std::remove_cv_t<T>>();
};
template <class T> struct identity_member<operation::other, T> {};

} // namespace detail

template <class Op, class T>
struct has_known_identity
    : std::bool_constant<detail::operation_of<Op, T> != detail::operation::other> {};
template <class Op, class T>
inline constexpr bool has_known_identity_v = has_known_identity<Op, T>::value;

template <class Op, class T>
struct known_identity : detail::identity_member<detail::operation_of<Op, T>, T> {};
template <class Op, class T> inline constexpr T known_identity_v = known_identity<Op, T>::value;

} // namespace sycl
