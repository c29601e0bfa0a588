// HC's points and extents, which have any rank and count in `int`.

#pragma once

#include "../sycl/detail/index.hpp"

namespace hc {

namespace detail {

template <class Self, int N> class coordinates {
public:
    static constexpr int rank = N;
    using value_type = int;

    constexpr coordinates() = default;
    template <class T, sycl::detail::when<N == 1 && std::is_convertible_v<T, int>> = 0>
    constexpr explicit coordinates(T value) : values_{int(value)} {}
    template <class... T, sycl::detail::when<(N > 1 && sizeof...(T) == N) &&
                                             (std::is_convertible_v<T, int> && ...)> = 0>
    constexpr coordinates(T... values) : values_{int(values)...} {}
    constexpr explicit coordinates(const int *values) {
        for (int i = 0; i < N; i++)
            values_[i] = values[i];
    }

    constexpr int operator[](int dimension) const { return values_[dimension]; }
    constexpr int &operator[](int dimension) { return values_[dimension]; }

    friend constexpr bool operator==(const Self &a, const Self &b) {
        bool equal = true;
        for (int i = 0; i < N; i++)
            equal &= a[i] == b[i];
        return equal;
    }
    friend constexpr bool operator!=(const Self &a, const Self &b) { return !(a == b); }

#define LOCKSTEP_ARITHMETIC(op)                                                                    \
    template <class Other>                                                                         \
    friend constexpr Self &operator op## = (Self & a, const coordinates<Other, N> &b) {            \
        for (int i = 0; i < N; i++)                                                                \
            a[i] op## = b[i];                                                                      \
        return a;                                                                                  \
    }                                                                                              \
    template <class Other>                                                                         \
    friend constexpr Self operator op(Self a, const coordinates<Other, N> &b) {                    \
        return a op## = b;                                                                         \
    }                                                                                              \
    friend constexpr Self &operator op## = (Self & a, int b) { return a op## = filled(b); }        \
    friend constexpr Self operator op(Self a, int b) { return a op## = b; }                        \
    friend constexpr Self operator op(int a, const Self &b) { return filled(a) op b; }
    LOCKSTEP_ARITHMETIC(+)
    LOCKSTEP_ARITHMETIC(-)
    LOCKSTEP_ARITHMETIC(*)
    LOCKSTEP_ARITHMETIC(/)
    LOCKSTEP_ARITHMETIC(%)
#undef LOCKSTEP_ARITHMETIC

    friend constexpr Self &operator++(Self &a) { return a += 1; }
    friend constexpr Self &operator--(Self &a) { return a -= 1; }
    friend constexpr Self operator++(Self &a, int) { return ++a - 1; }
    friend constexpr Self operator--(Self &a, int) { return --a + 1; }

private:
    static constexpr Self filled(int value) {
        Self result;
        for (int i = 0; i < N; i++)
            result[i] = value;
        return result;
    }

    int values_[N] = {};
};

} // namespace detail

template <int N> class index : public detail::coordinates<index<N>, N> {
public:
    using detail::coordinates<index, N>::coordinates;
};

template <int N> class tiled_extent;

template <int N> class extent : public detail::coordinates<extent<N>, N> {
public:
    using detail::coordinates<extent, N>::coordinates;

    constexpr unsigned size() const {
        unsigned product = 1;
        for (int i = 0; i < N; i++)
            product *= (*this)[i];
        return product;
    }

    constexpr bool contains(const index<N> &point) const {
        bool inside = true;
        for (int i = 0; i < N; i++)
            inside &= point[i] >= 0 && point[i] < (*this)[i];
        return inside;
    }

    template <class... T> tiled_extent<N> tile(T... sizes) const { return {*this, sizes...}; }
    // The last argument is the bytes of dynamic group memory.
    template <class... T> tiled_extent<N> tile_with_dynamic(T... sizes) const {
        return {*this, sizes...};
    }
};

template <int N> class tiled_extent : public extent<N> {
    static_assert(N <= 3, "a tile has at most three dimensions");

public:
    int tile_dim[N] = {};

    tiled_extent() = default;
    // The extent, the tile, and perhaps the bytes of dynamic group memory.
    template <class... T, sycl::detail::when<sizeof...(T) / 2 == N &&
                                             (std::is_convertible_v<T, int> && ...)> = 0>
    tiled_extent(T... numbers) {
        const int all[2 * N + 1] = {int(numbers)...};
        *this = {extent<N>(+all), all + N};
    }
    template <class... T, sycl::detail::when<sizeof...(T) - N <= 1> = 0>
    tiled_extent(const extent<N> &whole, T... numbers) {
        const int rest[N + 1] = {int(numbers)...};
        *this = {whole, +rest};
    }

    unsigned get_dynamic_group_segment_size() const { return dynamic_bytes_; }
    void set_dynamic_group_segment_size(unsigned bytes) { dynamic_bytes_ = bytes; }

    tiled_extent truncate() const {
        tiled_extent result = *this;
        result -= *this % extent<N>(+tile_dim);
        return result;
    }
    tiled_extent pad() const {
        tiled_extent result = *this;
        result += extent<N>(+tile_dim) - 1;
        return result.truncate();
    }

private:
    tiled_extent(const extent<N> &whole, const int *rest)
        : extent<N>(whole), dynamic_bytes_(rest[N]) {
        for (int i = 0; i < N; i++)
            tile_dim[i] = rest[i];
    }

    unsigned dynamic_bytes_ = 0;
};

} // namespace hc
