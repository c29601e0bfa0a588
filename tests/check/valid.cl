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
