// A kernel that calls a function from a library.

#include "steps.hpp"

int main() {
    sycl::queue queue;
    constexpr int limit = 100'000;
    int *steps = sycl::malloc_shared<int>(limit, queue);

    queue.parallel_for(limit, [=](sycl::id<1> n) { steps[n] = collatz_steps(n); }).wait();

    auto start = std::max_element(steps, steps + limit) - steps;
    std::cout << "The longest sequence starts at " << start << ": " << steps[start] << " steps\n";
    sycl::free(steps, queue);
    return start != 77031;
}
