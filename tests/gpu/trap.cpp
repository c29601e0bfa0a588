// A trap fails its command, and the other devices go on.

#include "../sycl/expect.hpp"

int main() {
    int failures = 0;
    sycl::queue faulty(sycl::gpu_selector_v,
                       [&](sycl::exception_list all) { failures += all.size(); });
    faulty.single_task([] { __builtin_trap(); });
    faulty.wait_and_throw();
    expect(failures == 1);

    for (const sycl::device &other : sycl::device::get_devices()) {
        if (other == faulty.get_device())
            continue;
        sycl::queue queue(other);
        int *cell = sycl::malloc_shared<int>(1, queue);
        queue.single_task([=] { *cell = 7; }).wait_and_throw();
        expect(*cell == 7);
    }
}
