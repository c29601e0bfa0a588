// The operators of vectors, swizzles and math arrays. Each exists where the elements have it.

#pragma once

#include "elementwise.hpp"

// Only argument-dependent lookup reaches this namespace. Unlike hidden friends, its templates are
// not declared again for each vector type.
namespace sycl::detail::operators {

// `Self` keeps the base of a value apart from that of its first element, so neither takes space.
template <class Self> struct enabled {};

template <class... A> using result_t = std::enable_if_t<has_elements<shape_t<A...>>, shape_t<A...>>;

template <class Shape> const element_t<Shape> &an_element();

// What an assignment to `a` changes: a swizzle, or the vector or array that `a` is or derives from.
template <class A, class V = whole_t<std::remove_const_t<A>>>
constexpr std::conditional_t<std::is_base_of_v<V, A> && !std::is_const_v<A>, V, A> &target(A &a) {
    return a;
}

template <class A>
using assigned_t = decltype(target(std::declval<A &>()) = std::declval<whole_t<std::decay_t<A>>>());

// The default for `B` lets a braced list stand on the right of a compound assignment.
#define LOCKSTEP_BINARY(op)                                                                        \
    template <class A, class B, class V = result_t<A, B>,                                          \
              class = decltype(an_element<V>() op an_element<V>())>                                \
    constexpr V operator op(const A &a, const B &b) {                                              \
        return generate<V>([&](int i) { return element_at<V>(a, i) op element_at<V>(b, i); });     \
    }                                                                                              \
    template <class A, class B = whole_t<std::decay_t<A>>, class V = result_t<std::decay_t<A>, B>, \
              class = decltype(an_element<V>() op an_element<V>()),                                \
              std::enable_if_t<__is_same(whole_t<std::decay_t<A>>, V), int> = 0>                   \
    constexpr auto operator op## = (A && a, const B &b)->assigned_t<A> {                           \
        return target(a) = operators::operator op(a, b);                                           \
    }

#define LOCKSTEP_COMPARISON(op)                                                                    \
    template <class A, class B, class V = result_t<A, B>,                                          \
              class = decltype(an_element<V>() op an_element<V>())>                                \
    constexpr truth_t<V> operator op(const A &a, const B &b) {                                     \
        return generate<truth_t<V>>(                                                               \
            [&](int i) { return truth<V>(element_at<V>(a, i) op element_at<V>(b, i)); });          \
    }

#define LOCKSTEP_UNARY(op)                                                                         \
    template <class A, class V = result_t<A>, class = decltype(op an_element<V>())>                \
    constexpr V operator op(const A &a) {                                                          \
        return generate<V>([&](int i) { return op a[i]; });                                        \
    }

#define LOCKSTEP_STEP(op)                                                                          \
    template <class A, class V = result_t<std::decay_t<A>>,                                        \
              class = decltype(op std::declval<element_t<V> &>())>                                 \
    constexpr auto operator op(A &&a)->assigned_t<A> {                                             \
        for_each_element<V::size()>([&](int i) { op a[i]; });                                      \
        return a;                                                                                  \
    }                                                                                              \
    template <class A, class V = result_t<std::decay_t<A>>, class = assigned_t<A>,                 \
              class = decltype(op std::declval<element_t<V> &>())>                                 \
    constexpr V operator op(A &&a, int) {                                                          \
        V before = a;                                                                              \
        operators::operator op(a);                                                                 \
        return before;                                                                             \
    }

LOCKSTEP_BINARY(+)
LOCKSTEP_BINARY(-)
LOCKSTEP_BINARY(*)
LOCKSTEP_BINARY(/)
LOCKSTEP_BINARY(%)
LOCKSTEP_BINARY(&)
LOCKSTEP_BINARY(|)
LOCKSTEP_BINARY(^)
LOCKSTEP_BINARY(<<)
LOCKSTEP_BINARY(>>)
LOCKSTEP_COMPARISON(==)
LOCKSTEP_COMPARISON(!=)
LOCKSTEP_COMPARISON(<)
LOCKSTEP_COMPARISON(>)
LOCKSTEP_COMPARISON(<=)
LOCKSTEP_COMPARISON(>=)
LOCKSTEP_COMPARISON(&&)
LOCKSTEP_COMPARISON(||)
LOCKSTEP_UNARY(+)
LOCKSTEP_UNARY(-)
LOCKSTEP_UNARY(~)
LOCKSTEP_STEP(++)
LOCKSTEP_STEP(--)

#undef LOCKSTEP_BINARY
#undef LOCKSTEP_COMPARISON
#undef LOCKSTEP_UNARY
#undef LOCKSTEP_STEP

template <class A, class V = result_t<A>, class = decltype(!an_element<V>())>
constexpr truth_t<V> operator!(const A &a) {
    return generate<truth_t<V>>([&](int i) { return truth<V>(!a[i]); });
}

} // namespace sycl::detail::operators
