// Barriers and collectives.

// launch: 128 / 64
// plan not: $(=gather|by lane)
kernel void tree_reduction(global uint *out /*8*/, global uint *in /*512*/,
                           local uint *tile /*256*/) {
    int l = get_local_id(0);
    tile[l] = in[get_global_id(0)];
    for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < s)
            tile[l] += tile[l + s];
    }
    if (l == 0)
        out[get_group_id(0)] = tile[0];
}

// launch: 64 / 32
// plan check: plain atomic
// code not: atomic
kernel void local_atomics_are_plain(global uint *out /*256*/, global uchar *keys /*64*/) {
    local uint bins[32];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[keys[get_global_id(0)] % 32]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[get_local_id(0)];
}

// launch: 7,5 / 5,3
kernel void scan_of_ragged_groups(global uint *values /*140*/) {
    size_t i = get_global_linear_id();
    values[i] = work_group_scan_exclusive_add(values[i]);
}

// launch: 20 / 20
__attribute__((intel_reqd_sub_group_size(8))) kernel void
ballot_of_active_lanes(global uint *out /*80*/) {
    uint i = get_global_id(0);
    if (i % 3 != 0)
        out[i] = sub_group_ballot(i & 1).x + sub_group_non_uniform_reduce_add(i);
}
