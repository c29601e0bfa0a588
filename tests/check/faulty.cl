// One fault in each kernel. A comment after code gives the report that its line must get.

#define g get_global_id(0)
#define l get_local_id(0)

kernel void neighbours(global int *x) {
    local int tile[32];
    tile[l] = g;             // data race: of `tile`
    x[g] = tile[31 - l] + 1; // note: the other access
}

kernel void groups(global int *x) {
    if (l == 0)
        x[0] = g; // data race: from another group
}

kernel void lost_update(global int *x) {
    x[g / 32] += 1; // data race: reads 4 bytes at offset 0 of `x`
}

kernel void bytes(global uchar *x) {
    x[g / 2] = g; // data race: work-item 1 writes 1 byte at offset 0 of `x`, which work-item 0
}

kernel void half_atomic(global int *x, global int *y) {
    atomic_inc(x);
    y[g] = *x; // data race: atomically writes
}

kernel void relaxed_flag(global int *x, global atomic_int *flag) {
    if (g == 0) {
        x[0] = 1;
        atomic_store_explicit(flag, 1, memory_order_relaxed);
    } else if (g == 64 && atomic_load_explicit(flag, memory_order_relaxed)) {
        x[1] = x[0]; // data race: work-item 64 reads
    }
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void too_narrow(global int *x,
                                                                      local int *given) {
    given[l] = g;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (l >= 16)
        x[g] = given[l - 16]; // data race: of `given`
}

kernel void early_return(global int *x) {
    if (g >= 100)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // barrier divergence: only 4 of the 32
    x[g] = 1;
}

kernel void two_arms(global int *x) {
    if (l < 8)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier divergence: only 8 of the 32
    else
        barrier(CLK_GLOBAL_MEM_FENCE); // barrier divergence: only 24 of the 32
}

kernel void uneven_loop(global int *x) {
    for (int i = l; i < 40; i += 32)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier divergence: work-item 8 does not
}

kernel void partial_sum(global int *x) {
    if (l > 0)
        x[g] = work_group_reduce_add(1); // barrier divergence: work-item 0 does not
}

kernel void partial_scan(global int *x) {
    if (l % 2)
        x[g] = sub_group_scan_inclusive_add(1); // barrier divergence: in their sub-group
}

kernel void past_the_end(global int *x) {
    x[g + 1] = 1; // out of bounds: work-item 127 writes 4 bytes at offset 512 of `x`
}

kernel void far_before(global int *x, global int *y) {
    y[g] = x[(long)g - 100000000]; // out of bounds: offset -400000000 of `x`
}

kernel void sub_buffer(global int *part) {
    part[g] = 1; // out of bounds: which has 256 bytes
}

kernel void local_argument(local int *given) {
    given[l + 1] = 1; // out of bounds: offset 128 of `given`
}

kernel void next_array(global int *x) {
    local int first[32], second[32];
    second[l] = 0;
    (x[g] ? second : first)[l + 1] = 1; // out of bounds: offset 128 of `first`
}

kernel void private_array(global int *x) {
    int own[4] = {1, 2, 3, 4};
    x[g] = own[l % 5]; // out of bounds: offset 16 of `own`
}

int at(const int *values, int index) {
    return values[index]; // out of bounds: offset 8 of `pair`
}

kernel void fixed_index(global int *x) {
    int pair[2] = {1, 2};
    x[g] = at(pair, 2);
}

kernel void null_pointer(global long *x) {
    *(global int *)x[0] = 1; // out of bounds: at 0x0, which is in no object
}

kernel void accumulator(global int *x) {
    int sum;
    for (int i = 0; i < 3; i++)
        sum += x[g];
    x[g] = sum; // uninitialized: from `sum`
}

kernel void one_arm(global int *x) {
    bool found;
    if (l < 16)
        found = true;
    if (found) // uninitialized: a branch of work-item 16
        x[g] = 1;
}

kernel void unset_index(global int *x, global int *y) {
    int places[3];
    places[l % 2] = 0;
    y[g] = x[places[l % 3] & 7]; // uninitialized: an address of work-item 2
}

kernel void unset_half(global int *x) {
    local int tile[32];
    if (l < 16)
        tile[l] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[g] = tile[l]; // uninitialized: work-item 16 stores a value from `tile`
}

kernel void unset_counter(global int *x) {
    local int count;
    x[g] = atomic_inc(&count); // uninitialized: from `count`
}

kernel void wrong_source(global int *x) {
    int mine;
    if (l == 3)
        mine = 1;
    x[g] = work_group_broadcast(mine, 4); // uninitialized: from `mine`
}
