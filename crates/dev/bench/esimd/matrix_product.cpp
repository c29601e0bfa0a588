// Times the ESIMD matrix product beside the same algorithm in AVX-512 intrinsics, on all cores.

#include <chrono>
#include <immintrin.h>
#include <thread>

#include "../../../../examples/esimd/matrix_product.hpp"

static_assert(block_columns == 32, "a row of a block is two registers");

__attribute__((target("avx512f"))) void multiply_strip(const float *a, const float *b, float *c,
                                                       std::size_t n, std::size_t column) {
    for (std::size_t row = 0; row < n; row += block_rows) {
        __m512 sums[block_rows][2] = {};
        for (std::size_t k = 0; k < n; k++)
            for (int i = 0; i < block_rows; i++)
                for (int half = 0; half < 2; half++) {
                    const __m512 strip = _mm512_loadu_ps(b + k * n + column + 16 * half);
                    const __m512 factor = _mm512_set1_ps(a[(row + i) * n + k]);
                    sums[i][half] = _mm512_fmadd_ps(factor, strip, sums[i][half]);
                }
        for (int i = 0; i < block_rows; i++)
            for (int half = 0; half < 2; half++)
                _mm512_storeu_ps(c + (row + i) * n + column + 16 * half, sums[i][half]);
    }
}

void multiply_by_hand(const float *a, const float *b, float *c, int n, int cores) {
    std::vector<std::thread> threads;
    for (int core = 0; core < cores; core++)
        threads.emplace_back([=] {
            for (int column = core * block_columns; column < n; column += cores * block_columns)
                multiply_strip(a, b, c, n, column);
        });
    for (std::thread &thread : threads)
        thread.join();
}

template <class Work> double milliseconds(const Work &work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}

int main() {
    if (!__builtin_cpu_supports("avx512f")) {
        std::cerr << "the intrinsics need AVX-512\n";
        return 1;
    }
    constexpr int n = 1056, rounds = 41;
    sycl::queue queue;
    const int cores = queue.get_device().get_info<sycl::info::device::max_compute_units>();
    float *a = sycl::malloc_shared<float>(4 * n * n, queue), *b = a + n * n;
    float *ours = b + n * n, *theirs = ours + n * n;
    for (int i = 0; i < 2 * n * n; i++)
        a[i] = i * 7 % 13 - 6;

    std::vector<double> esimd, by_hand;
    for (int round = 0; round < rounds; round++) {
        esimd.push_back(milliseconds([&] { multiply(queue, a, b, ours, n).wait(); }));
        by_hand.push_back(milliseconds([&] { multiply_by_hand(a, b, theirs, n, cores); }));
    }
    std::sort(esimd.begin(), esimd.end());
    std::sort(by_hand.begin(), by_hand.end());
    const double first = esimd[rounds / 2], second = by_hand[rounds / 2];
    std::printf("ESIMD %.1f ms, intrinsics %.1f ms: %.2fx their time\n", first, second,
                first / second);
    return !std::equal(ours, theirs, theirs);
}
