// A comment after code is the report that its line must get.

// clang-format off
#define ID get_global_id(0)
#define LID get_local_id(0)
#define DEVICE memory_scope_device

kernel void stores_unset(global int *fresh, global int *out) {
    int x = fresh[ID]; // note: it is read here
    out[ID] = x + 1; // uninitialized: work-item 64 stores a value that was never set (offset 256 of `fresh`)
}

kernel void branches_on_unset_byte(global uchar *fresh, global int *out) {
    if (fresh[2 * ID + 3] > 1) // uninitialized: a branch of work-item 127
        out[ID] = 1;
}

kernel void one_unset_component(global int4 *fresh, global int *out) {
    out[ID] = vload4(0, (global int *)fresh + 61).w; // uninitialized: offset 256 of `fresh`
}

kernel void counts_from_unset(global int *fresh) {
    atomic_inc(fresh + 100); // uninitialized: atomic operation at offset 400 of `fresh`
}

kernel void wrong_flag_for_global(global int *data, global int *out) {
    data[ID] = ID + 1; // note: the other access is here
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = data[ID ^ 1]; // data race: a barrier whose flags leave out global memory
}

kernel void wrong_flag_for_local(global int *out) {
    local int row[32];
    row[LID] = LID;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = row[LID ^ 1]; // data race: a barrier whose flags leave out local memory
}

kernel void acquires_another_flag(global int *data, global atomic_int *flags, global int *out) {
    if (ID == 0) {
        atomic_store_explicit(flags + 1, 1, memory_order_release, DEVICE);
        data[0] += 7;
        atomic_store_explicit(flags, 1, memory_order_release, DEVICE);
    }
    if (ID == 127 && atomic_load_explicit(flags + 1, memory_order_acquire, DEVICE))
        out[0] = data[0]; // data race: which work-item 0 writes from another group
}

kernel void releases_too_narrowly(global int *data, global atomic_int *flag, global int *out) {
    if (ID == 0) {
        data[0] += 7;
        atomic_store_explicit(flag, 1, memory_order_release, memory_scope_work_group);
    }
    if (ID == 127 && atomic_load_explicit(flag, memory_order_acquire, DEVICE))
        out[0] = data[0]; // data race: from another group
}

typedef struct { int weights[4]; int count; } Bin;

kernel void leaves_a_member(global Bin *bins, global int *out) {
    out[ID] = bins[0].weights[LID % 5]; // out of bounds: work-item 4 accesses element 4 of an array in a structure, which has 4
}

kernel void shuffles_from_outside(global int *out) {
    out[ID] = sub_group_shuffle((int)ID, get_sub_group_local_id() + 1); // uninitialized: shuffled from a work-item that is inactive or outside
}

kernel void shuffles_from_inactive(global int *out) {
    if (LID < 8)
        out[ID] = sub_group_shuffle((int)ID, 8); // uninitialized: work-item 0 stores a value that was shuffled
}

kernel void overlaps_its_neighbour(global int *out) {
    vstore2((int2)(ID, -1), 0, out + LID); // data race: work-item 1 writes 8 bytes at offset 4
}

kernel void ignores_the_group(global int *out) {
    out[get_local_id(0)] = ID; // data race: from another group
}

kernel void changes_a_copy_source(global int *out) {
    local int row[32];
    row[LID] = LID;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(out + ID / 32 * 32, row, 32, 0); // note: the other access is here
    barrier(CLK_LOCAL_MEM_FENCE);
    row[LID] = 0; // data race: which an asynchronous copy reads with no wait
    wait_group_events(1, &copied);
}

kernel void copies_before_all_have_written(global int *out) {
    local int row[32];
    row[LID] = LID; // note: the other access is here
    event_t copied = async_work_group_copy(out + ID / 32 * 32, row, 32, 0); // data race: no barrier
    wait_group_events(1, &copied);
}

kernel void waits_for_the_wrong_copy(global int *in, global int *out) {
    local int rows[2][32];
    event_t first = async_work_group_copy(rows[0], in, 32, 0);
    event_t second = async_work_group_copy(rows[1], in + 32, 32, 0);
    wait_group_events(1, &first);
    out[ID] = rows[1][LID]; // data race: which an asynchronous copy writes
    wait_group_events(1, &second);
}

kernel void never_waits(global int *in) {
    local int row[32];
    async_work_group_copy(row, in, 32, 0); // data race: ends with no wait
}

kernel void copies_alone(global int *in) {
    local int row[32];
    event_t copied = 0;
    if (LID == 0)
        copied = async_work_group_copy(row, in, 32, 0); // barrier divergence: only 1 of the 32
    wait_group_events(1, &copied);
}

kernel void copies_its_own(global int *in) {
    local int row[32];
    event_t copied = async_work_group_copy(row, in, LID, 0); // barrier divergence: the same arguments
    wait_group_events(1, &copied);
}
