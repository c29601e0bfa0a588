// Times a product of bfloat16 matrices, with joint matrices and as a plain kernel.

#include <chrono>

#include <sycl/sycl.hpp>

using namespace sycl::ext::oneapi::experimental::matrix;
using sycl::ext::oneapi::bfloat16;

// Tensor cores need sub-groups of 32, and a GPU a larger size.
#ifndef LANES
#define LANES 16
#endif
#ifndef SIZE
#define SIZE 512
#endif

constexpr std::size_t size = SIZE, tile = 16;

template <class T> auto pointer_to(T *start) {
    using namespace sycl::access;
    return sycl::address_space_cast<address_space::global_space, decorated::no>(start);
}

// The median of the launches after the first 200, which let the kernel become hot.
template <class Launch> double milliseconds(const Launch &launch) {
    std::vector<double> times;
    for (int round = 0; round < 301; round++) {
        const auto start = std::chrono::steady_clock::now();
        launch().wait();
        const auto taken = std::chrono::steady_clock::now() - start;
        times.push_back(std::chrono::duration<double, std::milli>(taken).count());
    }
    std::sort(times.begin() + 200, times.end());
    return times[250];
}

int main() {
    sycl::queue q;
    auto *a = sycl::malloc_shared<bfloat16>(size * size, q);
    auto *b = sycl::malloc_shared<bfloat16>(size * size, q);
    auto *joint = sycl::malloc_shared<float>(size * size, q);
    auto *plain = sycl::malloc_shared<float>(size * size, q);
    for (std::size_t i = 0; i < size * size; i++) {
        a[i] = float(i % 7);
        b[i] = float(i % 5);
    }

    const auto by_tiles = [=](sycl::nd_item<2> item) [[sycl::reqd_sub_group_size(LANES)]] {
        const sycl::sub_group g = item.get_sub_group();
        const std::size_t row = item.get_group(0) * tile, column = item.get_group(1) * tile;
        joint_matrix<sycl::sub_group, bfloat16, use::a, tile, tile, layout::row_major> left;
        joint_matrix<sycl::sub_group, bfloat16, use::b, tile, tile, layout::row_major> right;
        joint_matrix<sycl::sub_group, float, use::accumulator, tile, tile> sums;
        joint_matrix_fill(g, sums, 0);
        for (std::size_t k = 0; k < size; k += tile) {
            joint_matrix_load(g, left, pointer_to(a + row * size + k), size);
            joint_matrix_load(g, right, pointer_to(b + k * size + column), size);
            joint_matrix_mad(g, sums, left, right, sums);
        }
        joint_matrix_store(g, sums, pointer_to(joint + row * size + column), size,
                           layout::row_major);
    };
    const auto by_elements = [=](sycl::id<2> at) {
        float sum = 0;
        for (std::size_t k = 0; k < size; k++)
            sum += float(a[at[0] * size + k]) * float(b[k * size + at[1]]);
        plain[at[0] * size + at[1]] = sum;
    };
    const sycl::nd_range<2> tiles({size / tile, size / tile * LANES}, {1, LANES});
    const double joint_time = milliseconds([&] { return q.parallel_for(tiles, by_tiles); });
    const double plain_time =
        milliseconds([&] { return q.parallel_for(sycl::range(size, size), by_elements); });
    std::printf("joint %.2f ms, plain %.2f ms: %.2fx\n", joint_time, plain_time,
                plain_time / joint_time);
    return std::equal(joint, joint + size * size, plain) ? 0 : 1;
}
