// How many steps each number takes to reach 1. Neighbours differ widely.
kernel void collatz(global uint *out) {
    uint i = get_global_id(0), steps = 0;
    for (ulong n = i + 1; n != 1; steps++) {
        if (n & 1)
            n = 3 * n + 1;
        else
            n /= 2;
    }
    out[i] = steps;
}
