// Math arrays: the layout of std::array, with elementwise operators.

#pragma once

#include "operators.hpp"

namespace sycl {

template <class DataT, std::size_t NumElements>
class marray : public detail::operators::enabled<marray<DataT, NumElements>> {
    class not_a_scalar;

    DataT elements[NumElements];

public:
    using value_type = DataT;
    using reference = DataT &;
    using const_reference = const DataT &;
    using iterator = DataT *;
    using const_iterator = const DataT *;
    using whole_type = marray;

    constexpr marray() : elements{} {}

    explicit constexpr marray(const DataT &value) : elements{} { *this = value; }

    template <class... Parts, std::enable_if_t<(detail::elements_given<marray, DataT, Parts>() +
                                                ... + 0) == long(NumElements),
                                               int> = 0>
    constexpr marray(const Parts &...parts) : elements{} {
        detail::concatenate<marray>(elements, parts...);
    }

    constexpr marray &operator=(const DataT &value) {
        detail::for_each_element<NumElements>([&](int i) { elements[i] = value; });
        return *this;
    }

    constexpr operator std::conditional_t<NumElements == 1, DataT, const not_a_scalar &>() const {
        return elements[0];
    }

    static constexpr std::size_t size() noexcept { return NumElements; }

    constexpr reference operator[](std::size_t index) { return elements[index]; }
    constexpr const_reference operator[](std::size_t index) const { return elements[index]; }

    constexpr iterator begin() { return elements; }
    constexpr const_iterator begin() const { return elements; }
    constexpr iterator end() { return elements + NumElements; }
    constexpr const_iterator end() const { return elements + NumElements; }
};

template <class T, class... U, std::enable_if_t<(__is_same(T, U) && ...), int> = 0>
marray(T, U...) -> marray<T, sizeof...(U) + 1>;

} // namespace sycl
