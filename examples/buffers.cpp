// Buffers and accessors: each kernel says what it reads and writes, and SYCL puts them in order.
// The first kernel draws the Mandelbrot set, and the second turns its numbers into characters.

#include <sycl/sycl.hpp>

constexpr int rows = 23, columns = 78, limit = 64;

int steps_to_escape(sycl::float2 c) {
    sycl::float2 z(0);
    int steps = 0;
    for (; steps < limit && sycl::dot(z, z) < 4; steps++)
        z = sycl::float2(z.x() * z.x() - z.y() * z.y(), 2 * z.x() * z.y()) + c;
    return steps;
}

int main() {
    sycl::queue queue;
    sycl::range<2> size(rows, columns);
    sycl::buffer<int, 2> steps(size);
    sycl::buffer<char, 2> picture(size);

    queue.submit([&](sycl::handler &handler) {
        sycl::accessor out(steps, handler, sycl::write_only, sycl::no_init);
        handler.parallel_for(size, [=](sycl::id<2> at) {
            out[at] = steps_to_escape({at[1] * 0.04f - 2.2f, at[0] * 0.1f - 1.1f});
        });
    });

    // This reads `steps`, so it starts when the kernel that writes them has ended.
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor in(steps, handler, sycl::read_only);
        sycl::accessor out(picture, handler, sycl::write_only, sycl::no_init);
        handler.parallel_for(size, [=](sycl::id<2> at) {
            out[at] = in[at] == limit ? '#' : " .:+"[sycl::min(in[at] / 4, 3)];
        });
    });

    // A host accessor waits in the same way.
    sycl::host_accessor result(picture, sycl::read_only);
    for (int row = 0; row < rows; row++)
        std::cout << std::string_view(&result[row][0], columns) << '\n';

    bool has_origin_inside = result[11][55] == '#', has_corner_outside = result[0][0] == ' ';
    return !(has_origin_inside && has_corner_outside);
}
