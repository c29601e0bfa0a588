// DPC++'s complex numbers, in a kernel.

#include <sstream>
#include <sycl/ext/oneapi/experimental/complex/complex.hpp>

#include "expect.hpp"

namespace extension = sycl::ext::oneapi::experimental;

template <class T> static void computes(sycl::queue &queue, double tolerance) {
    using complex = extension::complex<T>;
    complex *cells = sycl::malloc_shared<complex>(6, queue);
    cells[0] = std::complex<double>(3, 4);
    queue.single_task([=] {
        const complex z = cells[0];
        cells[1] = z * conj(z) - T(5);
        cells[2] = T(25) / z;
        cells[2] += extension::complex<float>(0, 1);
        cells[3] = sqrt(z);
        cells[4] = pow(z, T(2));
        cells[5] = extension::polar(abs(z), arg(z));
    });
    queue.wait();
    const std::complex<double> expected[] = {{3, 4}, {20, 0}, {3, -3}, {2, 1}, {-7, 24}, {3, 4}};
    for (int index = 0; index < 6; index++) {
        const std::complex<double> found = cells[index];
        expect(std::abs(found - expected[index]) <= tolerance * std::abs(expected[index]));
    }
    expect(cells[1] == T(20) && cells[0] != cells[1]);
    std::stringstream text;
    text << -cells[0];
    expect(text.str() == "(-3,-4)" && text >> cells[1] && cells[1] == -cells[0]);
    sycl::free(cells, queue);
}

int main() {
    sycl::queue queue;
    computes<sycl::half>(queue, 1e-2);
    computes<float>(queue, 1e-5);
    computes<double>(queue, 1e-13);
}
