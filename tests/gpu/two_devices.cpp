// Memory that the GPU shares with the host and with the CPU device.

#include "../sycl/expect.hpp"

constexpr std::size_t count = 1 << 16;

void add(sycl::queue &queue, sycl::buffer<int> &buffer, int amount) {
    queue.submit([&](sycl::handler &commands) {
        sycl::accessor data(buffer, commands);
        commands.parallel_for(buffer.get_range(), [=](sycl::id<1> i) { data[i] += amount; });
    });
}

void buffers_follow_their_uses(sycl::queue &cpu, sycl::queue &gpu) {
    std::vector<int> values(count, 1);
    {
        sycl::buffer<int> whole(values);
        sycl::buffer<int> low(whole, 0, count / 2), high(whole, count / 2, count / 2);
        for (int round = 0; round < 10; round++) {
            add(gpu, whole, 1);
            add(cpu, low, 10);
            add(gpu, high, 100);
        }
        expect(sycl::host_accessor(whole)[0]++ == 111);
        add(gpu, whole, 1);
    }
    expect(values[0] == 113 && values[1] == 112 && values[count - 1] == 1012);
}

void each_kind_of_usm_is_reached(sycl::queue &gpu) {
    int *pinned = sycl::malloc_host<int>(count, gpu),
        *shared = sycl::malloc_shared<int>(count, gpu);
    int *own = sycl::malloc_device<int>(count, gpu);
    std::iota(pinned, pinned + count, 0);
    const auto filled = gpu.fill(own, 7, count), fetched = gpu.prefetch(shared, 4 * count);
    gpu.parallel_for(sycl::range<1>(count), {filled, fetched},
                     [=](sycl::id<1> i) { shared[i] = own[i] += pinned[i]; })
        .wait();
    std::vector<int> pageable(count);
    gpu.copy(own, pageable.data(), count).wait();
    for (std::size_t i = 0; i < count; i++)
        expect(shared[i] == int(i) + 7 && pageable[i] == shared[i]);
    for (int *memory : {pinned, shared, own})
        sycl::free(memory, gpu);
}

void too_much_memory_is_refused(sycl::queue &gpu) {
    const std::size_t all = gpu.get_device().get_info<sycl::info::device::global_mem_size>();
    expect(!sycl::malloc_device(all, gpu) && !sycl::malloc_shared(all + 1, gpu));
}

void ranges_pass_the_limits_of_a_grid(sycl::queue &gpu) {
    using Total = unsigned long long;
    Total *total = sycl::malloc_shared<Total>(1, gpu);
    const auto add = [=](Total amount) {
        sycl::atomic_ref<Total, sycl::memory_order::relaxed, sycl::memory_scope::device> sum(
            *total);
        sum += amount;
    };
    *total = 0;
    const sycl::nd_range<3> tall({70'000, 2, 32}, {1, 1, 32});
    gpu.parallel_for(tall, [=](sycl::nd_item<3> item) { add(item.get_group(0)); }).wait();
    expect(*total == 64ull * 70'000 * 69'999 / 2);

    *total = 0;
    gpu.parallel_for(sycl::range<1>((5ull << 30) + 1),
                     [=](sycl::id<1> i) {
                         if (i[0] % (1 << 30) == 0)
                             add(i[0] >> 30);
                     })
        .wait();
    expect(*total == 15);
    sycl::free(total, gpu);
}

void events_are_timed(const sycl::device &device) {
    sycl::queue queue(device, sycl::property::queue::enable_profiling());
    sycl::event event = queue.single_task([] {});
    using namespace sycl::info::event_profiling;
    expect(event.get_profiling_info<command_submit>() <= event.get_profiling_info<command_start>());
    expect(event.get_profiling_info<command_start>() < event.get_profiling_info<command_end>());
}

int main() {
    sycl::queue cpu(sycl::cpu_selector_v), gpu(sycl::gpu_selector_v);
    expect(sycl::device().is_gpu());
    buffers_follow_their_uses(cpu, gpu);
    each_kind_of_usm_is_reached(gpu);
    too_much_memory_is_refused(gpu);
    ranges_pass_the_limits_of_a_grid(gpu);
    events_are_timed(gpu.get_device());
}
