// A reduction: every work-item adds to one sum. This one integrates 4 / (1 + x * x), which gives
// pi.

#include <cmath>
#include <iomanip>
#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue;
    constexpr int slices = 1 << 24;
    double *pi = sycl::malloc_shared<double>(1, queue);
    *pi = 0;

    queue.parallel_for(sycl::range(slices), sycl::reduction(pi, sycl::plus<>()),
                       [=](sycl::id<1> slice, auto &sum) {
                           double x = (slice[0] + 0.5) / slices;
                           sum += 4 / (1 + x * x) / slices;
                       });
    queue.wait();

    std::cout << "pi is about " << std::setprecision(10) << *pi << '\n';
    bool is_close = std::abs(*pi - M_PI) < 1e-9;
    sycl::free(pi, queue);
    return !is_close;
}
