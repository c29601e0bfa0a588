// Which accesses become whole vectors.

// launch: 64 / 32
// has: f32x16 = load.global
// lacks: gather, scatter, masked
kernel void contiguous(global float *out /*256*/, global float *in /*256*/) {
    int i = get_global_id(0);
    out[i] = 2 * in[i];
}

// launch: 37 / any + 3
// has: masked_load, masked_store
// lacks: gather, scatter
kernel void tail_is_masked(global int *out /*160*/, global int *in /*160*/) {
    size_t i = get_global_id(0);
    out[i] = in[i] + 1;
}

// launch: 64 / 32
// has: masked_store
// lacks: gather, scatter
kernel void guarded(global int *out /*200*/, global int *in /*200*/, int n /*50*/) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = in[i];
}

// launch: 64 / 32
// has: shuffle
// lacks: gather, scatter
kernel void reversed(global int *out /*256*/, global int *in /*256*/, int n /*64*/) {
    int i = get_global_id(0);
    out[i] = in[n - 1 - i];
}

// launch: 32 / 32
// lacks: gather, scatter
kernel void vectors_of_four(global float4 *out /*512*/, global float4 *in /*512*/) {
    int i = get_global_id(0);
    out[i] = in[i].wzyx + in[i];
}

// launch: 32 / 16
// lacks: gather, scatter
kernel void one_field(global int *out /*128*/, global Record *in /*512*/) {
    int i = get_global_id(0);
    out[i] = in[i].key;
}

// launch: 32,2 / 16,2
// has: i32 = load.global
// lacks: gather, scatter
kernel void shared_row(global uint *out /*256*/, global uint *a /*40*/, global uint *b /*640*/,
                       int n /*5*/) {
    int x = get_global_id(0), y = get_global_id(1);
    uint sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * 32 + x];
    out[y * 32 + x] = sum;
}

// launch: 48 / 16
// has: i32x16 = load.global
kernel void clamped(global int *out /*192*/, global int *in /*192*/, int n /*48*/) {
    int i = get_global_id(0);
    out[i] = in[max(i - 1, 0)] ^ in[min(i + 1, n - 1)];
}

// launch: 32 / 32
kernel void index_wraps(global int *out /*128*/, global int *in /*1024*/, uint start /*250*/) {
    uint i = get_global_id(0);
    out[i] = in[(uchar)(i + start)];
}

// launch: 32 / 32
// has: gather
kernel void lookup(global int *out /*128*/, global uchar *keys /*32*/, global int *table /*1024*/) {
    int i = get_global_id(0);
    out[i] = table[keys[i]];
}

// launch: 32 / 32
// lacks: gather, scatter
kernel void private_array(global uint *out /*128*/, int n /*9*/) {
    uint sums[40];
    sums[0] = get_global_id(0);
    for (int k = 1; k < n; k++)
        sums[k] = sums[k / 2] + k;
    out[get_global_id(0)] = sums[n - 1];
}

// launch: 48 / 16
kernel void periodic(global int *out /*192*/, global int *in /*192*/, int n /*48*/) {
    int i = get_global_id(0);
    out[i] = in[i == n - 1 ? 0 : i + 1] ^ in[i < 20 ? i : n - 1];
}

// launch: 16,4 / 16,4
kernel void idle_rows_of_a_tile_load_nothing(global uint *out /*192*/, global uint *a /*60*/,
                                             global uint *b /*320*/, int rows /*3*/, int n /*5*/) {
    int x = get_local_id(0), y = get_local_id(1);
    if (y >= rows)
        return;
    uint sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * 16 + x];
    out[y * 16 + x] = sum;
}
