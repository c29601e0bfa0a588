// A transpose of buffers, a tile at a time, by way of a two-dimensional view of a vector.

#include <numeric>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace es = sycl::ext::intel::esimd;

int main() {
    constexpr int tile = 8, rows = 64, columns = 96;
    std::vector<float> matrix(rows * columns), transposed(rows * columns);
    std::iota(matrix.begin(), matrix.end(), 0.f);
    {
        sycl::queue queue;
        sycl::buffer from(matrix), to(transposed);
        queue.submit([&](sycl::handler &commands) {
            sycl::accessor in(from, commands, sycl::read_only);
            sycl::accessor out(to, commands, sycl::write_only);
            const sycl::range<2> tiles(rows / tile, columns / tile);
            commands.parallel_for(tiles, [=](sycl::id<2> at) SYCL_ESIMD_KERNEL {
                const unsigned y = at[0] * tile, x = at[1] * tile;
                es::simd<float, tile * tile> storage;
                auto block = storage.bit_cast_view<float, tile, tile>();
#pragma unroll
                for (int i = 0; i < tile; i++)
                    block.row(i) = es::block_load<float, tile>(in, ((y + i) * columns + x) * 4);
#pragma unroll
                for (int i = 0; i < tile; i++)
                    es::block_store(out, ((x + i) * rows + y) * 4, block.column(i).read());
            });
        });
    }

    int wrong = 0;
    for (int i = 0; i < rows * columns; i++)
        wrong += matrix[i] != transposed[i % columns * rows + i / columns];
    std::cout << wrong << " elements are wrong\n";
    return wrong != 0;
}
