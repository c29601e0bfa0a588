// Queues, events, host tasks, errors, unified memory, and what a kernel is given besides arguments.
// also with: LOCKSTEP_SIMULATED_GPUS

#include <list>

#include <sys/mman.h>
#include <unistd.h>

#include "expect.hpp"

using namespace sycl;

class scaled;
struct Scale {
    short by;
    double plus;
};
constexpr specialization_id<Scale> scale(Scale{2, 0.5});
ext::oneapi::experimental::device_global<int[3]> table{1, 2, 3};

static void commands_are_ordered(queue &loose, int *cell) {
    queue line({property::queue::in_order(), property::queue::enable_profiling()});
    Gate gate(line);
    const event set = line.fill(cell, 3, 1);
    const event twice = loose.single_task({set, gate.event}, [=] { *cell *= 2; });
    const event barrier = loose.ext_oneapi_submit_barrier();
    const event last = loose.single_task([=] { *cell += 1; });
    expect(!has_completed(last) && !loose.khr_empty());
    expect(last.get_wait_list() == std::vector{barrier} && twice.get_wait_list().size() == 2);
    gate.open();
    loose.wait();
    expect(*cell == 7 && loose.khr_empty());

    namespace time = info::event_profiling;
    expect(set.get_profiling_info<time::command_submit>() <
           gate.event.get_profiling_info<time::command_end>());
    expect(gate.event.get_profiling_info<time::command_end>() <=
           set.get_profiling_info<time::command_start>());
    expect_error(errc::invalid, [&] { last.get_profiling_info<time::command_end>(); });
}

static void blocked_host_tasks_hold_up_nothing(queue &queue) {
    std::list<Gate> gates;
    const auto units = queue.get_device().get_info<info::device::max_compute_units>();
    while (gates.size() < std::min(units + 2, 200u))
        gates.emplace_back(queue);
    char *large = malloc_device<char>(1 << 22, queue);
    queue.memset(large, 1, 1 << 22).wait();

    // Memory that is freed too early stays until its commands have ended.
    char last = 0;
    queue.memcpy(&last, large + (1 << 22) - 1, 1, gates.back().event);
    free(large, queue);
    expect(get_pointer_type(large, queue.get_context()) == usm::alloc::unknown);
    for (; !gates.empty(); gates.pop_back()) {
        gates.back().open();
        gates.back().event.wait();
    }
    queue.wait();
    expect(last == 1);
}

static bool is_mapped(const void *address) {
    const std::uintptr_t page = sysconf(_SC_PAGESIZE);
    return msync(reinterpret_cast<void *>(std::uintptr_t(address) / page * page), 1, MS_ASYNC) == 0;
}

// The blocks are too large to be kept for reuse, and are hardly touched.
static void freed_memory_stays_only_for_its_users(int *cell) {
    const std::size_t size = 300 << 20;
    queue work(cpu_selector_v), other(cpu_selector_v);
    Gate before(other);
    other.single_task(before.event, [] {});
    char *unused = malloc_shared<char>(size, work);
    free(unused, work);
    expect(!is_mapped(unused));

    char *used = malloc_device<char>(size, work);
    Gate early(other), late(other);
    const event user = other.single_task(early.event, [=] { *cell = used[0] = 4; });
    const event bystander = other.single_task(late.event, [] {});
    free(used, work);
    late.open();
    bystander.wait();
    expect(is_mapped(used));
    early.open();
    user.wait();
    expect(*cell == 4 && !is_mapped(used));
    before.open();
    other.wait();
}

// Libraries have futures of their own, which convert to events.
static void futures_are_dependencies(queue &queue, int *cell) {
    struct Future {
        event pending;
        operator event() const { return pending; }
    };
    Gate gate(queue);
    const Future first{queue.single_task(gate.event, [=] { *cell = 6; })};
    event second = queue.submit([&](handler &commands) {
        commands.depends_on(first);
        commands.single_task([=] { *cell *= 7; });
    });
    gate.open();
    second.wait();
    expect(*cell == 42);
}

static event fail(queue &queue, event after = {}) {
    return queue.submit([&](handler &commands) {
        commands.depends_on(after);
        commands.host_task([] { throw exception(errc::accessor); });
    });
}

static void errors_reach_their_handler(queue &other) {
    int caught = 0;
    const auto rethrow = [&](const exception_list &errors) {
        caught += int(errors.size());
        std::rethrow_exception(*errors.begin());
    };
    queue throwing{context(rethrow), device()};
    const event failed = fail(throwing);
    failed.wait();
    expect(caught == 0);
    expect_error(errc::accessor, [&] { failed.wait_and_throw(); });
    failed.wait_and_throw();
    expect(caught == 1);

    // Those that nobody asks for are delivered as their queue ends, or else their context.
    const auto count = [&](const exception_list &errors) { caught += int(errors.size()); };
    {
        const context owner(count);
        Gate gate(other);
        event late;
        {
            queue brief{owner, device()};
            fail(brief).wait();
            late = fail(brief, gate.event);
        }
        expect(caught == 2);
        gate.open();
        late.wait();
    }
    expect(caught == 3);
}

