// Buffers and accessors: the order of their uses, copies, and what happens to the host's memory.
// also with: LOCKSTEP_SIMULATED_GPUS

#include <thread>

#include "expect.hpp"

using namespace sycl;

static event add(queue &queue, buffer<int> &numbers, int amount, event after = {}) {
    return queue.submit([&](handler &commands) {
        commands.depends_on(after);
        accessor each(numbers, commands);
        commands.parallel_for(numbers.size(), [=](std::size_t i) { each[i] += amount; });
    });
}

static event read(queue &queue, buffer<int> &numbers, int &first, event after = {}) {
    return queue.submit([&](handler &commands) {
        commands.depends_on(after);
        commands.copy(accessor(numbers, commands, range(1), read_only), &first);
    });
}

static void uses_are_ordered(queue &queue) {
    std::vector<int> host(64, 1);
    buffer numbers(host);
    int early = 0, free = 0, late = 0;
    Gate gate(queue);
    read(queue, numbers, early, gate.event);
    read(queue, numbers, free).wait();
    const event write = add(queue, numbers, 1);
    const event last = read(queue, numbers, late);
    expect(free == 1 && !has_completed(write) && !has_completed(last));
    gate.open();
    last.wait();
    expect(early == 1 && late == 2);

    event held;
    {
        host_accessor first(numbers);
        host_accessor second(numbers, read_only);
        held = add(queue, numbers, 10);
        first[0] = 5;
        expect(!has_completed(held) && second[0] == 5);
    }
    expect(numbers.get_access<access::mode::read>()[0] == 15);
}

static void parts_are_independent(queue &queue) {
    std::vector<int> host(64);
    {
        buffer whole(host);
        buffer<int> low(whole, 0, 32), high(whole, 32, 32), odd(whole, 1, 4);
        Gate gate(queue);
        add(queue, low, 1, gate.event);
        add(queue, high, 2).wait();
        expect(!has_completed(add(queue, whole, 10)));
        gate.open();
        expect_error(errc::invalid, [&] { add(queue, odd, 1); });
        expect_error(errc::invalid, [&] { buffer<int>(whole, 60, 5); });
        expect_error(errc::invalid, [&] { buffer<int>(low, 0, 1); });
    }
    expect(host[31] == 11 && host[32] == 12);
}

static void host_memory_is_written_as_asked(queue &queue) {
    int host[2] = {1, 2}, other[2] = {};
    const auto run = [&](auto *data, auto prepare) {
        buffer<int> numbers(data, 2);
        prepare(numbers);
        add(queue, numbers, 10);
    };
    run(host, [](auto &numbers) { numbers.set_final_data(nullptr); });
    run(host, [](auto &numbers) { numbers.set_write_back(false); });
    run(std::as_const(host), [](auto &) {});
    run(host, [&](auto &numbers) { numbers.set_final_data(other); });
    expect(host[1] == 2 && other[1] == 12);
    run(host, [](auto &numbers) { numbers.set_write_back(false), numbers.set_write_back(); });
    expect(host[1] == 12);

    // A buffer with no host memory does not wait, and neither does a host task's last copy of one.
    Gate gate(queue);
    {
        buffer<int> scratch(8), numbers(host, 2);
        add(queue, scratch, 1, gate.event);
        queue.submit([&](handler &commands) {
            commands.depends_on(gate.event);
            commands.host_task([numbers, each = accessor(numbers, commands, write_only_host_task)] {
                each[0] = int(numbers.size());
            });
        });
    }
    gate.open();
    queue.wait();
    expect(host[0] == 2);
}

