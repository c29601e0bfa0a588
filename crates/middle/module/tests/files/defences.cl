// case: only one work-item sets what is broadcast
// items: 4
// out: 20 21 22 23
kernel void k(global int *out, int zero) {
    int me = get_local_id(0), secret;
    if (me == zero + 2)
        secret = 10 * me;
    out[me] = work_group_broadcast(secret, zero + 2) + me;
}

// case: the unset value passes through a function first
// items: 4
// out: 7 7 7 7
int share(int value) { return sub_group_broadcast(value, 1); }
kernel void k(global int *out) {
    int me = get_local_id(0), secret;
    if (me == 1)
        secret = me + 6;
    out[me] = share(secret);
}

// case: a barrier orders the accesses of a kernel's restrict pointer
// items: 2
// out: 12 10
kernel void k(global int *restrict out) {
    int me = get_local_id(0);
    out[me] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (me == 0)
        out[me + 1] += 4;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[me] = me ? 2 * out[me] : 12;
}

// case: and those of an inlined function's
// items: 2
// out: 6 5 6 5
int swap(global int *restrict slots, int me) {
    slots[me] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    slots[1 - me] = 5 + me;
    barrier(CLK_GLOBAL_MEM_FENCE);
    return slots[me];
}
kernel void k(global int *out) { out[2 + get_local_id(0)] = swap(out, get_local_id(0)); }

// case: restrict still saves a load where no barrier lies between
// items: 1
// out: 0 0 0
// has: 1 load.global
kernel void k(global int *restrict out, global const int *restrict in) {
    out[0] = in[2];
    out[1] = in[2];
}

// case: a barrier between two branches on the same condition is not split
// items: 4
// out: 0 10 0 12
// has: 1 barrier
kernel void k(global int *out) {
    local int sent[4];
    int me = get_local_id(0);
    if (me % 2 == 0)
        sent[me + 1] = 10 + me;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % 2 != 0)
        out[me] = sent[me];
}

// case: like collectives in the two arms of a branch are not merged
// items: 4
// out: 2 4 2 4
// has: 2 reduce.add
kernel void k(global int *out) {
    int me = get_local_id(0);
    if (me % 2)
        out[me] = sub_group_non_uniform_reduce_add(me);
    else
        out[me] = sub_group_non_uniform_reduce_add(me);
}

// case: a path that divides by zero is kept
// items: 2
// out: 1 1 0 8
int divide(int x, int y) { return x / y; }
kernel void k(global int *out) {
    int me = get_local_id(0);
    out[me] = 1;
    out[2 + me] = me ? 8 : divide(me, 0) & me;
}

// case: the one quotient that overflows wraps around
// items: 1
// out: -2147483648 0
kernel void k(global int *out, int zero, int one) {
    out[0] = (INT_MIN + zero) / -one;
    out[1] = (INT_MIN + zero) % -one;
}

// case: a conversion out of range spoils nothing else
// items: 2
// out: 3 3
int truncate(float x) { return x; }
kernel void k(global int *out, int zero) { out[get_local_id(0)] = (truncate(1e30f) & zero) + 3; }

// case: a loop around a lock is not unrolled
// items: 2
// out: 0 24
// has: 2 atomic.exchange
kernel void k(global int *out) {
    for (int turn = 0; turn < 12; turn++) {
        while (atomic_xchg(out, 1)) {
        }
        out[1]++;
        atomic_xchg(out, 0);
    }
}
