// sycl_ext_oneapi_matrix and sycl_ext_intel_matrix: matrices that a sub-group holds together.
//
// Each work-item has whole columns, so a row is a vector. A product then adds rows of B, each
// times one element of A. On a GPU with tensor cores, matrices lie as `tensor_cores.hpp` says.

#pragma once

#include <vector>

#include "../../../detail/builtins/math.hpp"
#include "../../../detail/sub_group.hpp"
#include "../bfloat16.hpp"
#include "tensor_cores.hpp"

namespace sycl::ext::oneapi::experimental::matrix {

enum class use { a, b, accumulator };
enum class layout { row_major, col_major, ext_intel_packed, dynamic };

namespace precision {
// A float, of whose fraction ten bits count.
class tf32;
} // namespace precision

inline float round_to_tf32(const float &x) {
    return x != x ? x
                  : sycl::detail::from_bits<float>((sycl::detail::bits_of(x) + 0x1000) & ~0x1fffu);
}

template <class Group, class T, use Use, std::size_t Rows, std::size_t Columns,
          layout Layout = layout::dynamic>
class joint_matrix {
    static_assert(std::is_same_v<Group, sycl::sub_group>, "a joint_matrix belongs to a sub-group");

public:
    using element =
        std::conditional_t<std::is_same_v<T, precision::tf32>, float, std::remove_const_t<T>>;
    static constexpr std::size_t rows = Rows, columns = Columns;
    static constexpr use role = Use;
    static constexpr bool is_turned = Use == use::b, is_tf32 = std::is_same_v<T, precision::tf32>;
    static constexpr layout order = Layout;

    joint_matrix() {}
    joint_matrix(const joint_matrix &) = delete;
    joint_matrix &operator=(const joint_matrix &) = delete;

    // By the work-item's own columns, or by its tiles. Only a sub-group of one needs them all.
    element own[Columns * Rows + 2];
};

} // namespace sycl::ext::oneapi::experimental::matrix

namespace sycl::detail {

using matrix_layout = ext::oneapi::experimental::matrix::layout;

template <class Matrix, class Visit> void for_each_slot(const Visit &visit) {
    for_each_unrolled(divide_up(Matrix::columns, here::max_sub_group_size()), visit);
}

// Calls `visit(index, row, column)` for each element that this work-item has.
template <class Matrix, class Visit> void for_own_elements(const Visit &visit) {
    if (has_tensor_cores())
        return tiles_of<Matrix>::for_own_elements(visit);
    for_each_slot<Matrix>([&](std::size_t slot) {
        const std::size_t width = here::max_sub_group_size();
        const std::size_t column = slot * width + here::sub_group_local_id();
        if (Matrix::columns % width == 0 || column < Matrix::columns)
            for_each_unrolled(Matrix::rows, [&](std::size_t row) {
                visit(slot * Matrix::rows + row, row, column);
            });
    });
}

// Also sets the places that have no element, since a product computes with them.
template <class Matrix> void fill_matrix(Matrix &whole, typename Matrix::element value) {
    const std::size_t count =
        has_tensor_cores() ? tiles_of<Matrix>::places
                           : divide_up(Matrix::columns, here::max_sub_group_size()) * Matrix::rows;
    for_each_unrolled(count, [&](std::size_t index) { whole.own[index] = value; });
}

// A rectangle of memory, and where in it a matrix starts. What lies outside is not accessed.
struct matrix_window {
    std::size_t stride;
    matrix_layout order;
    bool is_checked = false;
    std::size_t height = 0, width = 0, top = 0, left = 0;

    // Calls `access(index, offset)` for each of this work-item's elements that lies within.
    template <class Matrix, class Access> void for_each(const Access &access) const {
        constexpr std::size_t size = sizeof(typename Matrix::element),
                              per_word = size < 4 ? 4 / size : 1;
        const bool is_packed = order == matrix_layout::ext_intel_packed &&
                               Matrix::role == ext::oneapi::experimental::matrix::use::b;
        for_own_elements<Matrix>([&](std::size_t index, std::size_t row, std::size_t column) {
            std::size_t down = row, across = column;
            if (order == matrix_layout::col_major)
                down = column, across = row;
            else if (is_packed)
                down = row / per_word, across = column * per_word + row % per_word;
            if (!is_checked || (top + down < height && left + across < width))
                access(index, (top + down) * stride + left + across);
        });
    }

