// Heat spreads over a plate. Each MPI rank has a band of rows, and swaps its edges with its
// neighbours before each step. The result is the same for any number of ranks.
//
//     OMPI_CXX=lockstep-cxx mpicxx -O2 halo.cpp -o halo && mpirun -n 2 ./halo

#include <mpi.h>
#include <sycl/sycl.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int width = 512, height = 500, steps = 200;

// The rows from `first` to `last` after all steps. `exchange` fills the row on either side of them.
template <class Exchange>
std::vector<float> simulate(sycl::queue &queue, int first, int last, Exchange exchange) {
    const int rows = last - first, size = (rows + 2) * width;
    float *now = sycl::malloc_shared<float>(size, queue);
    float *next = sycl::malloc_shared<float>(size, queue);
    std::fill_n(now, size, 0.0f);
    std::fill_n(next, size, 0.0f);
    for (int i = 0; i < rows * width; ++i)
        now[width + i] = (first * width + i) % 1009;

    for (int step = 0; step < steps; ++step) {
        exchange(now, rows);
        auto spread = [=](sycl::id<2> at) {
            int x = at[1], i = (at[0] + 1) * width + x;
            float left = x > 0 ? now[i - 1] : 0, right = x < width - 1 ? now[i + 1] : 0;
            next[i] = (left + right + now[i - width] + now[i + width]) / 4;
        };
        queue.parallel_for(sycl::range<2>(rows, width), spread).wait();
        std::swap(now, next);
    }
    std::vector<float> band(now + width, now + size - width);
    sycl::free(now, queue);
    sycl::free(next, queue);
    return band;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int first = height * rank / ranks, last = height * (rank + 1) / ranks;
    const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    // The device has the cores that mpirun bound this rank to.
    sycl::queue queue(sycl::cpu_selector_v);
    auto band = simulate(queue, first, last, [&](float *plate, int rows) {
        auto shift = [&](int sent, int to, int received, int from) {
            MPI_Sendrecv(plate + sent * width, width, MPI_FLOAT, to, 0, plate + received * width,
                         width, MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        };
        shift(1, above, rows + 1, below);
        shift(rows, below, 0, above);
    });

    auto whole = simulate(queue, 0, height, [](float *, int) {});
    bool is_same = std::equal(band.begin(), band.end(), whole.begin() + first * width);
    std::printf("rank %d, on %u cores: rows %d to %d hold %.0f, %s\n", rank,
                queue.get_device().get_info<sycl::info::device::max_compute_units>(), first,
                last - 1, std::accumulate(band.begin(), band.end(), 0.0),
                is_same ? "as in one process" : "WRONG");
    MPI_Finalize();
    return is_same ? 0 : 1;
}
