// Work before and after main, and the ways in which a program ends. Also the names of SYCL 1.2.1.

#include <csignal>
#include <thread>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CL/sycl.hpp>

#include "expect.hpp"

namespace old = cl::sycl;

template <int Factor> static int multiply(int number) {
    {
        old::buffer<int, 1> cell(&number, old::range<1>(1));
        old::queue(old::cpu_selector()).submit([&](old::handler &commands) {
            auto each = cell.get_access<old::access::mode::read_write>(commands);
            commands.single_task([=] { each[0] *= Factor; });
        });
    }
    return number;
}

// Its destructor runs after those of all that the compiler has made for itself in the meantime.
struct Late {
    ~Late() { std::printf("late %d\n", multiply<3>(5)); }
};

// Runs `body` as the whole of another process, and checks how that ends and what it prints.
static void expect_end(void (*body)(), int signal, const char *text, int line = __builtin_LINE()) {
    int ends[2];
    expect(pipe(ends) == 0, line);
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        dup2(ends[1], 1), dup2(ends[1], 2);
        body();
        std::exit(0);
    }
    close(ends[1]);
    std::string output;
    for (char next; read(ends[0], &next, 1) == 1;)
        output += next;
    int status = 0;
    waitpid(child, &status, 0);
    std::fputs(output.c_str(), stderr);
    expect(signal ? WIFSIGNALED(status) && WTERMSIG(status) == signal : status == 0, line);
    expect(output.find(text) != std::string::npos, line);
}

static void launch_from_a_destructor() {
    static Late late;
    multiply<2>(1);
}

static void leave_work_behind() {
    static old::queue lasting;
    lasting.submit([](old::handler &commands) {
        commands.host_task([] {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            std::puts("finished");
        });
    });
}

template <class Task> static old::event run_task(old::queue &queue, Task task) {
    return queue.submit([&](old::handler &commands) { commands.host_task(task); });
}

static void exit_in_mid_work() {
    old::queue queue{old::cpu_selector()};
    old::buffer<int, 1> cell(1);
    const old::host_accessor held(cell);
    queue.submit([&](old::handler &commands) {
        old::accessor behind_the_hold(cell, commands, old::read_only_host_task);
        commands.host_task([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            run_task(queue, [] { std::puts("followed up"); });
        });
    });
    std::exit(0);
}

static void exit_with_work_that_never_ends() {
    old::queue queue{old::cpu_selector()};
    Gate never(queue);
    std::exit(0);
}

static void exit_from_a_host_task() {
    old::queue queue{old::cpu_selector()};
    run_task(queue, [] { std::puts("leaving"), std::exit(0); }).wait();
}

static void only_wait_for_a_failure() {
    old::queue queue{old::cpu_selector()};
    run_task(queue, [] { throw std::runtime_error("only waited for"); }).wait();
}

static void only_read_after_a_trap() {
    old::queue queue{old::cpu_selector()};
    old::buffer<int, 1> cell(1);
    queue.submit([&](old::handler &commands) {
        commands.single_task([out = old::accessor(cell, commands)] { __builtin_trap(); });
    });
    cell.get_host_access();
}

static void skip_every_handler() {
    old::queue queue{old::cpu_selector()};
    run_task(queue, [] { throw std::runtime_error("no handler runs"); }).wait();
    std::_Exit(0);
}

static void leak_a_queue_that_fails() {
    const auto count = [](old::exception_list errors) { std::printf("%zu left", errors.size()); };
    run_task(*new old::queue(old::cpu_selector(), count), [] { throw 1; });
}

// Whether a forked child hears that a command was left behind, if it does `act`.
template <class Act> static bool child_hears_of_fork(Act act) {
    bool has_heard = false;
    old::queue queue(old::cpu_selector(), [&](old::exception_list) { has_heard = true; });
    old::buffer<int, 1> cell(1);
    Gate gate(queue);
    const old::event pending = queue.submit([&](old::handler &commands) {
        commands.depends_on(gate.event);
        commands.fill(old::accessor(cell, commands), 1);
    });
    const pid_t child = fork();
    if (child == 0) {
        act(queue, pending, cell);
        queue.throw_asynchronous();
        std::exit(has_heard ? 2 : 0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    gate.open();
    queue.wait_and_throw();
    expect(WIFEXITED(status) && !has_heard);
    return WEXITSTATUS(status) == 2;
}

static void children_hear_of_what_they_need() {
    expect(!child_hears_of_fork([](auto &...) {}));
    expect(child_hears_of_fork([](auto &queue, auto &...) { queue.wait(); }));
    expect(child_hears_of_fork([](auto &, auto &pending, auto &) { pending.wait(); }));
    expect(child_hears_of_fork([](auto &, auto &, auto &cell) { cell.get_host_access(); }));
}

static void children_find_no_lock_taken() {
    std::atomic<bool> is_done{false};
    const auto work = [] {
        const old::queue queue{old::cpu_selector()};
        old::free(old::malloc_device(1, queue), queue);
        return multiply<7>(6);
    };
    std::thread busy([&] {
        while (!is_done)
            work();
    });
    for (int i = 0, status = 0; i < 50; i++) {
        const pid_t child = fork();
        if (child == 0)
            std::_Exit(work());
        waitpid(child, &status, 0);
        expect(WIFEXITED(status) && WEXITSTATUS(status) == 42);
    }
    is_done = true;
    busy.join();
}

static void fail_an_assertion() {
    old::queue(old::cpu_selector()).parallel_for(8, [](std::size_t i) { assert(i != 5); }).wait();
}

static void leave_an_error_unhandled() {
    old::queue queue;
    queue.submit([](old::handler &commands) {
        commands.host_task([] { throw std::runtime_error("nobody listens"); });
    });
    queue.wait_and_throw();
}

// The first child must be the first to compile, so the parent does so only afterwards.
static const int early = (expect_end(launch_from_a_destructor, 0, "late 15"), multiply<7>(6));

int main() {
    expect(early == 42);
    expect_end(leave_work_behind, 0, "finished");
    expect_end(exit_in_mid_work, 0, "followed up");
    expect_end(exit_with_work_that_never_ends, 0, "1 of its commands unfinished");
    expect_end(exit_from_a_host_task, 0, "leaving");
    expect_end(only_wait_for_a_failure, SIGABRT, "only waited for");
    expect_end(only_read_after_a_trap, SIGABRT, "exception: the kernel reached a trap");
    expect_end(skip_every_handler, 0, "no handler runs");
    expect_end(leak_a_queue_that_fails, 0, "1 left");
    expect_end(fail_an_assertion, SIGABRT, "i != 5");
    expect_end(leave_an_error_unhandled, SIGABRT, "nobody listens");
    children_hear_of_what_they_need();
    children_find_no_lock_taken();
}
