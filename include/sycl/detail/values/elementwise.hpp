// How one function serves scalars, vectors, swizzles and math arrays.
//
// The last three name the type that holds their value as `whole_type`. The shape of a call is the
// longest of those among its arguments. Every other argument has that type too, or is a scalar that
// stands for each element.

#pragma once

#include <utility>

#include "bit_cast.hpp"

namespace sycl {

template <class DataT, int NumElements> class vec;
template <class DataT, std::size_t NumElements> class marray;

namespace detail {

template <class A, class = void> struct operand {
    using whole = A;
    using element = A;
    static constexpr std::size_t size = 0;
};

template <class A> struct operand<A, std::void_t<typename A::whole_type>> {
    using whole = typename A::whole_type;
    using element = typename A::value_type;
    static constexpr std::size_t size = A::size();
};

template <class A> using whole_t = typename operand<A>::whole;
template <class A> using element_t = typename operand<A>::element;
template <class A> inline constexpr bool has_elements = operand<A>::size != 0;

template <class... A> struct longest {};
template <class A> struct longest<A> {
    using type = whole_t<A>;
};
template <class A, class B, class... Rest>
struct longest<A, B, Rest...>
    : longest<std::conditional_t<(operand<A>::size < operand<B>::size), B, A>, Rest...> {};

template <class Shape, class A>
inline constexpr bool fits_shape =
    __is_same(whole_t<A>, Shape) ||
    (has_elements<Shape> && std::is_convertible_v<const A &, element_t<Shape>>);

template <class... A>
using shape_t = std::enable_if_t<(fits_shape<typename longest<A...>::type, A> && ...),
                                 typename longest<A...>::type>;

template <class Shape, class T> struct reshaped {
    using type = T;
    using truth = bool;
};
template <class Old, int N, class T> struct reshaped<vec<Old, N>, T> {
    using type = vec<T, N>;
    using truth = vec<signed_of_size<sizeof(Old)>, N>;
};
template <class Old, std::size_t N, class T> struct reshaped<marray<Old, N>, T> {
    using type = marray<T, N>;
    using truth = marray<bool, N>;
};

// `Shape` with elements of type `T`.
template <class Shape, class T> using reshaped_t = typename reshaped<Shape, T>::type;
// What comparing two of `Shape` gives.
template <class Shape> using truth_t = typename reshaped<Shape, bool>::truth;

template <class Shape> inline constexpr bool is_vec_shape = false;
template <class T, int N> inline constexpr bool is_vec_shape<vec<T, N>> = true;

// True is -1 in a vector, and 1 elsewhere.
template <class Shape> constexpr element_t<truth_t<Shape>> truth(bool holds) {
    return static_cast<element_t<truth_t<Shape>>>(is_vec_shape<Shape> ? -int(holds) : int(holds));
}

template <class Shape, class A> constexpr element_t<Shape> element_at(const A &a, int index) {
    if constexpr (has_elements<Shape> && __is_same(whole_t<A>, Shape))
        return a[index];
    else
        return static_cast<element_t<Shape>>(a);
}

template <class F, int... I> constexpr void call_with_each(F &f, std::integer_sequence<int, I...>) {
    (f(I), ...);
}

// Short runs are written out, so that elements live in registers without any loop being unrolled.
template <std::size_t N, class F> constexpr void for_each_element(F f) {
    if constexpr (N <= 16)
        call_with_each(f, std::make_integer_sequence<int, N>());
    else
        for (int i = 0; i < int(N); i++)
            f(i);
}

// The `Result` whose element `i` is `f(i)`. A scalar has the one element 0.
template <class Result, class F> constexpr Result generate(F f) {
    if constexpr (has_elements<Result>) {
        Result result{};
        for_each_element<Result::size()>(
            [&](int i) { result[i] = static_cast<element_t<Result>>(f(i)); });
        return result;
    } else {
        return static_cast<Result>(f(0));
    }
}

template <class Result, class F, class... A> constexpr Result map_elements(F f, const A &...a) {
    return generate<Result>([&](int i) { return f(element_at<shape_t<A...>>(a, i)...); });
}

// How many elements an argument gives to a constructor of `Whole`; negative if it cannot be one.
template <class Whole, class T, class A> constexpr long elements_given() {
    if constexpr (has_elements<A> && __is_same(element_t<A>, T) &&
                  is_vec_shape<whole_t<A>> == is_vec_shape<Whole>)
        return operand<A>::size;
    else
        return std::is_convertible_v<const A &, T> ? 1 : -(1L << 32);
}

template <class Whole, class T, class... A> constexpr void concatenate(T *out, const A &...parts) {
    auto append = [&](const auto &part) {
        using Part = std::decay_t<decltype(part)>;
        if constexpr (elements_given<Whole, T, Part>() > 1)
            for_each_element<Part::size()>([&](int i) { *out++ = part[i]; });
        else
            *out++ = static_cast<T>(part);
    };
    (append(parts), ...);
}

} // namespace detail
} // namespace sycl
