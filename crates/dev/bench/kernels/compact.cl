// Moves the values that are at least half of their group's largest to its front, in order.
kernel void compact(global uint *out, global const uint *values) {
    local uint kept[256];
    size_t i = get_global_id(0);
    uint value = values[i];
    uint keep = value >= work_group_reduce_max(value) / 2;
    uint place = work_group_scan_exclusive_add(keep);
    uint count = work_group_broadcast(place + keep, get_local_size(0) - 1);
    if (keep)
        kept[place] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = get_local_id(0) < count ? kept[get_local_id(0)] : 0;
}
