// What the SYCL workloads share. Each takes its number of work-items and the seconds to measure
// for, and prints its cold, steady and slowest times in seconds.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <sycl/sycl.hpp>
#include <vector>

struct Harness {
    size_t items;
    double seconds;

    Harness(int argc, char **argv) {
        if (argc != 3) {
            std::fprintf(stderr, "usage: %s ITEMS SECONDS\n", argv[0]);
            std::exit(2);
        }
        items = std::strtoul(argv[1], nullptr, 10);
        seconds = std::atof(argv[2]);
    }

    std::vector<float> random(size_t count, float low, float high) {
        std::vector<float> values(count);
        for (float &value : values) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            value = low + (high - low) * (float(state >> 40) / (1 << 24));
        }
        return values;
    }

    // `reset` puts the data in their first state, `launch` runs the kernel to its end, and `read`
    // returns the result of one launch after a reset.
    template <class Reset, class Launch, class Read>
    int run(Reset reset, Launch launch, Read read, const std::vector<float> &answer,
            float tolerance) const {
        auto timed = [&] {
            auto start = std::chrono::steady_clock::now();
            launch();
            return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        };
        double slowest = 0;
        auto median = [&](double duration) {
            std::vector<double> samples;
            for (double spent = 0; samples.size() < 3 || spent < duration; spent += samples.back())
                samples.push_back(timed());
            std::sort(samples.begin(), samples.end());
            slowest = std::max(slowest, samples.back());
            return samples[samples.size() / 2];
        };
        auto right = [&] {
            std::vector<float> found = read();
            for (size_t i = 0; i < answer.size(); i++)
                if (!(std::fabs(found[i] - answer[i]) <= tolerance)) {
                    std::fprintf(stderr, "element %zu is %g, not %g\n", i, found[i], answer[i]);
                    return false;
                }
            return true;
        };
        reset();
        double cold = timed();
        if (!right())
            return 1;
        median(seconds / 3);
        double steady = median(seconds);
        // A driver may run other code once a kernel is hot.
        reset();
        launch();
        if (!right())
            return 1;
        std::printf("%g %g %g\n", cold, steady, slowest);
        return 0;
    }

private:
    unsigned long long state = 1;
};

inline float *upload(sycl::queue &queue, const std::vector<float> &values) {
    float *memory = sycl::malloc_device<float>(values.size(), queue);
    queue.copy(values.data(), memory, values.size()).wait();
    return memory;
}

template <class T> std::vector<float> download(sycl::queue &queue, const T *memory, size_t count) {
    std::vector<T> values(count);
    queue.copy(memory, values.data(), count).wait();
    return std::vector<float>(values.begin(), values.end());
}
