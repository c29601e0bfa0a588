// Gaussian elimination of a small matrix in each group. A work-item has a row, and gives its pivot.
#define ROWS 32
kernel void eliminate(global float *pivots, global const float *matrices) {
    local float a[ROWS][ROWS];
    int row = get_local_id(0);
    for (int column = 0; column < ROWS; column++)
        a[row][column] = matrices[(get_group_id(0) * ROWS + column) * ROWS + row];
    for (int step = 0; step < ROWS - 1; step++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (row > step) {
            float factor = a[row][step] / a[step][step];
            for (int column = step + 1; column < ROWS; column++)
                a[row][column] -= factor * a[step][column];
        }
    }
    pivots[get_global_id(0)] = a[row][row];
}
