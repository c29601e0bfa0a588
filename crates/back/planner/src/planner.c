// Cuts a launch into groups, and sizes its scratch memory. It is C so that objects can carry it.

#include "planner.h"

enum {
    // The size that kernels written for GPUs are used to.
    USUAL_GROUP = 256,
    // Rows of a multiple of this many work-items fill their vectors.
    FULL_ROW = 16,
    // Enough units that threads finish together, and few enough that handing them out is free.
    UNITS_A_THREAD = 32,
    // The same where each box first fills its panels, and the fewest rows that repay that.
    TALL_UNITS_A_THREAD = 8,
    FEWEST_TALL_ROWS = 32,
    // The most work-items in a box.
    MAX_BOX = 1 << 20,
};

// `lockstep_ir::Facts::SMALL`
static const u64 SMALL = (1ull << 31) - (1 << 24);

// The work-items in a box, as far as they can be counted.
static u64 items(const u64 size[3]) {
    u64 area, volume;
    if (__builtin_mul_overflow(size[0], size[1], &area) ||
        __builtin_mul_overflow(area, size[2], &volume))
        return ~0ull;
    return volume;
}

// The largest multiple of `unit` up to `limit` that divides `size`, or else 0.
static u64 largest_divisor(u64 size, u64 limit, u64 unit) {
    u64 divisor = limit - limit % unit;
    while (divisor && size % divisor)
        divisor -= unit;
    return divisor;
}

void lockstep_suggest_group(const u64 global[3], u64 threads, u64 local[3]) {
    u64 room = most(1, least(items(global) / threads, USUAL_GROUP));
    for (int d = 0; d < 3; d++) {
        u64 limit = most(1, least(room, global[d]));
        u64 full = largest_divisor(global[d], limit, FULL_ROW);
        local[d] = full ? full : largest_divisor(global[d], limit, 1);
        room /= local[d];
    }
}

void lockstep_grid_facts(const struct grid *grid, struct grid_facts *facts) {
    int is_even = 1;
    facts->small_grid = facts->zero_offset = 1;
    for (int d = 0; d < 3; d++) {
        is_even &= grid->local[d] && grid->global[d] % grid->local[d] == 0;
        facts->small_grid &= grid->offset[d] < SMALL && grid->global[d] < SMALL - grid->offset[d];
        facts->zero_offset &= grid->offset[d] == 0;
    }
    for (int d = 0; d < 3; d++)
        facts->local[d] = is_even ? grid->local[d] : 0;
}

int lockstep_facts_imply(const struct grid_facts *known, const struct grid_facts *wanted) {
    int holds = known->small_grid >= wanted->small_grid;
    holds &= known->zero_offset >= wanted->zero_offset;
    for (int d = 0; d < 3; d++)
        holds &= !wanted->local[d] || wanted->local[d] == known->local[d];
    return holds;
}

static void exchange(u64 sizes[3], u64 axis) {
    u64 first = sizes[0];
    sizes[0] = sizes[axis];
    sizes[axis] = first;
}

// Chooses the box of work-items that one unit runs, for a kernel that cannot tell how it is cut.
// Rows stay whole where they can, since memory is fastest in long runs.
static void cut_freely(struct grid *grid, const struct frame *frame, u64 threads) {
    u64 share = parts(items(grid->global), threads);
    u64 wanted = least(parts(share, UNITS_A_THREAD), MAX_BOX);
    // With less than a tile for each thread, it is better that all have something to do.
    int is_tiled = share >= frame->tile[0] * frame->tile[1];
    u64 columns = is_tiled ? frame->tile[0] : frame->lanes;
    u64 rows = least(is_tiled ? frame->tile[1] : 1, grid->global[1]);
    u64 x = least(rounded(parts(wanted, rows), columns), grid->global[0]);
    u64 size = most(wanted, columns);
    u64 y = least(rounded(most(size / x, 1), rows), grid->global[1]);
    grid->local[0] = x;
    grid->local[1] = y;
    grid->local[2] = least(most(size / (x * y), 1), grid->global[2]);
}

// The same for rows that share panels.
static void cut_into_columns(struct grid *grid, const struct frame *frame, u64 threads) {
    u64 wanted = least(parts(items(grid->global), threads * TALL_UNITS_A_THREAD), MAX_BOX);
    u64 width = least(frame->tile[0], grid->global[0]);
    u64 boxes = parts(grid->global[1], most(wanted / width, FEWEST_TALL_ROWS));
    grid->local[0] = width;
    grid->local[1] = least(rounded(parts(grid->global[1], boxes), frame->tile[1]), grid->global[1]);
    grid->local[2] = 1;
}

static u64 count_records(const struct frame *frame, const u64 local[3]) {
    if (frame->shared_records)
        return frame->shared_records;
    if (frame->is_linear)
        return parts(items(local), frame->lanes) * frame->rows;
    return parts(local[0], frame->lanes) * rounded(local[1], frame->rows) * local[2];
}

void lockstep_lay_out(struct launch_context *context, const struct frame *frame, u64 threads,
                      u64 local_argument_bytes) {
    struct grid *grid = &context->grid;
    exchange(grid->global, frame->axis);
    exchange(grid->local, frame->axis);
    exchange(grid->offset, frame->axis);
    if (!grid->local[0])
        (frame->is_tall ? cut_into_columns : cut_freely)(grid, frame, threads);
    context->shared_bytes = rounded(frame->local_arguments + local_argument_bytes, frame->align);
    context->scratch_bytes =
        context->shared_bytes + count_records(frame, grid->local) * frame->record_bytes;
}
