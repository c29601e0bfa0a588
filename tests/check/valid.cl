// Kernels that come close to each kind of fault.

#define g get_global_id(0)
#define l get_local_id(0)

kernel void separate_bytes(global uchar *x) { x[g] += g; }

kernel void same_value(global int *x) { x[0] = 1; }

kernel void released_flag(global int *x, global atomic_int *flag) {
    if (g < 32)
        x[l] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (g == 0)
        atomic_store_explicit(flag, 1, memory_order_release);
    if (g >= 64 && atomic_load_explicit(flag, memory_order_acquire))
        x[g] = x[l];
}

kernel void last_group_sums(global int *x, global int *count) {
    local bool is_last;
    x[g] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l == 0)
        is_last = atomic_inc(count) % 4 == 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_last)
        count[1 + l] = x[l] + x[l + 32] + x[l + 64];
}

kernel void locked(global int *x, global atomic_int *lock) {
    while (atomic_exchange_explicit(lock, 1, memory_order_acquire))
        ;
    x[0]++;
    atomic_store_explicit(lock, 0, memory_order_release);
}

kernel void within_sub_groups(global int *x, local int *given) {
    given[l] = g;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (l % 3)
        x[g] = sub_group_non_uniform_reduce_add(given[l ^ 1]);
}

kernel void set_by_the_source(global int *x) {
    int mine;
    if (l == 3)
        mine = 1;
    x[g] = work_group_broadcast(mine, 3);
}

typedef struct {
    char flag;
    long value;
} Padded;

kernel void padding(global Padded *x, global Padded *y) {
    local Padded shared[32];
    Padded own;
    own.flag = shared[l].flag = 1;
    own.value = shared[l].value = 2;
    if (g < 32)
        x[g] = own, y[g] = shared[l];
}

kernel void unused_parts(global int *x) {
    int4 parts;
    int bits, maybe;
    parts.y = 1;
    if (l < 8)
        maybe = 2;
    x[g] = parts.y + ((bits << 8 | 5) & 0xff) + (l < 8 ? maybe : 0);
}

kernel void backwards(global int *x, global long *ends) {
    if (g == 0) {
        *(global int *global volatile *)ends = x + 128;
        (*(global int *global volatile *)ends)[-1] = 1;
    }
}

kernel void ignores_what_is_unset(global int *fresh, global int *out) {
    local int row[128];
    for (int i = get_local_id(0); i < 128; i += 32)
        row[i] = fresh[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = row[get_local_id(0)];
}

kernel void sets_before_it_reads(global int *fresh, global int *out) {
    fresh[get_global_id(0)] = 3;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = fresh[get_global_id(0) ^ 1];
}

kernel void adds_floats_by_exchange(volatile global float *sum) {
    union {
        float real;
        int bits;
    } seen, next;
    do {
        seen.real = *sum;
        next.real = seen.real + 1;
    } while (atomic_cmpxchg((volatile global int *)sum, seen.bits, next.bits) != seen.bits);
}

// The last group reads the first one's sum, and has acquired only its neighbour's flag.
kernel void looks_back(global int *sums, global atomic_int *flags, global int *out) {
    size_t group = get_group_id(0);
    if (get_local_id(0) == 0) {
        int turn = atomic_load_explicit(flags + group, memory_order_relaxed, memory_scope_device);
        while (group > 0 && atomic_load_explicit(flags + group - 1, memory_order_acquire,
                                                 memory_scope_device) <= turn) {
        }
        sums[group] = group > 0 ? sums[group - 1] + 1 : turn;
        atomic_store_explicit(flags + group, turn + 1, memory_order_release, memory_scope_device);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = sums[0];
}

kernel void copies_ahead(global int *in, global int *out) {
    local int rows[2][32];
    event_t events[2] = {async_work_group_copy(rows[0], in, 32, 0)};
    int sum = 0;
    for (int turn = 0; turn < 4; turn++) {
        if (turn < 3)
            events[~turn & 1] = async_work_group_strided_copy(rows[~turn & 1], in, 32, turn + 1, 0);
        wait_group_events(1, &events[turn & 1]);
        sum += rows[turn & 1][31 - get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}

kernel void drops_what_it_shuffles_from_outside(global int *out) {
    int sum = 1;
    for (uint distance = get_max_sub_group_size() / 2; distance > 0; distance /= 2)
        sum += sub_group_shuffle_down(sum, distance);
    if (get_sub_group_local_id() == 0)
        out[get_global_id(0)] = sum;
}

kernel void shares_a_vector_by_components(global int4 *shared, global int *out) {
    size_t me = get_global_id(0);
    shared[me / 4][me % 4] = 1;
    out[me] = shared[me / 4][me % 4];
}
