// Times the replay of a graph beside the submission of the same commands.

#include <chrono>

#include <sycl/sycl.hpp>

namespace extension = sycl::ext::oneapi::experimental;

constexpr int commands = 100, rounds = 201;

template <class Action> double microseconds(sycl::queue &q, const Action &action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    q.wait();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
}

double median(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

int main() {
    sycl::queue q(sycl::property::queue::in_order{});
    int *counts = sycl::malloc_shared<int>(64, q);
    q.fill(counts, 0, 64).wait();
    const auto submit = [&] {
        for (int i = 0; i < commands; i++)
            q.parallel_for(64, [=](sycl::id<1> at) { counts[at]++; });
    };
    extension::command_graph graph(q);
    graph.begin_recording(q);
    submit();
    graph.end_recording();
    const auto recorded = graph.finalize();

    std::vector<double> submitted, replayed;
    for (int round = 0; round < rounds; round++) {
        submitted.push_back(microseconds(q, submit) / commands);
        replayed.push_back(microseconds(q, [&] { q.ext_oneapi_graph(recorded); }) / commands);
    }
    std::printf("a command takes %.2f us submitted and %.2f us replayed: %.2fx\n",
                median(submitted), median(replayed), median(submitted) / median(replayed));
    return counts[63] == 2 * commands * rounds ? 0 : 1;
}
