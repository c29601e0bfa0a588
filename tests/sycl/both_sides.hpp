// Runs the same checks on the host and in a kernel.

#pragma once

#include <sycl/sycl.hpp>

struct Checks {
    // Always 0, which the compiler cannot know.
    int zero = 0;
    int first_failed_line = 0;

    // `x`, hidden from constant folding.
    template <class T> T operator()(T x) const {
        auto bytes = sycl::bit_cast<sycl::marray<unsigned char, sizeof(T)>>(x);
        return sycl::bit_cast<T>(bytes ^ zero);
    }
};

#define CHECK(...)                                                                                 \
    (at.first_failed_line = at.first_failed_line || (__VA_ARGS__) ? at.first_failed_line : __LINE__)

// Equal types and equal elements.
template <class A, class B> bool same(A a, B b) {
    static_assert(std::is_same_v<A, B>);
    if constexpr (std::is_same_v<decltype(a == b), bool>)
        return a == b;
    else
        return sycl::all(a == b);
}

// Returns the number of sides on which a check failed.
template <void (*Run)(Checks &), bool IsEsimd = false> int failures_of(sycl::queue &queue) {
    Checks host, *device = new (sycl::malloc_shared<Checks>(1, queue)) Checks;
    Run(host);
    if constexpr (IsEsimd)
        queue.single_task([=]() [[intel::sycl_explicit_simd]] { Run(*device); }).wait();
    else
        queue.single_task([=] { Run(*device); }).wait();
    int failures = 0;
    for (Checks *side : {&host, device}) {
        if (side->first_failed_line) {
            std::printf("line %d fails on the %s\n", side->first_failed_line,
                        side == device ? "device" : "host");
            failures++;
        }
    }
    sycl::free(device, queue);
    return failures;
}
