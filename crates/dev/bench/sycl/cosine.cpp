// The cosine of the angle between a query and each of many embeddings, with one group for each.
#include "harness.hpp"

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const size_t group_size = 128, length = 384, rows = harness.items / group_size;
    const auto embeddings = harness.random(rows * length, -1, 1);
    const auto wanted = harness.random(length, -1, 1);

    std::vector<float> answer(rows);
    for (size_t row = 0; row < rows; row++) {
        double ab = 0, aa = 0, bb = 0;
        for (size_t k = 0; k < length; k++) {
            double a = embeddings[row * length + k], b = wanted[k];
            ab += a * b, aa += a * a, bb += b * b;
        }
        answer[row] = ab / std::sqrt(aa * bb);
    }

    sycl::queue queue;
    const float *table = upload(queue, embeddings), *query = upload(queue, wanted);
    float *out = sycl::malloc_device<float>(rows, queue);
    auto launch = [&] {
        sycl::nd_range<1> range(rows * group_size, group_size);
        queue.parallel_for(range, [=](sycl::nd_item<1> item) {
            auto group = item.get_group();
            size_t row = item.get_group(0);
            float ab = 0, aa = 0, bb = 0;
            for (size_t k = item.get_local_id(0); k < length; k += item.get_local_range(0)) {
                float a = table[row * length + k], b = query[k];
                ab += a * b, aa += a * a, bb += b * b;
            }
            ab = sycl::reduce_over_group(group, ab, sycl::plus<>());
            aa = sycl::reduce_over_group(group, aa, sycl::plus<>());
            bb = sycl::reduce_over_group(group, bb, sycl::plus<>());
            if (group.leader())
                out[row] = ab * sycl::rsqrt(aa * bb);
        });
        queue.wait();
    };
    return harness.run([&] { queue.fill(out, -2.0f, rows).wait(); }, launch,
                       [&] { return download(queue, out, rows); }, answer, 1e-5f);
}
