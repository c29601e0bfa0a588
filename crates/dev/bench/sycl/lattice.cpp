// One step of the lattice Boltzmann method on a torus, with nine directions: stream, then collide.
#include "harness.hpp"

constexpr int directions = 9;
constexpr int east[directions] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constexpr int north[directions] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr float weights[directions] = {4 / 9.f,  1 / 9.f,  1 / 9.f,  1 / 9.f, 1 / 9.f,
                                       1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};

// The host runs it in `double`, for the answer.
template <class Real>
void update(float *to, const float *from, int x, int y, int width, int height) {
    const Real relaxation = 1.25;
    Real f[directions], density = 0, u = 0, v = 0;
    for (int k = 0; k < directions; k++) {
        int column = (x - east[k] + width) % width, row = (y - north[k] + height) % height;
        f[k] = from[(k * height + row) * width + column];
        density += f[k];
        u += east[k] * f[k];
        v += north[k] * f[k];
    }
    u /= density;
    v /= density;
    for (int k = 0; k < directions; k++) {
        Real along = 3 * (east[k] * u + north[k] * v);
        Real calm = weights[k] * density * (1 + along + (along * along - 3 * (u * u + v * v)) / 2);
        to[(k * height + y) * width + x] = f[k] + relaxation * (calm - f[k]);
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int width = 1000, height = harness.items / width, count = directions * width * height;
    const auto start = harness.random(count, 0.05f, 0.15f);

    std::vector<float> answer(count);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            update<double>(answer.data(), start.data(), x, y, width, height);

    sycl::queue queue;
    const float *from = upload(queue, start);
    float *to = sycl::malloc_device<float>(count, queue);
    auto launch = [&] {
        queue.parallel_for(sycl::range<2>(height, width), [=](sycl::item<2> cell) {
            update<float>(to, from, cell[1], cell[0], cell.get_range(1), cell.get_range(0));
        });
        queue.wait();
    };
    return harness.run([&] { queue.fill(to, -1.0f, count).wait(); }, launch,
                       [&] { return download(queue, to, count); }, answer, 1e-5f);
}
