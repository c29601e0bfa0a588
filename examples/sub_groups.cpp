// Sub-groups and atomics: collect the primes below a limit, with one atomic operation a sub-group.
// On a CPU, the work-items of a sub-group are the lanes of a vector register.

#include <sycl/sycl.hpp>

bool is_prime(int n) {
    for (int divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return n >= 2;
}

int main() {
    sycl::queue queue;
    constexpr int limit = 1 << 16;
    int *primes = sycl::malloc_shared<int>(limit, queue);
    int *count = sycl::malloc_shared<int>(1, queue);
    *count = 0;

    queue.parallel_for(sycl::nd_range<1>(limit, 128), [=](sycl::nd_item<1> item) {
        sycl::sub_group lanes = item.get_sub_group();
        int n = item.get_global_id(0);
        int found = is_prime(n);

        // Every work-item of the sub-group must make these calls.
        int before_me = sycl::exclusive_scan_over_group(lanes, found, sycl::plus<>());
        int together = sycl::reduce_over_group(lanes, found, sycl::plus<>());

        // One of them reserves room for all, and tells the others where it starts.
        int start = 0;
        if (lanes.leader()) {
            sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> end(
                *count);
            start = end.fetch_add(together);
        }
        start = sycl::group_broadcast(lanes, start);

        if (found)
            primes[start + before_me] = n;
    });
    queue.wait();

    std::cout << *count << " primes lie below " << limit << '\n';
    bool is_right = *count == 6542 && std::all_of(primes, primes + *count, is_prime);
    sycl::free(primes, queue);
    sycl::free(count, queue);
    return !is_right;
}
