// A matrix product in which each work-item keeps a block of the result in vector registers.

#pragma once

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

constexpr int block_rows = 8, block_columns = 32;

// `c = a * b`, for square matrices whose size is a multiple of `block_columns`.
inline sycl::event multiply(sycl::queue &queue, const float *a, const float *b, float *c, int n) {
    using sycl::ext::intel::esimd::simd;
    const sycl::range<2> blocks(n / block_columns, n / block_rows);
    return queue.parallel_for(blocks, [=](sycl::id<2> block) SYCL_ESIMD_KERNEL {
        const std::size_t column = block[0] * block_columns, row = block[1] * block_rows;
        simd<float, block_rows * block_columns> storage = 0;
        auto sums = storage.bit_cast_view<float, block_rows, block_columns>();
        for (int k = 0; k < n; k++) {
            const simd<float, block_columns> strip(b + k * n + column);
#pragma unroll
            for (int i = 0; i < block_rows; i++)
                sums.row(i) += a[(row + i) * n + k] * strip;
        }
#pragma unroll
        for (int i = 0; i < block_rows; i++)
            sums.row(i).read().copy_to(c + (row + i) * n + column);
    });
}
