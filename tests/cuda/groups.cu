// Cooperative groups.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "expect.hpp"

namespace cg = cooperative_groups;

__device__ int sum_through(cg::thread_group group, int *room, int value) {
    room[group.thread_rank()] = value;
    group.sync();
    int sum = 0;
    for (unsigned rank = 0; rank < group.size(); rank++)
        sum += room[rank];
    group.sync();
    return sum;
}

struct Seen {
    int largest, scan, votes, active, label, in_tile, in_block, copied;
};

__global__ void parts(Seen *all, const int *table) {
    __shared__ int room[64];
    const cg::thread_block block = cg::this_thread_block();
    const auto warp = cg::tiled_partition<32>(block);
    const auto tile = cg::tiled_partition<4>(warp);
    const int rank = block.thread_rank();
    Seen &seen = all[rank];
    if (tile.meta_group_rank() % 2)
        seen.largest = cg::reduce(tile, rank, cg::greater<int>());
    seen.scan = cg::exclusive_scan(warp, 2);
    seen.votes = tile.ballot(rank % 2) + 16 * tile.shfl_up(rank, 1);
    const cg::coalesced_group third = cg::labeled_partition(warp, rank % 3);
    seen.label = cg::reduce(third, 1, cg::plus<int>()) + 100 * third.shfl(rank, 1);
    const cg::coalesced_group odd = cg::binary_partition(warp, rank % 2);
    seen.active = odd.thread_rank() + 100 * odd.shfl_down(rank, 1);
    seen.in_tile = sum_through(cg::tiled_partition(block, 8), room + rank / 8 * 8, rank);
    block.sync();
    seen.in_block = sum_through(block, room, rank);
    cg::memcpy_async(block, room, table, sizeof room);
    cg::wait(block);
    seen.copied = room[63 - rank];
}

// Each round passes every value to the next block.
__global__ void rotate(int *values, int rounds) {
    const cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < rounds; round++) {
        const int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next + 1;
        grid.sync();
    }
}

int main() {
    Seen *all = zeros<Seen>(64);
    int *table = zeros<int>(64);
    table[60] = 9;
    parts<<<1, dim3(16, 4)>>>(all, table);
    finish();
    for (int rank = 0; rank < 64; rank++) {
        const Seen &seen = all[rank];
        const int lane = rank % 32, first = rank - lane + lane % 3;
        expect(seen.largest == (rank & 4 ? rank | 3 : 0) && seen.scan == 2 * lane);
        expect(seen.votes == 10 + 16 * (rank % 4 ? rank - 1 : rank));
        expect(seen.label == (lane % 3 == 2 ? 10 : 11) + 100 * (first + 3));
        expect(lane >= 30 || seen.active == lane / 2 + 100 * (rank + 2));
        expect(seen.in_tile == rank / 8 * 64 + 28 && seen.in_block == 2016 &&
               seen.copied == 9 * (rank == 3));
    }

    int blocks, threads, rounds = 5;
    succeeds(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, rotate, 0, 128));
    int *values = zeros<int>(blocks * threads);
    for (int index = 0; index < blocks * threads; index++)
        values[index] = index;
    void *arguments[] = {&values, &rounds};
    succeeds(cudaLaunchCooperativeKernel(rotate, blocks, threads, arguments));
    finish();
    for (int index = 0; index < blocks * threads; index++)
        expect(values[index] == (index + rounds * threads) % (blocks * threads) + rounds);
    return failures();
}