static void write_back_is_cancelled_at_any_time(queue &queue) {
    std::vector<int> host(96, 1), other(96);
    const auto run = [&](auto use) {
        buffer numbers(host);
        use(numbers);
    };
    run([&](auto &numbers) {
        add(queue, numbers, 10);
        host_accessor{numbers}[1] = 7;
        numbers.set_write_back(false);
    });
    run([&](auto &numbers) {
        buffer<int> part(numbers, 32, 32);
        add(queue, part, 10).wait();
        numbers.set_final_data(other.begin());
    });
    expect(host == std::vector(96, 1) && other[31] == 1 && other[32] == 11 && other[64] == 1);
    run([&](auto &numbers) {
        buffer<int> part(numbers, 32, 32);
        numbers.set_write_back(false);
        add(queue, part, 10).wait();
        expect(host[32] == 1 && host_accessor(numbers)[32] == 11);
    });
    run([&](auto &numbers) { add(queue, numbers, 1), numbers.set_final_data(host.begin()); });
    expect(host == std::vector(96, 2));

    // What update_host has shown stays.
    for (const bool is_early : {true, false}) {
        const int shown = host[0] + 1;
        run([&](auto &numbers) {
            numbers.set_write_back(!is_early);
            add(queue, numbers, 1);
            queue.update_host(accessor(numbers, read_only)).wait();
            expect(host[95] == shown);
            add(queue, numbers, 10);
            numbers.set_write_back(false);
        });
        expect(host[95] == shown);
    }
}

static void final_data_is_written_only_with_results(queue &queue) {
    const std::vector<int> given(32, 1);
    const auto first_after = [&](auto use) {
        std::vector<int> target(32, -1);
        {
            buffer numbers(given.begin(), given.end());
            numbers.set_final_data(target.data());
            use(numbers);
        }
        return target[0];
    };
    int seen = 0;
    expect(first_after([&](auto &numbers) { read(queue, numbers, seen); }) == -1 && seen == 1);
    expect(first_after([&](auto &numbers) { numbers.set_write_back(); }) == 1);
    expect(first_after([&](auto &numbers) {
               buffer<int> part(numbers, 0, 8);
               add(queue, part, 2);
           }) == 3);
}

static void a_mutex_is_held_while_commands_run(queue &queue) {
    std::mutex mutex;
    int host[2] = {1, 1};
    buffer<int> first(host, 1, property::buffer::use_mutex(mutex));
    buffer<int> second(host + 1, 1, property::buffer::use_mutex(mutex));
    mutex.lock();
    const event added = add(queue, first, 10);
    bool was_free = true;
    const event looked = queue.submit([&](handler &commands) {
        accessor a(first, commands, read_only_host_task), b(second, commands, read_only_host_task);
        commands.host_task([&] { was_free = mutex.try_lock(); });
    });
    queue.single_task([] {}).wait();
    expect(!has_completed(added) && host[0] == 1);
    host[0] = 5;
    mutex.unlock();
    looked.wait();
    expect(!was_free && mutex.try_lock() && host[0] == 15);
    mutex.unlock();
}

static void reinterpreted_elements_are_aligned(queue &queue) {
    alignas(64) int host[1 + 32] = {};
    {
        buffer<int> numbers(host + 1, 32);
        Gate gate(queue);
        add(queue, numbers, 1, gate.event);
        auto vectors = numbers.reinterpret<int16>();
        queue.submit([&](handler &commands) {
            accessor wide(vectors, commands);
            accessor narrow(numbers, commands, read_only);
            commands.single_task(
                [=] { wide[1] += narrow[0] + int(std::uintptr_t(&wide[0]) % 64); });
        });
        gate.open();
        expect(std::uintptr_t(&host_accessor(vectors)[0]) % 64 == 0);
    }
    expect(host[0] == 0 && host[1] == 1 && host[32] == 2);
}

// The bytes of an accessor are not one, and neither is its buffer's address.
static void only_accessors_are_taken_for_accessors(queue &queue) {
    std::uintptr_t host = 0;
    const auto address = std::uintptr_t(&host);
    {
        buffer cell(&host, range(1));
        const accessor placeholder(cell);
        queue.submit([&](handler &commands) {
            const local_accessor<int> tile(1, commands);
            std::array<std::uint64_t, 32> bytes{};
            std::memcpy(&bytes[0], &tile, sizeof tile);
            std::memcpy(&bytes[16], &placeholder, sizeof placeholder);
            commands.single_task([out = accessor(cell, commands), unset = local_accessor<int>(),
                                  bytes, address] { out[0] = address + bytes[31] + unset.size(); });
        });
    }
    expect(host == address);
}

