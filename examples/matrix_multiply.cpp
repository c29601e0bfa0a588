// Work-groups: the work-items of a group load tiles into local memory together, and meet at
// barriers.

#include <sycl/sycl.hpp>

constexpr int size = 256, tile = 16;

void multiply(sycl::queue &queue, const float *a, const float *b, float *product) {
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<float, 2> a_tile({tile, tile}, handler), b_tile({tile, tile}, handler);
        sycl::nd_range<2> groups({size, size}, {tile, tile});

        handler.parallel_for(groups, [=](sycl::nd_item<2> item) {
            // The last dimension varies fastest, so neighboring work-items read neighboring floats.
            int row = item.get_global_id(0), column = item.get_global_id(1);
            int y = item.get_local_id(0), x = item.get_local_id(1);
            float sum = 0;
            for (int start = 0; start < size; start += tile) {
                a_tile[y][x] = a[row * size + start + x];
                b_tile[y][x] = b[(start + y) * size + column];
                sycl::group_barrier(item.get_group()); // The tiles are complete.
                for (int k = 0; k < tile; k++)
                    sum += a_tile[y][k] * b_tile[k][x];
                sycl::group_barrier(item.get_group()); // Nobody reads them any more.
            }
            product[row * size + column] = sum;
        });
    });
    queue.wait();
}

int main() {
    sycl::queue queue;
    using Allocator = sycl::usm_allocator<float, sycl::usm::alloc::shared>;
    std::vector<float, Allocator> a(size * size, Allocator(queue)), b = a, product = a;
    for (int i = 0; i < size * size; i++) {
        a[i] = i % 7;
        b[i] = i % 5;
    }

    multiply(queue, a.data(), b.data(), product.data());

    int wrong = 0;
    for (int i = 0; i < size * size; i++) {
        float expected = 0;
        for (int k = 0; k < size; k++)
            expected += a[i / size * size + k] * b[k * size + i % size];
        wrong += product[i] != expected;
    }
    std::cout << wrong << " of " << product.size() << " elements are wrong\n";
    return wrong != 0;
}