static void misuse_is_refused(queue &queue, int *cell) {
    const auto launch = [&](std::size_t global, std::size_t local, std::size_t bytes) {
        queue.submit([&](handler &commands) {
            local_accessor<char> tile(bytes, commands);
            commands.parallel_for(nd_range<1>(global, local), [=](nd_item<1>) {
                tile[0] = 1;
                *cell = tile[0];
            });
        });
    };
    *cell = 0;
    launch(0, 0, 0);
    expect_error(errc::nd_range, [&] { launch(10, 4, 0); });
    expect_error(errc::nd_range, [&] { launch(10, 0, 0); });
    expect_error(errc::nd_range, [&] { launch(1 << 20, 1 << 20, 0); });
    expect_error(errc::memory_allocation, [&] { launch(4, 4, 1 << 30); });
    queue.submit([](handler &commands) {
        local_accessor<char> untouched(1 << 30, commands);
        commands.parallel_for(nd_range<1>(4, 4), [](nd_item<1>) {});
    });
    expect_error(errc::kernel_not_supported, [&] {
        queue.parallel_for(nd_range<1>(8, 8),
                           [](nd_item<1>) [[sycl::reqd_work_group_size(SIZE_MAX)]] {});
    });
    expect_error(errc::nd_range, [&] {
        queue.parallel_for(nd_range<1>(8, 8), [](nd_item<1>) [[sycl::reqd_work_group_size(4)]] {});
    });
    expect_error(errc::kernel_not_supported,
                 [&] { queue.single_task([]() [[sycl::device_has(aspect::accelerator)]] {}); });
    expect_error(errc::invalid,
                 [&] { queue.get_device().get_info<info::device::parent_device>(); });
    expect_error(errc::invalid, [&] {
        queue.submit(
            [&](handler &commands) { commands.fill(cell, 1, 1), commands.fill(cell, 1, 1); });
    });
    expect_error(errc::invalid, [&] { queue.memcpy(nullptr, cell, 4); });
    expect_error(errc::invalid, [&] { free(cell + 1, queue); });
    expect_error(errc::runtime, [] { device(aspect_selector(aspect::accelerator)); });
    expect(!malloc_shared<int>(SIZE_MAX / 2, queue) && !aligned_alloc_host(48, 8, queue));
    queue.wait();
    expect(*cell == 0);
}

static void constants_and_globals_reach_kernels(queue &queue, int *cell) {
    const auto run = [&](const std::function<void(handler &)> &prepare) {
        const event done = queue.submit([&](handler &commands) {
            prepare(commands);
            commands.single_task<scaled>([=](kernel_handler constants) {
                const Scale given = constants.get_specialization_constant<scale>();
                *cell = int(given.by * table[1]++ + given.plus);
            });
        });
        done.wait();
        return *cell;
    };
    expect(run([](handler &) {}) == 4);
    expect(run([](handler &own) { own.set_specialization_constant<scale>({10, 1}); }) == 31);

    const context owner = queue.get_context();
    auto input = get_kernel_bundle<scaled, bundle_state::input>(owner);
    input.set_specialization_constant<scale>({100, 2});
    const auto built = build(input);
    input.set_specialization_constant<scale>({0, 0});
    expect(built.has_specialization_constant<scale>());
    expect(run([&](handler &own) { own.use_kernel_bundle(built); }) == 402);
    expect(join(std::vector<decltype(input)>()).empty());
    const auto none = get_kernel_bundle<bundle_state::executable>(owner, std::vector<kernel_id>());
    expect_error(errc::kernel_not_supported,
                 [&] { run([&](handler &own) { own.use_kernel_bundle(none); }); });

    std::array<int, 3> seen;
    queue.copy(table, seen.data()).wait();
    expect(seen == std::array{1, 5, 3});
    expect_error(errc::invalid, [&] { queue.copy(table, seen.data(), 2, 2); });
}

static void extensions_are_accepted() {
    namespace hint = ext::oneapi::property::queue;
    const queue urgent{hint::priority_high()};
    expect(urgent.has_property<hint::priority_high>() &&
           !urgent.has_property<hint::priority_low>());
    const device where = urgent.get_device();
    expect(where.get_info<ext::oneapi::info::device::num_compute_units>() ==
           where.get_info<info::device::max_compute_units>());
    expect(where.get_info<ext::oneapi::experimental::info::device::max_work_groups<2>>()[1] >
           65535);
}

int main() {
    queue queue;
    int *cell = malloc_shared<int>(2, queue);
    commands_are_ordered(queue, cell);
    blocked_host_tasks_hold_up_nothing(queue);
    freed_memory_stays_only_for_its_users(cell);
    futures_are_dependencies(queue, cell);
    errors_reach_their_handler(queue);
    extensions_are_accepted();
    misuse_is_refused(queue, cell);
    constants_and_globals_reach_kernels(queue, cell);
    free(cell, queue);
}
