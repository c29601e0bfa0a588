// A prefix sum by one group. Each work-item sums a vector, and learns of those before it through
// shared local memory.

#include <numeric>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace es = sycl::ext::intel::esimd;

// Adds to each element the one `Distance` before it, and goes on at twice the distance.
template <int Distance, int N> void scan(es::simd<int, N> &v) {
    if constexpr (Distance < N) {
        const es::simd<int, N - Distance> earlier = v.template select<N - Distance, 1>(0);
        v.template select<N - Distance, 1>(Distance) += earlier;
        scan<2 * Distance>(v);
    }
}

int main() {
    constexpr int width = 64, threads = 16, size = width * threads;
    sycl::queue queue;
    int *data = sycl::malloc_shared<int>(size, queue);
    for (int i = 0; i < size; i++)
        data[i] = i * i % 17;
    std::vector<int> expected(size);
    std::partial_sum(data, data + size, expected.begin());

    const sycl::nd_range<1> space(threads, threads);
    queue.parallel_for(space, [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
        es::slm_init<threads * sizeof(int)>();
        const int me = item.get_local_id(0);
        es::simd<int, width> own(data + me * width);
        scan<1>(own);
        es::slm_scalar_store<int>(me * sizeof(int), own[width - 1]);
        es::barrier();
        es::simd<int, threads> totals = es::slm_block_load<int, threads>(0);
        totals.merge(0, es::simd<int, threads>(0, 1) >= me);
        own += es::reduce<int>(totals, std::plus<>());
        own.copy_to(data + me * width);
    });
    queue.wait();

    const bool is_right = std::equal(expected.begin(), expected.end(), data);
    std::cout << "the sum of all is " << data[size - 1] << '\n';
    sycl::free(data, queue);
    return !is_right;
}
