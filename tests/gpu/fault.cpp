// A kernel that faults gives errors, then and later, and nothing hangs.
// prints: the GPU failed
// needs: a real GPU

#include "../sycl/expect.hpp"

int main() {
    int errors = 0;
    sycl::queue gpu(sycl::gpu_selector_v, [&](sycl::exception_list list) {
        try {
            std::rethrow_exception(*list.begin());
        } catch (const sycl::exception &error) {
            std::puts(error.what());
            errors++;
        }
    });
    int *nowhere = nullptr;
    gpu.single_task([=] { nowhere[100] = 1; });
    gpu.wait_and_throw();
    expect(errors == 1);
    try {
        gpu.single_task([] {});
        gpu.wait_and_throw();
    } catch (const sycl::exception &) {
        errors++;
    }
    expect(errors == 2);
}
