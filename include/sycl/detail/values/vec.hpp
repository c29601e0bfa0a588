// Vectors, and swizzles, which are views of some of a vector's elements.

#pragma once

#include "vec_interface.hpp"

namespace sycl {

struct elem {
    static constexpr int x = 0, y = 1, z = 2, w = 3;
    static constexpr int r = 0, g = 1, b = 2, a = 3;
    static constexpr int s0 = 0, s1 = 1, s2 = 2, s3 = 3, s4 = 4, s5 = 5, s6 = 6, s7 = 7;
    static constexpr int s8 = 8, s9 = 9, sA = 10, sB = 11, sC = 12, sD = 13, sE = 14, sF = 15;
};

namespace detail {

// `Element` is const in the view of a const vector.
template <class Element, int... I>
class swizzle_view : public vec_interface<swizzle_view<Element, I...>, std::remove_const_t<Element>,
                                          sizeof...(I)> {
    static constexpr int length = sizeof...(I);
    using whole = vec<std::remove_const_t<Element>, length>;
    static constexpr bool is_writable =
        !std::is_const_v<Element> && __builtin_popcount(((1u << I) | ...)) == length;

    template <class, int> friend class sycl::vec;
    template <class, int...> friend class swizzle_view;
    template <class, class, int> friend class vec_interface;

    Element *elements;

    explicit constexpr swizzle_view(Element *of) : elements(of) {}

    // The indices are packed in one constant, so that no table has to be in memory. A view of
    // three has no padding, and its last element stands in for that.
    static constexpr int position(int index) {
        constexpr std::uint64_t packed = [] {
            std::uint64_t all = 0;
            ((all = all << 4 | I), ...);
            return all;
        }();
        return packed >> 4 * (index < length ? length - 1 - index : 0) & 15;
    }

    template <int... J> constexpr auto view() const {
        return swizzle_view<Element, position(J)...>(elements);
    }

    // The value is a copy, because it may come from the same vector.
    constexpr const swizzle_view &assign(whole value) const {
        static_assert(is_writable, "this swizzle repeats an element, or its vector is const");
        for_each_element<length>([&](int i) { (*this)[i] = value[i]; });
        return *this;
    }

public:
    swizzle_view(const swizzle_view &) = default;

    constexpr operator whole() const { return whole(elements[I]...); }

    constexpr Element &operator[](int index) const { return elements[position(index)]; }

    constexpr const swizzle_view &operator=(const swizzle_view &other) const {
        return assign(other);
    }

    template <class A = whole, std::enable_if_t<is_writable && fits_shape<whole, A>, int> = 0>
    constexpr const swizzle_view &operator=(const A &value) const {
        return assign(generate<whole>([&](int i) { return element_at<whole>(value, i); }));
    }

    template <auto..., class Pointer> void load(std::size_t offset, Pointer from) const {
        whole value;
        value.load(offset, from);
        assign(value);
    }
};

constexpr std::size_t vec_alignment(std::size_t bytes) { return bytes < 64 ? bytes : 64; }

} // namespace detail

template <class DataT, int NumElements>
class alignas(detail::vec_alignment(sizeof(DataT) * detail::padded_length(NumElements))) vec
    : public detail::vec_interface<vec<DataT, NumElements>, DataT, NumElements> {
    static_assert(detail::is_vec_length(NumElements), "a vec has 1, 2, 3, 4, 8 or 16 elements");

    template <class, class, int> friend class detail::vec_interface;

    DataT elements[detail::padded_length(NumElements)];

    template <int... I> constexpr auto view() {
        return detail::swizzle_view<DataT, I...>(elements);
    }
    template <int... I> constexpr auto view() const {
        return detail::swizzle_view<const DataT, I...>(elements);
    }

public:
    vec() = default;

    template <int N = NumElements, std::enable_if_t<N == 1, int> = 0>
    constexpr vec(const DataT &value) : elements{value} {}

    // Braces allow narrowing for one element, as they do for several.
    template <class T, std::enable_if_t<NumElements == 1 && detail::is_number<T> &&
                                            !__is_same(T, DataT) && std::is_convertible_v<T, DataT>,
                                        int> = 0>
    constexpr vec(const T &value) : elements{static_cast<DataT>(value)} {}

    template <int N = NumElements, std::enable_if_t<N != 1, int> = 0>
    explicit constexpr vec(const DataT &value) : elements{} {
        detail::for_each_element<N>([&](int i) { elements[i] = value; });
    }

    template <class... Parts, std::enable_if_t<(sizeof...(Parts) > 1) &&
                                                   (detail::elements_given<vec, DataT, Parts>() +
                                                    ... + 0) == NumElements,
                                               int> = 0>
    constexpr vec(const Parts &...parts) : elements{} {
        detail::concatenate<vec>(elements, parts...);
    }

    template <class T, std::enable_if_t<std::is_convertible_v<const T &, DataT>, int> = 0>
    constexpr vec &operator=(const T &value) {
        return *this = vec(static_cast<DataT>(value));
    }

    constexpr DataT &operator[](int index) { return elements[index]; }
    constexpr const DataT &operator[](int index) const { return elements[index]; }
};

template <class T, class... U, std::enable_if_t<(__is_same(T, U) && ...), int> = 0>
vec(T, U...) -> vec<T, sizeof...(U) + 1>;

} // namespace sycl