    template <class Matrix, class Pointer> void load(Matrix &to, Pointer from) const {
        fill_matrix(to, {});
        for_each<Matrix>([&](auto index, auto offset) { to.own[index] = from[offset]; });
    }
    template <class Matrix, class Pointer> void store(const Matrix &from, Pointer to) const {
        for_each<Matrix>([&](auto index, auto offset) { to[offset] = from.own[index]; });
    }
};

// The type in which a product is summed, in which integers wrap around.
template <class T>
using matrix_sum =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<(sizeof(T) > 4), std::uint64_t, std::uint32_t>,
                       std::conditional_t<std::is_same_v<T, double>, double, float>>;

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental::matrix {

template <class Matrix, class Value>
void joint_matrix_fill(sycl::sub_group, Matrix &whole, const Value &value) {
    sycl::detail::fill_matrix(whole, static_cast<typename Matrix::element>(value));
}

template <class Matrix, class Pointer>
void joint_matrix_load(sycl::sub_group, Matrix &to, Pointer from, std::size_t stride,
                       layout order = Matrix::order) {
    sycl::detail::matrix_window{stride, order}.load(to, from);
}

template <class Matrix, class Pointer>
void joint_matrix_store(sycl::sub_group, const Matrix &from, Pointer to, std::size_t stride,
                        layout order) {
    sycl::detail::matrix_window{stride, order}.store(from, to);
}

template <class Matrix, class Function>
void joint_matrix_apply(sycl::sub_group, Matrix &whole, Function &&function) {
    sycl::detail::for_own_elements<Matrix>(
        [&](auto index, auto, auto) { function(whole.own[index]); });
}

template <class First, class Second, class Function>
void joint_matrix_apply(sycl::sub_group, First &first, Second &second, Function &&function) {
    static_assert(First::rows == Second::rows && First::columns == Second::columns,
                  "the sizes differ");
    sycl::detail::for_own_elements<First>(
        [&](auto index, auto, auto) { function(first.own[index], second.own[index]); });
}

template <class From, class To>
void joint_matrix_copy(sycl::sub_group g, const From &from, To &to) {
    if (static_cast<const void *>(&from) == &to)
        return;
    sycl::detail::fill_matrix(to, {});
    if constexpr (From::is_turned != To::is_turned)
        if (sycl::detail::has_tensor_cores())
            return sycl::detail::copy_turning_tiles(g, from, to);
    joint_matrix_apply(g, from, to,
                       [](const auto &x, auto &y) { y = static_cast<typename To::element>(x); });
}

// D = A * B + C.
template <class D, class A, class B, class C>
void joint_matrix_mad(sycl::sub_group g, D &d, const A &a, const B &b, const C &c) {
    static_assert(A::columns == B::rows && A::rows == C::rows && B::columns == C::columns &&
                      C::rows == D::rows && C::columns == D::columns,
                  "the sizes of the matrices do not suit a product");
    using sycl::detail::for_each_unrolled;
    using sum = sycl::detail::matrix_sum<typename D::element>;
    if (sycl::detail::has_tensor_cores())
        return sycl::detail::multiply_tiles<sum>(g, d, a, b, c);
    const std::size_t width = g.get_max_local_range()[0];
    sycl::detail::for_each_slot<D>([&](std::size_t slot) {
        sum sums[D::rows];
        for_each_unrolled(D::rows,
                          [&](std::size_t row) { sums[row] = sum(c.own[slot * C::rows + row]); });
        for_each_unrolled(A::columns, [&](std::size_t k) {
            for_each_unrolled(D::rows, [&](std::size_t row) {
                const sum factor = g.shuffle(sum(a.own[k / width * A::rows + row]), k % width);
                if constexpr (std::is_integral_v<sum>)
                    sums[row] += factor * sum(b.own[slot * B::rows + k]);
                else
                    sums[row] = sycl::fma(factor, sum(b.own[slot * B::rows + k]), sums[row]);
            });
        });
        for_each_unrolled(D::rows, [&](std::size_t row) {
            d.own[slot * D::rows + row] = typename D::element(sums[row]);
        });
    });
}

// A hint that the hardware's own prefetching makes needless.
template <std::size_t Rows, std::size_t Columns, class T, class... Properties>
void joint_matrix_prefetch(sycl::sub_group, T *, std::size_t, layout, Properties...) {}

enum class matrix_type {
    bf16,
    fp16,
    tf32,
    fp32,
    fp64,
    sint8,
    sint16,
    sint32,
    sint64,
    uint8,
    uint16,
    uint32,
    uint64
};

struct combination {
    std::size_t max_msize, max_nsize, max_ksize, msize, nsize, ksize;
    matrix_type atype, btype, ctype, dtype;
};

} // namespace sycl::ext::oneapi::experimental::matrix

namespace sycl::ext::oneapi::experimental::info::device {

// Any sizes and types work. These are the usual ones.
struct matrix_combinations {
    using return_type = std::vector<matrix::combination>;

