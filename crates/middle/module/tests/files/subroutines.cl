// case: each work-item recurses to its own depth
// items: 8
// out: 1 1 2 3 5 8 13 21
int paths(int steps) { return steps < 2 ? 1 : paths(steps - 1) + paths(steps - 2); }
kernel void k(global int *out) { out[get_local_id(0)] = paths(get_local_id(0)); }

// case: functions that call each other, entered at either
// items: 4
// out: 10 1 10 1
int is_odd(int);
int is_even(int n) { return n == 0 || is_odd(n - 1); }
int is_odd(int n) { return n != 0 && is_even(n - 1); }
kernel void k(global int *out) {
    int me = get_local_id(0);
    out[me] = 10 * is_even(me) + is_odd(me);
}

// case: each activation has its own variables, which deeper ones may be pointed to
// items: 3
// out: 1 11 111
void add_up(int depth, int *total) {
    int own[2] = {0, 1};
    if (depth > 0)
        add_up(depth - 1, own);
    *total += 10 * own[0] + own[1];
}
kernel void k(global int *out) {
    int total = 0;
    add_up(get_local_id(0), &total);
    out[get_local_id(0)] = total;
}

// case: a struct passed by value is each activation's own
// items: 2
// out: 3 6
typedef struct {
    int values[5];
} Row;
Row counted(Row row, int depth) {
    row.values[depth] = depth;
    if (depth < 3)
        row.values[4] = counted(row, depth + 1).values[4] + row.values[3];
    row.values[4] += row.values[depth];
    return row;
}
kernel void k(global int *out) {
    out[get_local_id(0)] = counted((Row){{0}}, 3 - 3 * get_local_id(0)).values[4];
}

// case: a loop's values outlive the calls in it
// items: 4
// out: 1 2 4 8
int subsets(int n) {
    int count = 1;
    for (int i = 0; i < n; i++)
        count += subsets(i);
    return count;
}
kernel void k(global int *out) { out[get_local_id(0)] = subsets(get_local_id(0)); }

// case: work-items meet again after recursing
// items: 4
// out: 10 11 12 16
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
kernel void k(global int *out) {
    int me = get_local_id(0);
    int sum = sub_group_reduce_add(factorial(me));
    out[me] = sum + (me ? factorial(me) : 0);
}

// case: a large function that is not to be inlined has one copy
// items: 2
// out: 3072 3329
// has: 256 xor
#define TIMES_4(step) step step step step
#define TIMES_256(step) TIMES_4(TIMES_4(TIMES_4(TIMES_4(step))))
__attribute__((noinline)) int mixed(int x, int zero) {
    TIMES_256(x = (x ^ zero) + 1;)
    return x;
}
kernel void k(global int *out, int zero) {
    int me = get_local_id(0), x = me;
    if (me)
        x = mixed(x, zero);
    TIMES_4(x = mixed(mixed(mixed(x, zero), zero), zero);)
    out[me] = x;
}
