// Buffers, USM, local memory, atomics, specialization constants and odd integer widths.
#include "expect.hpp"

#include <cstdint>
#include <numeric>
#include <vector>

namespace {

constexpr int side = 24, tile = 8, count = side * side;
constexpr sycl::specialization_id<int> stride_id(1);

template <class T>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

void transpose_through_local_memory(sycl::queue &queue, Checks &checks) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    sycl::buffer<int, 2> from(numbers.data(), {side, side});
    sycl::buffer<int> to{sycl::range(count)};
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor in(from, handler, sycl::read_only);
        sycl::accessor out(to, handler, sycl::write_only);
        sycl::local_accessor<int, 2> shared({tile, tile}, handler);
        handler.parallel_for(sycl::nd_range<2>({side, side}, {tile, tile}), [=](auto item) {
            int y = item.get_local_id(0), x = item.get_local_id(1);
            shared[y][x] = in[item.get_global_id()];
            sycl::group_barrier(item.get_group());
            out[(item.get_group(1) * tile + y) * side + item.get_group(0) * tile + x] =
                shared[x][y];
        });
    });
    checks.expect("transpose", sycl::host_accessor(to), count,
                  [](int i) { return i % side * side + i / side; });
}

void copy_by_the_group(sycl::queue &queue, Checks &checks) {
    int *data = sycl::malloc_shared<int>(count, queue);
    std::iota(data, data + count, 0);
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> shared(side, handler);
        handler.parallel_for(sycl::nd_range<1>(tile, tile), [=](sycl::nd_item<1> item) {
            using namespace sycl::access;
            auto global =
                sycl::address_space_cast<address_space::global_space, decorated::yes>(data);
            auto local = shared.get_multi_ptr<decorated::yes>();
            item.wait_for(item.async_work_group_copy(local, global, side, side));
            item.wait_for(item.async_work_group_copy(global, local, side));
        });
    });
    queue.wait();
    checks.expect("group copy of a column", data, side, [](int i) { return i * side; });
    sycl::free(data, queue);
}

void count_atomically(sycl::queue &queue, Checks &checks) {
    constexpr int bins = 5;
    auto *sums = sycl::malloc_shared<std::int64_t>(bins, queue);
    auto *peaks = sycl::malloc_shared<float>(bins, queue);
    std::fill_n(sums, bins, 0);
    std::fill_n(peaks, bins, -1.0f);
    queue.parallel_for(100 * bins, [=](sycl::id<1> id) {
        int i = id;
        Atomic<std::int64_t> sum(sums[i % bins]);
        sum += std::int64_t(1) << 32;
        for (auto seen = sum.load(); !sum.compare_exchange_weak(seen, seen + i % bins);) {
        }
        Atomic<float>(peaks[i % bins]).fetch_max(0.5f * i);
    });
    queue.wait();
    checks.expect("atomic sums", sums, bins, [](int i) { return 100 * ((1LL << 32) + i); });
    checks.expect("atomic peaks", peaks, bins, [](int i) { return 0.5f * (99 * bins + i); });
    sycl::free(sums, queue);
    sycl::free(peaks, queue);
}

void follow_stored_pointers(sycl::queue &queue, Checks &checks) {
    struct Link {
        const Link *next;
        int weight;
    };
    Link *links = sycl::malloc_device<Link>(side, queue);
    int *totals = sycl::malloc_host<int>(side, queue);
    auto linked = queue.parallel_for(
        side, [=](sycl::id<1> i) { links[i] = {i[0] ? links + i[0] - 1 : nullptr, int(i)}; });
    queue.submit([&](sycl::handler &handler) {
        handler.depends_on(linked);
        handler.set_specialization_constant<stride_id>(6);
        handler.parallel_for(sycl::range(side), [=](sycl::item<1> i, sycl::kernel_handler kernel) {
            int total = 0;
            for (const Link *link = links + i[0]; link; link = link->next)
                total += link->weight * kernel.get_specialization_constant<stride_id>();
            totals[i] = total;
        });
    });
    queue.wait();
    checks.expect("linked list", totals, side, [](int i) { return 3 * i * (i + 1); });
    sycl::free(links, queue);
    sycl::free(totals, queue);
}

// Three bytes are loaded and stored as one 24-bit integer.
struct [[gnu::packed]] Sample {
    int level : 13;
    unsigned channel : 11;
};

// The optimizer narrows this to a reversal of four bits.
unsigned reverse_nibble(std::uint8_t x) {
    return (x & 1) << 3 | (x & 2) << 1 | (x & 4) >> 1 | (x & 8) >> 3;
}

void use_odd_widths(sycl::queue &queue, Checks &checks) {
    Sample *samples = sycl::malloc_shared<Sample>(count, queue);
    for (int i = 0; i < count; i++)
        samples[i] = {300 - i, unsigned(i)};
    queue.parallel_for(count, [=](sycl::id<1> i) {
        samples[i].level *= 3;
        samples[i].channel += reverse_nibble(i[0]);
    });
    queue.wait();
    std::vector<int> packed;
    for (int i = 0; i < count; i++)
        packed.push_back(samples[i].level * 2048 + samples[i].channel);
    checks.expect("bit fields", packed, count,
                  [](int i) { return 3 * (300 - i) * 2048 + i + int(reverse_nibble(i)); });
    sycl::free(samples, queue);
}

} // namespace

int main() {
    sycl::queue queue;
    Checks checks;
    transpose_through_local_memory(queue, checks);
    copy_by_the_group(queue, checks);
    count_atomically(queue, checks);
    follow_stored_pointers(queue, checks);
    use_odd_widths(queue, checks);
    return checks.exit_status();
}
