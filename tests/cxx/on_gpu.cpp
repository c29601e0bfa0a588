// Insists on a GPU.

#include <sycl/sycl.hpp>

int main() {
    sycl::queue q(sycl::gpu_selector_v);
    int *answer = sycl::malloc_shared<int>(1, q);
    q.single_task([=] { *answer = 42; }).wait();
    std::printf("%d %d\n", q.get_device().is_gpu(), *answer);
}
