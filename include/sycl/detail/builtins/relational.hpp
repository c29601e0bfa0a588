// The relational functions. In a vector, true is -1 and a condition is the top bit of an element.

#pragma once

#include "overloads.hpp"

namespace sycl {

// `holds` is an expression in `x`, and in `y` if there are two arguments.
#define LOCKSTEP_TEST(arity, name, holds)                                                          \
    template <class = void> bool name(LOCKSTEP_PARAMETERS_##arity(float)) { return holds; }        \
    template <class = void> bool name(LOCKSTEP_PARAMETERS_##arity(double)) { return holds; }       \
    template <class = void> bool name(LOCKSTEP_PARAMETERS_##arity(half)) { return holds; }         \
    template <class... A, class V = detail::real_elements_t<arity, A...>>                          \
    detail::truth_t<V> name(A... a) {                                                              \
        return detail::map_elements<detail::truth_t<V>>(                                           \
            [](auto... x) { return detail::truth<V>(sycl::name(x...)); }, a...);                   \
    }

namespace detail {

template <class T> widened_t<T> magnitude(T x) {
    return __builtin_elementwise_abs(widened_t<T>(x));
}

} // namespace detail

LOCKSTEP_TEST(2, isequal, x == y)
LOCKSTEP_TEST(2, isnotequal, x != y)
LOCKSTEP_TEST(2, isgreater, x > y)
LOCKSTEP_TEST(2, isgreaterequal, x >= y)
LOCKSTEP_TEST(2, isless, x < y)
LOCKSTEP_TEST(2, islessequal, x <= y)
LOCKSTEP_TEST(2, islessgreater, x < y || y < x)
LOCKSTEP_TEST(2, isordered, x == x && y == y)
LOCKSTEP_TEST(2, isunordered, x != x || y != y)
LOCKSTEP_TEST(1, isnan, x != x)
LOCKSTEP_TEST(1, isinf, __builtin_isinf(detail::magnitude(x)))
LOCKSTEP_TEST(1, isfinite, __builtin_isfinite(detail::magnitude(x)))
LOCKSTEP_TEST(1, isnormal,
              sycl::isfinite(x) && detail::magnitude(x) >= std::numeric_limits<decltype(x)>::min())
LOCKSTEP_TEST(1, signbit, detail::top_bit(x))

#undef LOCKSTEP_TEST

namespace detail {

// How many elements of `x` are true. Outside an array of bool, those have their top bit set.
template <class A> int count_true(const A &x) {
    int count = 0;
    for_each_element<has_elements<A> ? operand<A>::size : 1>([&](int i) {
        auto each = element_at<whole_t<A>>(x, i);
        count += __is_same(element_t<A>, bool) ? bool(each) : top_bit(each);
    });
    return count;
}

template <class A>
using verdict_t = std::enable_if_t<std::is_integral_v<element_t<A>>,
                                   std::conditional_t<is_vec_shape<whole_t<A>>, int, bool>>;

} // namespace detail

template <class A> detail::verdict_t<A> any(A x) { return detail::count_true(x) != 0; }

template <class A> detail::verdict_t<A> all(A x) {
    return detail::count_true(x) == (detail::has_elements<A> ? detail::operand<A>::size : 1);
}

namespace detail::scalar {

template <class T> T bitselect(T x, T y, T mask) {
    return from_bits<T>((bits_of(x) & ~bits_of(mask)) | (bits_of(y) & bits_of(mask)));
}

} // namespace detail::scalar

LOCKSTEP_GENERIC(3, bitselect, numeric)

template <class X, class Y, class C, class V = detail::numeric_shape_t<2, X, Y>,
          class Conditions = detail::reshaped_t<V, detail::element_t<C>>,
          std::enable_if_t<__is_same(detail::whole_t<C>, Conditions) &&
                               std::is_convertible_v<detail::element_t<C>, bool>,
                           int> = 0>
V select(X otherwise, Y chosen, C condition) {
    return detail::generate<V>([&](int i) {
        auto each = detail::element_at<Conditions>(condition, i);
        bool holds = detail::is_vec_shape<V> ? detail::top_bit(each) : bool(each);
        return holds ? detail::element_at<V>(chosen, i) : detail::element_at<V>(otherwise, i);
    });
}

} // namespace sycl
