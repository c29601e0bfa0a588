// A first program: a queue, memory that host and device share, and one kernel.

#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue;
    std::cout << "Running on " << queue.get_device().get_info<sycl::info::device::name>() << '\n';

    constexpr int count = 1'000'000;
    int *a = sycl::malloc_shared<int>(count, queue);
    int *b = sycl::malloc_shared<int>(count, queue);
    int *sum = sycl::malloc_shared<int>(count, queue);
    for (int i = 0; i < count; i++) {
        a[i] = i;
        b[i] = count - i;
    }

    // The lambda is the kernel. It runs once for each index, while the host goes on until it waits.
    queue.parallel_for(count, [=](sycl::id<1> i) { sum[i] = a[i] + b[i]; }).wait();

    auto right = std::count(sum, sum + count, count);
    std::cout << right << " of " << count << " sums are right\n";

    for (int *memory : {a, b, sum})
        sycl::free(memory, queue);
    return right != count;
}
