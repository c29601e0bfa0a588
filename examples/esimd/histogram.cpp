// A histogram of bytes. Each group counts in shared local memory, and then adds up its counts.

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace es = sycl::ext::intel::esimd;

int main() {
    constexpr unsigned bins = 256, width = 16, group_size = bins / width, bytes_each = 1024;
    constexpr unsigned threads = 8 * group_size, size = threads * bytes_each;
    sycl::queue queue;
    auto *bytes = sycl::malloc_shared<std::uint8_t>(size, queue);
    auto *counts = sycl::malloc_shared<unsigned>(bins, queue);
    std::vector<unsigned> expected(bins);
    for (unsigned i = 0; i < size; i++)
        expected[bytes[i] = i * i >> 7]++;
    std::fill_n(counts, bins, 0);

    const sycl::nd_range<1> space(threads, group_size);
    queue.parallel_for(space, [=](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
        using Words = es::simd<unsigned, width>;
        es::slm_init<bins * sizeof(unsigned)>();
        // Offsets count bytes. This work-item clears and reports `width` of the bins.
        const unsigned own = item.get_local_id(0) * width * sizeof(unsigned);
        es::slm_block_store(own, Words(0));
        es::barrier();
        for (unsigned done = 0; done < bytes_each; done += width) {
            const std::uint8_t *next = bytes + item.get_global_id(0) * bytes_each + done;
            const Words offsets = es::block_load<std::uint8_t, width>(next) * 4u;
            es::slm_atomic_update<es::atomic_op::inc, unsigned, width>(offsets);
        }
        es::barrier();
        es::atomic_update<es::atomic_op::add>(counts, Words(own, sizeof(unsigned)),
                                              es::slm_block_load<unsigned, width>(own));
    });
    queue.wait();

    const bool is_right = std::equal(expected.begin(), expected.end(), counts);
    std::cout << "the histogram is " << (is_right ? "right\n" : "wrong\n");
    sycl::free(bytes, queue);
    sycl::free(counts, queue);
    return !is_right;
}
