// Launches that break what earlier ones let the code assume, and enough of them for every trial.

#include "../sycl/expect.hpp"

#include <chrono>

static void add_quads(sycl::queue &queue, const int *in, int *out, std::size_t count, int round) {
    queue.parallel_for(count, [=](sycl::item<1> at) {
        const std::size_t i = at.get_id(0);
        int sum = at.get_range(0);
        for (int k = 0; k < 4; k++)
            sum += in[4 * i + k];
        out[i] += sum;
    });
    queue.wait();
    for (std::size_t i : {std::size_t(0), count / 2 + 1, count - 257, count - 1})
        expect(out[i] == round * int(count + 4 * in[4 * i] + 6));
    expect(out[count] == 0);
}

// The hardware's own instruction would flush these to zero.
static void tiny_terms_count(sycl::queue &queue) {
    float *sums = sycl::malloc_shared<float>(2, queue);
    sums[0] = sums[1] = 0;
    using sum = sycl::atomic_ref<float, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    queue.parallel_for(999, [=](std::size_t i) {
        sum{sums[0]} += sycl::bit_cast<float>(int(i % 3));
        sum{sums[1]} += 0.5f;
    });
    queue.wait();
    expect(sycl::bit_cast<int>(sums[0]) == 999 && sums[1] == 499.5f);
}

int main() {
    // No number of turns divides its groups.
    const std::size_t most = 256 * 4099;
    sycl::queue queue(sycl::gpu_selector_v);
    int *in = sycl::malloc_shared<int>(4 * most + 1, queue);
    int *out = sycl::malloc_shared<int>(most + 1, queue);
    queue.parallel_for(4 * most + 1, [=](std::size_t i) { in[i] = i; }).wait();
    for (auto [offset, count] : {std::pair{0, most}, {1, most}, {0, most - 256}, {0, 1001}}) {
        queue.fill(out, 0, most + 1).wait();
        const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
        for (int round = 1; round < 3 || (round < 100 && std::chrono::steady_clock::now() < end);
             round++)
            add_quads(queue, in + offset, out, count, round);
    }
    tiny_terms_count(queue);
}
