// Checks the product in matrix_product.hpp. Small integers keep every sum exact.

#include "matrix_product.hpp"

int main() {
    sycl::queue queue;
    constexpr int n = 128;
    float *a = sycl::malloc_shared<float>(3 * n * n, queue), *b = a + n * n, *c = b + n * n;
    for (int i = 0; i < 2 * n * n; i++)
        a[i] = i * 7 % 11 - 5;

    multiply(queue, a, b, c, n).wait();

    int wrong = 0;
    for (int i = 0; i < n * n; i++) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[i / n * n + k] * b[k * n + i % n];
        wrong += c[i] != sum;
    }
    std::cout << wrong << " elements are wrong\n";
    sycl::free(a, queue);
    return wrong != 0;
}
