// Joint matrices, for several types, layouts and sizes of sub-group.

#include "each_item.hpp"
#include "expect.hpp"

using namespace sycl;
using namespace sycl::ext::oneapi::experimental::matrix;
namespace extension = sycl::ext::oneapi::experimental;
namespace intel = sycl::ext::intel::experimental::matrix;

namespace {

template <class T> auto pointer_to(T *start) {
    return address_space_cast<access::address_space::global_space, access::decorated::no>(start);
}

// The product of M x 2K and 2K x N, plus 3, and then doubled.
template <class T, class Sum, std::size_t M, std::size_t N, std::size_t K, layout Order,
          unsigned Lanes>
void product(queue &q) {
    using Factor = std::conditional_t<std::is_same_v<T, precision::tf32>, float, T>;
    auto a = shared_zeros<Factor>(q, M * 2 * K), b = shared_zeros<Factor>(q, 2 * K * N);
    auto c = shared_zeros<Sum>(q, M * N);
    const auto value = [](std::size_t row, std::size_t column) {
        return int((3 * row + 5 * column) % 11) - (std::is_unsigned_v<Factor> ? -240 : 5);
    };
    constexpr std::size_t packed = Order == layout::ext_intel_packed ? 4 / sizeof(Factor) : 1;
    constexpr std::size_t stride = Order == layout::col_major ? 2 * K : N * packed;
    const auto place = [=](std::size_t k, std::size_t n) {
        return Order == layout::col_major ? n * stride + k
                                          : k / packed * stride + n * packed + k % packed;
    };
    for (std::size_t k = 0; k < 2 * K; k++) {
        for (std::size_t m = 0; m < M; m++)
            a[m * 2 * K + k] = Factor(value(m, k));
        for (std::size_t n = 0; n < N; n++)
            b[place(k, n)] = Factor(value(k + 1, 2 * n));
    }
    q.parallel_for(nd_range<1>(Lanes, Lanes),
                   extension::properties{extension::sub_group_size<Lanes>},
                   [=, a = a.data(), b = b.data(), c = c.data()](nd_item<1> item) {
                       const sub_group g = item.get_sub_group();
                       joint_matrix<sub_group, T, use::a, M, K, layout::row_major> left;
                       joint_matrix<sub_group, T, use::b, K, N, Order> right;
                       joint_matrix<sub_group, Sum, use::accumulator, M, N> sums;
                       joint_matrix_fill(g, sums, 3);
                       for (std::size_t k = 0; k < 2 * K; k += K) {
                           joint_matrix_load(g, left, pointer_to(a + k), 2 * K);
                           joint_matrix_load(g, right, pointer_to(b + place(k, 0)), stride);
                           joint_matrix_mad(g, sums, left, right, sums);
                       }
                       joint_matrix_apply(g, sums, [](Sum &x) { x *= 2; });
                       joint_matrix_store(g, sums, pointer_to(c), N, layout::row_major);
                   })
        .wait();
    for (std::size_t i = 0; i < M * N; i++) {
        int wanted = 3;
        for (std::size_t k = 0; k < 2 * K; k++)
            wanted += value(i / N, k) * value(k + 1, 2 * (i % N));
        expect(c[i] == Sum(2 * wanted));
    }
}

void result_becomes_a_factor(queue &q) {
    constexpr std::size_t rows = 10, columns = 12;
    auto from = shared_zeros<float>(q, rows * columns), to = shared_zeros<float>(q, rows * columns);
    for (std::size_t i = 0; i < from.size(); i++)
        from[i] = i;
    q.parallel_for(nd_range<1>(32, 32), [from = from.data(), to = to.data()](nd_item<1> item) {
         const sub_group g = item.get_sub_group();
         joint_matrix<sub_group, float, use::accumulator, rows, columns> result;
         joint_matrix<sub_group, float, use::b, rows, columns, layout::row_major> factor;
         joint_matrix_load(g, result, pointer_to(from), columns, layout::row_major);
         joint_matrix_copy(g, result, factor);
         intel::joint_matrix_store(g, factor, pointer_to(to), columns);
     }).wait();
    expect(std::equal(from.begin(), from.end(), to.begin()));
}

// A matrix of 4 x 8 hangs over the corner of memory of 5 x 6.
void edges(queue &q) {
    auto cells = shared_zeros<float>(q, 40);
    std::fill(cells.begin(), cells.end(), 100.f);
    q.parallel_for(nd_range<1>(32, 32), [all = cells.data()](nd_item<1> item) {
         const sub_group g = item.get_sub_group();
         joint_matrix<sub_group, float, use::accumulator, 4, 8> tile;
         intel::joint_matrix_load_checked(g, tile, pointer_to(all), 6, layout::row_major, 5, 6, 3,
                                          2);
         intel::joint_matrix_apply(g, tile, [](float &x, std::size_t row, std::size_t column) {
             x += 10 * row + column;
         });
         intel::joint_matrix_store_checked(g, tile, pointer_to(all), 6, layout::row_major, 5, 6, 3,
                                           2);
     }).wait();
    for (int i = 0; i < 40; i++) {
        const int row = i / 6 - 3, column = i % 6 - 2;
        expect(cells[i] == (row >= 0 && row < 2 && column >= 0 ? 100 + 10 * row + column : 100));
    }
}

} // namespace

int main() {
    queue q;
    product<ext::oneapi::bfloat16, float, 8, 16, 16, layout::ext_intel_packed, 16>(q);
    product<half, float, 16, 16, 16, layout::col_major, 32>(q);
    product<std::int8_t, std::int32_t, 3, 10, 12, layout::ext_intel_packed, 8>(q);
    product<double, double, 2, 3, 4, layout::row_major, 1>(q);
    // On tensor cores, these have each kind of factor, parts of tiles, and a type that they lack.
    product<ext::oneapi::bfloat16, float, 24, 20, 20, layout::ext_intel_packed, 32>(q);
    product<precision::tf32, float, 16, 8, 16, layout::row_major, 32>(q);
    product<std::int8_t, std::int32_t, 3, 10, 12, layout::ext_intel_packed, 32>(q);
    product<std::uint8_t, std::int32_t, 16, 8, 40, layout::row_major, 32>(q);
    product<double, double, 9, 3, 10, layout::row_major, 32>(q);
    result_becomes_a_factor(q);
    edges(q);
    expect(round_to_tf32(1 + 0x1.8p-11f) == 1 + 0x1p-10f);
}
