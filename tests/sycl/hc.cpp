// HC: arrays and views, flat and tiled launches, group memory, atomics and wavefronts.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK LOCKSTEP_SIMULATED_GPUS

#include <hc.hpp>

static int failures = 0;

static void check(bool holds, int line = __builtin_LINE()) {
    if (!holds)
        std::printf("line %d fails\n", line);
    failures += !holds;
}

static float length(float x, float y) restrict(amp, cpu) {
    return hc::fast_math::sqrtf(x * x + y * y);
}

static void views() {
    std::vector<float> grid(6 * 8);
    const hc::array_view<float, 2> whole(6, 8, grid);
    const auto part = whole.section(hc::index<2>(1, 2), hc::extent<2>(4, 5));
    hc::parallel_for_each(part.get_extent(),
                          [=](hc::index<2> at) [[hc]] { part[at] = length(at[0], at[1]); });
    whole.synchronize();
    check(whole[4][6] == 5 && whole(1, 3) == 1 && grid[4 * 8 + 7] == 0 && grid[5 * 8 + 6] == 0);

    hc::array<float, 2> kept(4, 5);
    hc::copy(part, kept);
    const hc::array<float, 2> before = kept;
    hc::parallel_for_each(kept.get_extent(), [&kept](hc::index<2> at) [[hc]] { kept[at] *= 2; });
    check(std::vector<float>(kept).back() == 10 && before(3, 4) == 5);
    hc::copy(grid.begin(), grid.begin() + 20, kept);
    check(kept[2][1] == 1);

    const hc::array_view<int, 4> deep(hc::extent<4>(2, 3, 4, 5));
    hc::parallel_for_each(deep.get_extent(), [=](hc::index<4> at) [[hc]] {
        deep[at[0]][at[1]](at[2], at[3]) = at[0] * 60 + at[1] * 20 + at[2] * 5 + at[3];
    });
    for (int i = 0; i < 120; i++)
        check(deep.data()[i] == i);
}

static void tiles() {
    const hc::array_view<int, 2> turned(8, 8);
    const hc::array_view<int> count(1);
    const auto domain = hc::extent<2>(7, 5).tile_with_dynamic(4, 4, 64).pad();
    hc::parallel_for_each(domain, [=](hc::tiled_index<2> at) [[hc]] {
        tile_static int rows[4][4];
        auto *columns = static_cast<int (*)[4]>(hc::get_dynamic_group_segment_base_pointer());
        rows[at.local[0]][at.local[1]] = at.global[0];
        columns[at.local[0]][at.local[1]] = at.global[1];
        at.barrier.wait();
        turned[at] = 10 * rows[at.local[1]][at.local[0]] + columns[at.local[1]][at.local[0]];
        hc::atomic_fetch_add(&count[0], at.tile_origin[1]);
    });
    check(turned(1, 2) == 21 && turned(4, 3) == 70 && turned(6, 5) == 56 && count[0] == 128);

    try {
        hc::parallel_for_each(hc::tiled_extent<1>(10, 0), [](hc::tiled_index<1>) [[hc]] {});
        check(false);
    } catch (const hc::invalid_compute_domain &) {
    }
}

// The tiles at the edges are smaller, and their barriers wait only for the work-items that exist.
static void partial_tiles() {
    const hc::array_view<int, 3> members(7, 2, 9), tiles(7, 2, 9);
    hc::parallel_for_each(members.get_extent().tile(3, 4, 4), [=](hc::tiled_index<3> at) [[hc]] {
        tile_static int count;
        if (at.global == at.tile_origin)
            count = 0;
        at.barrier.wait();
        hc::atomic_fetch_inc(&count);
        at.barrier.wait();
        members[at.tile_origin + at.local] += count;
        tiles[at] = 100 * at.tile[0] + 10 * at.tile[1] + at.tile[2];
    });
    for (int i = 0; i < 7 * 2 * 9; i++) {
        const int plane = i / 18, column = i % 9;
        check(members.data()[i] == (plane < 6 ? 3 : 1) * 2 * (column < 8 ? 4 : 1));
        check(tiles.data()[i] == 100 * (plane / 3) + column / 4);
    }
}

static void wavefronts() {
    const hc::array_view<int> sums(128);
    hc::parallel_for_each(sums.get_extent().tile(128), [=](hc::tiled_index<1> at) [[hc]] {
        int sum = at.local[0];
        for (int mask = 1; mask < 64; mask *= 2)
            sum += hc::__shfl_xor(sum, mask);
        sums[at] = sum + hc::__shfl_up(hc::__lane_id(), 1, 8) + (hc::__ballot(true) >> 63);
    });
    check(sums[8] == 2016 + 8 + 1 && sums[127] == 6112 + 62 + 1);
}

int main() {
    views();
    tiles();
    partial_tiles();
    wavefronts();
    return failures != 0;
}
