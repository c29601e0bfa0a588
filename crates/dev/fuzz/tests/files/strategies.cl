// Kernels for which the vectorizer has several ways, and sums that are written as loops of
// exchanges.

// Some work-items return before the loop, some within it, and some skip it.
// launch: 150,3 / any + 5,1
kernel void refilled_lanes(global int *out /*1800*/, global uint *in /*1800*/) {
    int i = (get_global_id(1) - 1) * 150 + get_global_id(0) - 5;
    uint left = in[i] % 40, kept[4] = {1, 2, 3, 4};
    if (left == 7)
        return;
    for (; left > 3; left--) {
        kept[left % 4] += left * i;
        if (kept[0] % 29 == 0)
            return;
    }
    out[i] = kept[in[i] % 4] + i;
}

// launch: 200 / 100
kernel void refilled_groups(global int *out /*800*/, global uint *in /*800*/) {
    uint n = in[get_global_id(0)] % 1000 + 1, steps = get_local_id(0);
    for (; n != 1; steps += get_group_id(0) + 1)
        n = n & 1 ? 3 * n + 1 : n / 2;
    out[get_global_id(0)] = steps;
}

// launch: 64 / 32
// plan not: gather
// plan check: store contiguous
kernel void rows_in_local_memory(global int *out /*256*/, global int *in /*256*/, int turns /*9*/) {
    local int rows[32][9];
    int row = get_local_id(0);
    for (int k = 0; k < turns; k++)
        rows[row][k] = in[get_global_id(0)] ^ k;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int k = 0; k < turns; k++)
        sum ^= rows[31 - row][k] & rows[k][turns - 1 - k];
    out[get_global_id(0)] = sum;
}

// The side that is not taken lies outside the buffer at both ends.
// launch: 64 / 32
// plan not: gather
kernel void either_neighbour(global int *out /*256*/, global int *in /*256*/,
                             global int *signs /*256*/) {
    int i = get_global_id(0);
    bool is_back = (i == 63) | ((i > 0) & (signs[i] < 0));
    out[i] = in[is_back ? i - 1 : i + 1];
}

// launch: 9 / any
// code check: i32x8 = funnel_left
kernel void written_on_vectors(global uint8 *out /*288*/, global uint8 *in /*288*/) {
    uint8 x = in[get_global_id(0)];
    for (int round = 0; round < 50; round++)
        x = min(rotate(x, x >> 3) + x, ~x) ^ popcount(x);
    out[get_global_id(0)] = x;
}

// launch: 64 / 32
// plan check: plain atomic
// code not: compare_exchange
kernel void exchanges_that_add(global float *sums /*16 zeros*/, global uint *in /*256*/) {
    uint i = get_global_id(0);
    volatile global uint *sum = (volatile global uint *)&sums[in[i] % 4];
    twin(uint seen; do seen = *sum;
         while (atomic_cmpxchg(sum, seen, as_uint(as_float(seen) + i)) != seen),
         atomic_fetch_add((global atomic_float *)sum, (float)i));
}

// One attempt, which fails in every second work-item.
// launch: 64 / 32
// plan check: atomic ByLane
kernel void an_exchange_without_a_retry(global float *sums /*256 zeros*/) {
    uint i = get_global_id(0), guess = as_uint((float)(i % 2));
    twin(atomic_cmpxchg((global uint *)&sums[i], guess, as_uint(as_float(guess) + 3)),
         sums[i] = i % 2 ? 0 : 3);
}

// launch: 64 / 32
kernel void exchanges_whose_old_value_counts(global float *sums /*256 zeros*/,
                                             global float *out /*256*/) {
    uint i = get_global_id(0), seen;
    volatile global uint *sum = (volatile global uint *)&sums[i];
    sums[i] = i;
    twin(do seen = *sum; while (atomic_cmpxchg(sum, seen, as_uint(as_float(seen) + 3)) != seen),
                         seen = as_uint(sums[i]);
         sums[i] += 3);
    out[i] = as_float(seen);
}

// The first attempt fails, and the second adds another number.
// launch: 64 / 32
kernel void exchanges_that_are_counted(global float *sums /*256 zeros*/) {
    uint i = get_global_id(0), seen, found = as_uint(5.0f);
    float term = 0;
    twin(
        do {
            seen = found;
            term += 1;
            found = atomic_cmpxchg((global uint *)&sums[i], seen, as_uint(as_float(seen) + term));
        } while (found != seen),
        sums[i] = 2);
}

// The loop is entered only if memory is not zero.
// launch: 64 / 32
kernel void exchanges_behind_a_test(global float *sums /*256 zeros*/) {
    uint i = get_global_id(0), seen = 0;
    sums[i] = i % 2;
    uint found = as_uint(sums[i]);
    twin(
        while (found != seen) {
            seen = found;
            found = atomic_cmpxchg((global uint *)&sums[i], seen, as_uint(as_float(seen) + 3));
        },
        sums[i] *= 4);
}

// The first row never comes to the loop, and the rows are wider than a panel.
// launch: 150,13,2 / any
kernel void panels_by_column(global int *out /*15600*/, global int *in /*24000*/) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), sum = y;
    if (y > 0)
#pragma nounroll
        for (int k = 0; k < 20; k++)
            sum = (sum ^ in[(z * 20 + k) * 150 + x]) >> (y & 1);
    out[(z * 13 + y) * 150 + x] = sum;
}

// launch: 40,16 / any
// plan check: load contiguous
// plan nextln: load uniform
kernel void panels_of_rows(global long *out /*5120*/, global long *in /*7680*/) {
    int x = get_global_id(0), y = get_global_id(1);
    long sum = 0;
#pragma nounroll
    for (int k = 0; k < 24; k++)
        sum ^= in[x * 24 + k] & in[y * 24 + k];
    out[y * 40 + x] = sum;
}

// Each work-item reads its own counter again, through another pointer that lies before it.
// launch: 100 / any
kernel void counters_seen_another_way(global uchar *bytes /*408*/, global uint *counts /*bytes+8*/,
                                      global uint *out /*400*/) {
    uint i = get_global_id(0), seen = 0;
    for (uint turn = 0; turn < 1 + i % 3; turn++) {
        atomic_add(counts + i, 0x1020304);
        seen += vload4(0, bytes + 8 + 4 * i).s2;
    }
    out[i] = seen;
}
