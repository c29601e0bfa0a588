// Checks made by every work-item of a kernel, and by the host.

#pragma once

#include <sycl/sycl.hpp>

// Holds the first line at which a check has failed.
class Verdict {
public:
    explicit Verdict(sycl::queue &queue) : line_(sycl::malloc_shared<int>(1, queue)) {
        *line_ = INT_MAX;
    }

    void operator()(bool holds, int line = __builtin_LINE()) const {
        if (!holds)
            sycl::atomic<int>(sycl::global_ptr<int>(line_)).fetch_min(line);
    }

    int exit_status(sycl::queue &queue) const {
        queue.wait_and_throw();
        const int line = *line_;
        sycl::free(line_, queue);
        if (line != INT_MAX)
            std::printf("line %d fails\n", line);
        return line != INT_MAX;
    }

private:
    int *line_;
};

// Zeros in shared memory, for the length of a test.
template <class T> auto shared_zeros(sycl::queue &queue, std::size_t count) {
    return std::vector<T, sycl::usm_allocator<T, sycl::usm::alloc::shared>>(count, queue);
}

// The function `x -> scale * x + shift`.
struct Affine {
    unsigned scale, shift;

    static Affine number(std::size_t n) { return {unsigned(2 * n + 3), unsigned(n * n + 1)}; }
    bool operator==(Affine other) const { return scale == other.scale && shift == other.shift; }
};

// Associative, but not commutative.
inline constexpr auto compose = [](Affine a, Affine b) {
    return Affine{a.scale * b.scale, a.shift * b.scale + b.shift};
};
