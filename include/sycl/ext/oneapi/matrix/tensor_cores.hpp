// Joint matrices on a GPU that multiplies them in one instruction.
//
// A matrix is cut into tiles of 8 by 8. In each, work-item `4 * line + pair` of the 32 has the
// elements `2 * pair` and `2 * pair + 1` of that *line*: a row, or a column of a matrix B. So the
// lines of both factors run along the sum, whose terms the instruction may take in any order.

#pragma once

#include "../../../detail/builtins/math.hpp"
#include "../../../detail/sub_group.hpp"
#include "../bfloat16.hpp"

extern "C" {
int __lockstep_has_tensor_cores() noexcept;
// One of a work-item's four words of a product, from its words of A, B and C.
__attribute__((convergent)) std::uint32_t
__lockstep_tile_product(std::uint32_t form, std::uint32_t, std::uint32_t, std::uint32_t,
                        std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t,
                        std::uint32_t, std::uint32_t) noexcept;
}

namespace sycl::detail {

inline bool has_tensor_cores() { return __lockstep_is_device() && __lockstep_has_tensor_cores(); }

// The compiler learns the size of the sub-group, unrolls these, and keeps the elements in
// registers.
template <class Visit> void for_each_unrolled(std::size_t count, const Visit &visit) {
    if (!__lockstep_is_device())
        return;
#pragma unroll
    for (std::size_t i = 0; i < count; i++)
        visit(i);
}

template <class Matrix> struct tiles_of {
    static constexpr std::size_t lines = Matrix::is_turned ? Matrix::columns : Matrix::rows;
    static constexpr std::size_t length = Matrix::is_turned ? Matrix::rows : Matrix::columns;
    static constexpr std::size_t across = (lines + 7) / 8, along = (length + 7) / 8;
    static constexpr std::size_t places = 2 * across * along;

    // `place` counts a work-item's elements along its line in a band of tiles.
    static constexpr std::size_t index(std::size_t band, std::size_t place) {
        return 2 * along * band + place;
    }
    static std::size_t position(std::size_t place) {
        return place / 2 * 8 + here::sub_group_local_id() % 4 * 2 + place % 2;
    }

    // Beyond the matrix, it is zero.
    static auto at(const Matrix &whole, std::size_t band, std::size_t place) {
        const bool is_inside =
            band < across && place < 2 * along && (length % 8 == 0 || position(place) < length);
        return is_inside ? whole.own[index(band, place)] : typename Matrix::element();
    }

    template <class Visit> static void for_own_elements(const Visit &visit) {
        for_each_unrolled(places, [&](std::size_t each) {
            const std::size_t line = each / (2 * along) * 8 + here::sub_group_local_id() / 4;
            const std::size_t within = position(each % (2 * along));
            if ((lines % 8 == 0 || line < lines) && (length % 8 == 0 || within < length))
                visit(each, Matrix::is_turned ? within : line, Matrix::is_turned ? line : within);
        });
    }

    // The bits of as many places from `first` on as fill a word.
    static std::uint32_t word(const Matrix &whole, std::size_t band, std::size_t first) {
        constexpr std::size_t size = sizeof(typename Matrix::element);
        std::uint32_t bits = 0;
        for_each_unrolled(4 / size, [&](std::size_t i) {
            bits |=
                std::uint32_t(__builtin_bit_cast(bits_t<char[size]>, at(whole, band, first + i)))
                << 8 * size * i;
        });
        return bits;
    }
};

// The instruction's number for two types of factor and the type of the sum, or -1.
template <class A, class B, class Sum> constexpr int product_kind() {
    using X = typename A::element;
    using Y = typename B::element;
    if constexpr (std::is_same_v<Sum, std::uint32_t> && sizeof(X) == 1 && sizeof(Y) == 1)
        return 3 + 2 * std::is_unsigned_v<X> + std::is_unsigned_v<Y>;
    else if constexpr (!std::is_same_v<Sum, float> || !std::is_same_v<X, Y>)
        return -1;
    else
        return std::is_same_v<X, half>                    ? 0
               : std::is_same_v<X, ext::oneapi::bfloat16> ? 1
               : A::is_tf32 && B::is_tf32                 ? 2
                                                          : -1;
}

// Adds to the work-item's sums in two tiles of a product, one above the other.
template <class Sum, class A, class B>
void add_products(sub_group g, Sum (&sums)[4], const A &a, const B &b, std::size_t band,
                  std::size_t column) {
    using left = tiles_of<A>;
    using right = tiles_of<B>;
    constexpr int kind = product_kind<A, B, Sum>();
    if constexpr (kind >= 0) {
        constexpr std::size_t step = 4 / sizeof(typename A::element);
        for_each_unrolled((left::along + step - 1) / step, [&](std::size_t turn) {
            const std::size_t first = 2 * step * turn, second = first + step;
            std::uint32_t c[4];
            for_each_unrolled(4, [&](std::size_t i) { c[i] = bits_of(sums[i]); });
            for_each_unrolled(4, [&](std::size_t i) {
                sums[i] = from_bits<Sum>(__lockstep_tile_product(
                    4 * kind + i, left::word(a, band, first), left::word(a, band + 1, first),
                    left::word(a, band, second), left::word(a, band + 1, second),
                    right::word(b, column, first), right::word(b, column, second), c[0], c[1], c[2],
                    c[3]));
            });
        });
    } else {
        const std::size_t line = here::sub_group_local_id() / 4,
                          pair = here::sub_group_local_id() % 4;
        for_each_unrolled(4 * left::length, [&](std::size_t term) {
            const std::size_t k = term / 4, i = term % 4, place = k / 8 * 2 + k % 2,
                              holder = k % 8 / 2;
            const Sum x = g.shuffle(Sum(left::at(a, band + i / 2, place)), 4 * line + holder);
            const Sum y =
                g.shuffle(Sum(right::at(b, column, place)), 4 * (2 * pair + i % 2) + holder);
            if constexpr (std::is_integral_v<Sum>)
                sums[i] += x * y;
            else
                sums[i] = sycl::fma(x, y, sums[i]);
        });
    }
}

template <class Sum, class D, class A, class B, class C>
void multiply_tiles(sub_group g, D &d, const A &a, const B &b, const C &c) {
    using result = tiles_of<D>;
    for_each_unrolled((result::across + 1) / 2 * result::along, [&](std::size_t each) {
        const std::size_t band = each / result::along * 2, column = each % result::along;
        Sum sums[4];
        for_each_unrolled(4, [&](std::size_t i) {
            sums[i] = Sum(tiles_of<C>::at(c, band + i / 2, 2 * column + i % 2));
        });
        add_products(g, sums, a, b, band, column);
        for_each_unrolled(band + 1 < result::across ? 4 : 2, [&](std::size_t i) {
            d.own[result::index(band + i / 2, 2 * column + i % 2)] = typename D::element(sums[i]);
        });
    });
}

// For two matrices of which one is a B.
template <class From, class To> void copy_turning_tiles(sub_group g, const From &from, To &to) {
    const std::size_t line = here::sub_group_local_id() / 4, pair = here::sub_group_local_id() % 4;
    for_each_unrolled(tiles_of<To>::places, [&](std::size_t each) {
        const std::size_t band = each / (2 * tiles_of<To>::along),
                          place = each % (2 * tiles_of<To>::along);
        const auto take = [&](std::size_t side) {
            return g.shuffle(tiles_of<From>::at(from, place / 2, 2 * band + side),
                             4 * (2 * pair + place % 2) + line / 2);
        };
        const auto even = take(0), odd = take(1);
        to.own[each] = static_cast<typename To::element>(line % 2 ? odd : even);
    });
}

} // namespace sycl::detail
