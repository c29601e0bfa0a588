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

static void exit_in_mid_work() {
    old::queue queue;
    Gate never(queue);
    std::puts("leaving");
    std::exit(0);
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
    expect_end(exit_in_mid_work, 0, "leaving");
    expect_end(fail_an_assertion, SIGABRT, "i != 5");
    expect_end(leave_an_error_unhandled, SIGABRT, "nobody listens");
}
