// Counts the ways to finish a board of queens by backtracking. A start holds the squares of the
// next row that are attacked along columns and along the two diagonals.
kernel void queens(global uint *out, global const uint4 *starts, int size) {
    uint4 start = starts[get_global_id(0)];
    uint board = (1u << size) - 1, found = 0;
    uint columns[16], left[16], right[16], open[16];
    columns[0] = start.x, left[0] = start.y, right[0] = start.z;
    open[0] = board & ~(start.x | start.y | start.z);
    for (int row = 0; row >= 0;) {
        if (!open[row]) {
            row--;
            continue;
        }
        uint queen = open[row] & -open[row];
        open[row] ^= queen;
        uint c = columns[row] | queen, l = (left[row] | queen) << 1, r = (right[row] | queen) >> 1;
        found += c == board;
        row++;
        columns[row] = c, left[row] = l, right[row] = r;
        open[row] = board & ~(c | l | r);
    }
    out[get_global_id(0)] = found;
}
