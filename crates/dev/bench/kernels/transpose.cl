// Transposes a matrix through tiles in local memory.
kernel void transpose(global uint *out, global const uint *matrix) {
    local uint tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = matrix[(top + y) * get_global_size(0) + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * get_global_size(1) + top + x] = tile[x][y];
}
