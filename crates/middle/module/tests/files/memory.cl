// case: a struct that is only read stays in the argument block
// items: 3
// out: 3 6 9
// has: 0 = private
typedef struct {
    int unused, table[3], last;
} Settings;
int pick(Settings settings, int i) { return settings.table[i] * (settings.last - 1); }
kernel void k(global int *out, Settings settings) {
    out[get_local_id(0)] = pick(settings, get_local_id(0));
}

// case: each work-item writes a copy of its own
// items: 3
// out: 13 13 13
typedef struct {
    int table[3];
} Settings;
kernel void k(global int *out, Settings settings) {
    settings.table[get_local_id(0)] += 10;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = settings.table[0] + settings.table[1] + settings.table[2];
}

// case: generic pointers get their spaces back
// items: 2
// out: 4 3
// has: 0 .generic
void put(int *to, int value) { *to = value; }
int get(const int *from) { return *from; }
kernel void k(global int *out) {
    local int shared[2];
    int me = get_local_id(0);
    put(shared + me, me + 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    put(out + me, get(shared + 1 - me));
}

// case: a pointer that may be in either space is asked at run time
// items: 2
// out: 1 2
kernel void k(global int *out) {
    local int shared;
    int *either = get_local_id(0) ? (int *)&shared : (int *)out;
    out[get_local_id(0)] = (to_global(either) != NULL) + 2 * (to_local(either) != NULL);
}

// case: an array that only counters index lives in registers
// items: 2
// out: 140 204
// has: 0 = private
// has: 0 branch
kernel void k(global int *out) {
    int me = get_local_id(0), squares[8], sum = 0;
    for (int i = 0; i < 8; i++)
        squares[i] = (me + i) * (me + i);
    for (int i = 7; i >= 0; i--)
        sum += squares[i];
    out[me] = sum;
}

// case: variables of the program point to each other
// items: 1
// out: 6 31
global int counts[2] = {4, 5};
global int *global second = &counts[1];
constant int primes[] = {29, 31};
kernel void k(global int *out, int zero) {
    ++*second;
    out[0] = counts[1];
    out[1] = primes[zero + 1];
}

// case: a long copy becomes a loop
// items: 1
// out: 99
typedef struct {
    int values[100];
} Long;
kernel void k(global int *out, int zero, Long from) {
    local Long to;
    to = from;
    out[0] = to.values[zero + 98];
}

// case: a function that writes its copy of a struct leaves the caller's alone
// items: 2
// out: 20 21
typedef struct {
    int table[2];
} Pair;
int raised(Pair pair, int i) {
    pair.table[i] += 19;
    return pair.table[0] + pair.table[1];
}
kernel void k(global int *out, Pair pair) {
    int me = get_local_id(0), sum = raised(pair, me);
    out[me] = sum + pair.table[me];
}

// case: captures that are put together again are read from the argument block
// items: 2
// out: 31 42
// has: 0 = private
typedef struct {
    int values[2];
} Pair;
typedef struct {
    global int *out;
    int bias;
    Pair ones, tens;
} Lambda;
kernel void k(global int *out, int bias, Pair ones, Pair tens) {
    Lambda lambda;
    lambda.out = out, lambda.bias = bias, lambda.ones = ones, lambda.tens = tens;
    int me = get_local_id(0);
    lambda.out[me] = lambda.bias + lambda.ones.values[me] + 10 * lambda.tens.values[me];
}

// case: but not if they change places
// items: 4
// out: 2 3 0 1
kernel void k(global int *out, int a, int b, int c, int d) {
    int table[] = {c, d, a, b};
    out[get_local_id(0)] = table[get_local_id(0)];
}

// case: nor if another argument may take the place of one
// items: 2
// out: 0 1
kernel void k(global int *out, int a, int b) {
    int me = get_local_id(0), table[] = {a, b};
    if (me)
        table[0] = b;
    out[me] = table[me * a];
}
