#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue(sycl::cpu_selector_v);
    int *count = sycl::malloc_shared<int>(1, queue);
    *count = 0;
    sycl::buffer<int> total(1);
    queue.submit([&](sycl::handler &commands) {
        sycl::accessor out(total, commands, sycl::write_only);
        sycl::local_accessor<int> tile(64, commands);
        commands.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
            int me = it.get_local_id(0);
            tile[me] = sycl::fabs(float(me));
            sycl::group_barrier(it.get_group());
            int sum = sycl::reduce_over_group(it.get_group(), tile[63 - me], sycl::plus<>());
            if (me == 0)
                out[0] = sum;
            sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> counter(
                *count);
            ++counter;
        });
    });
    int sum = sycl::host_accessor(total)[0];
    std::printf("%d %d\n", sum, *count);
}
