// What the SYCL program and the CUDA one share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr size_t count = size_t(1) << 28;

// Prints the median rate of some work that touches so many bytes for each element.
template <class Work> void report(const char *name, int bytes, const Work &work) {
    std::vector<double> times(51);
    for (double &time : times) {
        const auto start = std::chrono::steady_clock::now();
        work();
        time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(times.begin(), times.end());
    std::printf("%s: %.0f GB/s\n", name, 1e-9 * bytes * count / times[times.size() / 2]);
}
