// Prices American put options on a binomial tree, with one group for an option.
#include "harness.hpp"

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    constexpr int leaves = 128, steps = leaves - 1;
    const size_t options = harness.items / leaves;
    const float rate = 0.02f, volatility = 0.3f;
    const auto spots = harness.random(options, 5, 30), strikes = harness.random(options, 5, 30);
    const auto terms = harness.random(options, 0.25f, 5);

    std::vector<float> answer(options);
    for (size_t option = 0; option < options; option++) {
        double dt = double(terms[option]) / steps, growth = std::exp(rate * dt);
        double up = std::exp(volatility * std::sqrt(dt)), p = (growth - 1 / up) / (up - 1 / up);
        std::vector<double> values(leaves + 1);
        for (int step = steps; step >= 0; step--) {
            double price = spots[option] * std::pow(up, -step);
            for (int i = 0; i <= step; i++, price *= up * up)
                values[i] = std::max((p * values[i + 1] + (1 - p) * values[i]) / growth,
                                     strikes[option] - price);
        }
        answer[option] = values[0];
    }

    sycl::queue queue;
    const float *spot = upload(queue, spots), *strike = upload(queue, strikes);
    const float *term = upload(queue, terms);
    float *out = sycl::malloc_device<float>(options, queue);
    auto launch = [&] {
        queue.submit([&](sycl::handler &handler) {
            sycl::local_accessor<float> values(leaves, handler);
            sycl::nd_range<1> range(options * leaves, leaves);
            handler.parallel_for(range, [=](sycl::nd_item<1> item) {
                int i = item.get_local_id(0), option = item.get_group(0);
                float dt = term[option] / steps, move = volatility * sycl::sqrt(dt);
                float up = sycl::exp(move), down = 1 / up, growth = sycl::exp(rate * dt);
                float p = (growth - down) / (up - down);
                float if_up = p / growth, if_down = (1 - p) / growth;
                float price = spot[option] * sycl::exp(move * (2 * i - steps));
                float exercise = strike[option], value = sycl::fmax(exercise - price, 0.0f);
                for (int step = steps; step > 0; step--) {
                    values[i] = value;
                    sycl::group_barrier(item.get_group());
                    if (i < step) {
                        price *= up;
                        value = if_up * values[i + 1] + if_down * value;
                        value = sycl::fmax(value, exercise - price);
                    }
                    sycl::group_barrier(item.get_group());
                }
                if (i == 0)
                    out[option] = value;
            });
        });
        queue.wait();
    };
    return harness.run([&] { queue.fill(out, -1.0f, options).wait(); }, launch,
                       [&] { return download(queue, out, options); }, answer, 5e-3f);
}
