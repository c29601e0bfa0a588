// One step of the Adam optimizer, which updates weights and their two moments in place.
#include "harness.hpp"

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const size_t n = harness.items;
    const float rate = 0.01f, beta1 = 0.9f, beta2 = 0.999f, epsilon = 1e-8f;
    const auto weights = harness.random(n, -1, 1), gradients = harness.random(n, -1, 1);
    const auto means = harness.random(n, -1, 1), squares = harness.random(n, 0.1f, 1);

    std::vector<float> answer(3 * n);
    for (size_t i = 0; i < n; i++) {
        double g = gradients[i];
        double m = means[i] + (1.0 - beta1) * (g - means[i]);
        double v = squares[i] + (1.0 - beta2) * (g * g - squares[i]);
        answer[i] = weights[i] - rate * m / (std::sqrt(v) + epsilon);
        answer[n + i] = m;
        answer[2 * n + i] = v;
    }

    sycl::queue queue;
    sycl::buffer<float> weight{n}, gradient{n}, mean{n}, square{n};
    auto reset = [&] {
        auto write = [](sycl::buffer<float> &buffer, const std::vector<float> &values) {
            sycl::host_accessor to(buffer, sycl::write_only);
            std::copy(values.begin(), values.end(), to.begin());
        };
        write(weight, weights);
        write(gradient, gradients);
        write(mean, means);
        write(square, squares);
    };
    auto launch = [&] {
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor w(weight, handler), m(mean, handler), v(square, handler);
            sycl::accessor g(gradient, handler, sycl::read_only);
            handler.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) {
                float first = beta1 * m[i] + (1 - beta1) * g[i];
                float second = beta2 * v[i] + (1 - beta2) * g[i] * g[i];
                m[i] = first;
                v[i] = second;
                w[i] -= rate * first / (sycl::sqrt(second) + epsilon);
            });
        });
        queue.wait();
    };
    auto read = [&] {
        std::vector<float> found;
        for (auto *buffer : {&weight, &mean, &square}) {
            sycl::host_accessor from(*buffer, sycl::read_only);
            found.insert(found.end(), from.begin(), from.end());
        }
        return found;
    };
    return harness.run(reset, launch, read, answer, 1e-5f);
}
