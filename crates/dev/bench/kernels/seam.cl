// The cost of the cheapest top-to-bottom path to each column, within strips of 128 columns.
kernel void seam(global int *out, global const uchar *costs, int rows) {
    local int above[128];
    int x = get_global_id(0), width = get_global_size(0), column = get_local_id(0);
    int total = 0;
    for (int row = 0; row < rows; row++) {
        above[column] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        int beside = min(above[max(column - 1, 0)], above[min(column + 1, 127)]);
        total = min(total, beside) + costs[row * width + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[x] = total;
}
