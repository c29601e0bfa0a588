// Branches and loops.

// launch: 32 / 32
// plan check: Whole
// plan not: masked
// plan check: region 0
kernel void uniform_branch_stays(global int *even /*128*/, global int *odd /*132*/, int n /*3*/) {
    int i = get_global_id(0);
    if (n & 1)
        odd[i] += 1 / n;
    else
        even[i] = n;
}

// launch: 45 / 15
// plan not: $(=gather|by lane)
kernel void lanes_leave_at_different_times(global uint *out /*180*/) {
    uint i = get_global_id(0), x = i + 1, steps = 0;
    for (; x != 1; steps++) {
        if (steps == 20)
            return;
        x = x & 1 ? 3 * x + 1 : x / 2;
    }
    out[i] = steps;
}

// launch: 21 / any
kernel void loop_with_two_entries(global uint *out /*84*/) {
    uint i = get_global_id(0), x = i;
    if (i & 1)
        goto second;
first:
    x = 3 * x + 1;
second:
    x += 5;
    if (x < 200)
        goto first;
    out[i] = x;
}

// launch: 32 / 32
kernel void idle_lanes_do_not_trap(global int *out /*128*/, global int *in /*4*/,
                                   int far /*99999*/) {
    int i = get_global_id(0);
    if (i > far)
        out[i] = in[far];
    if (i % 3 != 0)
        out[i] = far / (i % 3);
}

// launch: 40 / 20
kernel void reciprocal_roots_of_zero_and_infinity(global float *out /*160*/) {
    size_t i = get_global_id(0);
    out[i] = rsqrt(i % 2 ? 0.f : INFINITY * i + get_group_id(0)) == (i % 2 ? INFINITY : 0);
    out[i] += 2 * isinf(rsqrt((float)get_group_id(0)));
}