static void boxes_are_copied_in_order(queue &queue) {
    std::vector<int> from(4 * 5 * 6), to(7 * 9, -1);
    std::iota(from.begin(), from.end(), 0);
    buffer<int, 3> cube(from.data(), {4, 5, 6});
    buffer<int, 2> sheet(to.data(), {7, 9});
    const range<3> box(2, 3, 3);
    const id<3> corner(1, 2, 1);
    queue.fill(accessor(sheet, range(5, 4), id(1, 2), write_only), 7);
    queue.copy(accessor(cube, box, corner, read_only), accessor(sheet, range(5, 4), id(1, 2)));
    expect_error(errc::invalid, [&] { queue.copy(accessor(cube, read_only), accessor(sheet)); });

    const host_accessor source(cube, box, corner, read_only);
    const host_accessor target(sheet, range(5, 4), id(1, 2), read_only);
    expect(source[0][0][0] == 43 && source[id(1, 2, 2)] == 87 && *source.rbegin() == 87);
    expect(std::equal(source.begin(), source.end(), target.begin()));
    expect(target[4][2] == 7 && target[4][3] == 7 && std::count(to.begin(), to.end(), -1) == 43);
}

static void misuse_is_refused(queue &queue) {
    buffer<int> numbers(4);
    expect_error(errc::invalid, [&] { host_accessor(numbers, range(3), id(2)); });
    expect_error(errc::invalid, [&] { host_accessor(numbers, read_only, no_init); });
    expect_error(errc::invalid, [&] { numbers.reinterpret<char[3], 1>(); });
    expect_error(errc::memory_allocation, [] { buffer<int, 2>(range(1ul << 40, 1ul << 40)); });

    const accessor<int, 0> placeholder(numbers);
    const auto set = [&](bool required) {
        queue.submit([&](handler &commands) {
            commands.single_task([=] { placeholder = 3; });
            if (required)
                commands.require(placeholder);
        });
    };
    expect_error(errc::kernel_argument, [&] { set(false); });
    set(true);
    expect(host_accessor<int, 0>(numbers) + 1 == 4);

    expect_error(errc::kernel_argument, [&] {
        queue.submit([](handler &commands) {
            commands.single_task([tile = local_accessor<int>(1, commands)] { tile[0] = 1; });
        });
    });
}

// Each command takes two buffers, in either order.
static void threads_share_buffers() {
    int counts[2] = {};
    {
        buffer<int> pair[2] = {{&counts[0], 1}, {&counts[1], 1}};
        std::vector<std::thread> threads;
        for (int thread = 0; thread < 4; thread++) {
            threads.emplace_back([&, thread] {
                queue own;
                for (int i = 0; i < 500; i++) {
                    own.submit([&](handler &commands) {
                        accessor a(pair[thread % 2], commands), b(pair[1 - thread % 2], commands);
                        commands.single_task([=] { a[0]++, b[0]++; });
                    });
                    if (i % 10 == 0)
                        host_accessor{pair[thread % 2]}[0]++;
                }
            });
        }
        for (std::thread &thread : threads)
            thread.join();
    }
    expect(counts[0] == 2100 && counts[1] == 2100);
}

int main() {
    queue queue;
    uses_are_ordered(queue);
    parts_are_independent(queue);
    host_memory_is_written_as_asked(queue);
    write_back_is_cancelled_at_any_time(queue);
    final_data_is_written_only_with_results(queue);
    a_mutex_is_held_while_commands_run(queue);
    reinterpreted_elements_are_aligned(queue);
    only_accessors_are_taken_for_accessors(queue);
    boxes_are_copied_in_order(queue);
    misuse_is_refused(queue);
    threads_share_buffers();
}
