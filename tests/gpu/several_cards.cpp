// A buffer's parts move between all devices, and each has variables and a default of its own.

#include "../sycl/expect.hpp"

#include <numeric>

constexpr std::size_t part = 1 << 16;

sycl::ext::oneapi::experimental::device_global<int> launches;

static void parts_go_round(std::vector<sycl::queue> &queues) {
    const std::size_t count = queues.size();
    std::vector<int> values(count * part);
    std::iota(values.begin(), values.end(), 0);
    {
        sycl::buffer<int> whole(values);
        std::vector<sycl::buffer<int>> parts;
        for (std::size_t i = 0; i < count; i++)
            parts.emplace_back(whole, sycl::id<1>(i * part), sycl::range<1>(part));
        for (std::size_t turn = 0; turn < count * count; turn++) {
            queues[(turn + turn / count) % count].submit([&](sycl::handler &commands) {
                sycl::accessor own(parts[turn % count], commands);
                commands.parallel_for(part, [=](std::size_t i) { own[i] += 3; });
            });
        }
        // Every device reads what the others wrote last.
        for (sycl::queue &queue : queues) {
            sycl::buffer<int> wrong(1);
            queue.submit([&](sycl::handler &commands) {
                sycl::accessor all(whole, commands, sycl::read_only);
                const auto sum =
                    sycl::reduction(wrong, commands, sycl::plus<>(),
                                    sycl::property::reduction::initialize_to_identity());
                commands.parallel_for(all.get_range(), sum, [=](sycl::id<1> i, auto &total) {
                    total += all[i] != int(i + 3 * count);
                });
            });
            expect(sycl::host_accessor(wrong)[0] == 0);
        }
    }
    expect(values.back() == int(count * part - 1 + 3 * count));
}

static void memory_is_copied_between_any_two(std::vector<sycl::queue> &queues) {
    for (sycl::queue &from : queues) {
        for (sycl::queue &to : queues) {
            int *source = sycl::malloc_device<int>(part, from), last = 0;
            int *target = sycl::malloc_device<int>(part, to);
            const sycl::event filled =
                from.parallel_for(part, [=](std::size_t i) { source[i] = i; });
            to.copy(target + part - 1, &last, 1, from.copy(source, target, part, filled)).wait();
            expect(last == part - 1);
            sycl::free(source, from);
            sycl::free(target, to);
        }
    }
}

static void variables_are_separate(std::vector<sycl::queue> &queues) {
    for (std::size_t i = 0; i < queues.size(); i++)
        queues[i].single_task([=] { launches += i + 1; }).wait();
    for (std::size_t i = 0; i < queues.size(); i++) {
        int value = 0;
        queues[i].copy(launches, &value).wait();
        expect(value == int(i + 1));
    }
}

int main() {
    const std::vector<sycl::device> devices = sycl::device::get_devices();
    expect(devices.size() >= 2 && devices[0].is_cpu() && sycl::device() == devices[1]);
    std::vector<sycl::queue> queues(devices.begin(), devices.end());
    parts_go_round(queues);
    memory_is_copied_between_any_two(queues);
    variables_are_separate(queues);
}