    template <class Device, class List = return_type> static List of(const Device &) {
        using type = matrix::matrix_type;
        List all;
        const auto add = [&](std::size_t depth, type a, type b, type sum) {
            all.push_back({16, 16, depth, 0, 0, 0, a, b, sum, sum});
        };
        for (const type a : {type::sint8, type::uint8})
            for (const type b : {type::sint8, type::uint8})
                add(64, a, b, type::sint32);
        for (const type narrow : {type::bf16, type::fp16})
            add(32, narrow, narrow, type::fp32);
        add(16, type::tf32, type::tf32, type::fp32);
        add(16, type::fp64, type::fp64, type::fp64);
        return all;
    }
};

} // namespace sycl::ext::oneapi::experimental::info::device

namespace sycl::ext::intel::experimental::matrix {

template <class Matrix, class Pointer>
void joint_matrix_store(sycl::sub_group, const Matrix &from, Pointer to, std::size_t stride) {
    sycl::detail::matrix_window{stride, Matrix::order}.store(from, to);
}

// The function also takes the element's row and column.
template <class Matrix, class Function>
void joint_matrix_apply(sycl::sub_group, Matrix &whole, Function &&function) {
    sycl::detail::for_own_elements<Matrix>(
        [&](auto index, auto row, auto column) { function(whole.own[index], row, column); });
}

template <class Matrix, class Value>
void joint_matrix_fill_checked(sycl::sub_group g, Matrix &whole, const Value &value,
                               std::size_t height, std::size_t width, std::size_t top,
                               std::size_t left) {
    sycl::detail::fill_matrix(whole, {});
    matrix::joint_matrix_apply(g, whole, [&](auto &x, std::size_t row, std::size_t column) {
        if (top + row < height && left + column < width)
            x = static_cast<typename Matrix::element>(value);
    });
}

// Each with the layout of an accumulator, and with that of the matrix's type.
#define LOCKSTEP_CHECKED(access, qualifier)                                                        \
    template <class Matrix, class Pointer>                                                         \
    void joint_matrix_##access##_checked(sycl::sub_group, qualifier Matrix &whole, Pointer memory, \
                                         std::size_t stride, sycl::detail::matrix_layout order,    \
                                         std::size_t height, std::size_t width, std::size_t top,   \
                                         std::size_t left) {                                       \
        sycl::detail::matrix_window{stride, order, true, height, width, top, left}.access(whole,   \
                                                                                          memory); \
    }                                                                                              \
    template <class Matrix, class Pointer>                                                         \
    void joint_matrix_##access##_checked(sycl::sub_group g, qualifier Matrix &whole,               \
                                         Pointer memory, std::size_t stride, std::size_t height,   \
                                         std::size_t width, std::size_t top, std::size_t left) {   \
        joint_matrix_##access##_checked(g, whole, memory, stride, Matrix::order, height, width,    \
                                        top, left);                                                \
    }
LOCKSTEP_CHECKED(load, )
LOCKSTEP_CHECKED(store, const)
#undef LOCKSTEP_CHECKED

} // namespace sycl::ext::intel::experimental::matrix
