// Which accesses become whole vectors.

// launch: 64 / 32
// plan check: : load contiguous
// plan nextln: : store contiguous
// code check: f32x16 = load.global
kernel void contiguous(global float *out /*256*/, global float *in /*256*/) {
    int i = get_global_id(0);
    out[i] = 2 * in[i];
}

// launch: 37 / any + 3
// plan check: masked load contiguous
// plan nextln: masked store contiguous
kernel void tail_is_masked(global int *out /*160*/, global int *in /*160*/) {
    size_t i = get_global_id(0);
    out[i] = in[i] + 1;
}

// launch: 64 / 32
// plan check: masked load contiguous
// plan nextln: masked store contiguous
kernel void guarded(global int *out /*200*/, global int *in /*200*/, int n /*50*/) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = in[i];
}

// launch: 64 / 32
// plan check: load reversed
kernel void reversed(global int *out /*256*/, global int *in /*256*/, int n /*64*/) {
    int i = get_global_id(0);
    out[i] = in[n - 1 - i];
}

// launch: 32 / 32
// plan check: load interleaved by 4
// plan nextln: store interleaved by 4
kernel void vectors_of_four(global float4 *out /*512*/, global float4 *in /*512*/) {
    int i = get_global_id(0);
    out[i] = in[i].wzyx + in[i];
}

// launch: 32 / 16
// plan check: load interleaved by 4
kernel void one_field(global int *out /*128*/, global Record *in /*512*/) {
    int i = get_global_id(0);
    out[i] = in[i].key;
}

// launch: 32,2 / 16,2
// plan unordered: load uniform
// plan unordered: load contiguous
kernel void shared_row(global uint *out /*256*/, global uint *a /*40*/, global uint *b /*640*/,
                       int n /*5*/) {
    int x = get_global_id(0), y = get_global_id(1);
    uint sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * 32 + x];
    out[y * 32 + x] = sum;
}

// launch: 48 / 16
// plan check: load contiguous, or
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
// plan check: load gather
kernel void lookup(global int *out /*128*/, global uchar *keys /*32*/, global int *table /*2048*/) {
    int i = get_global_id(0);
    out[i] = table[2 * keys[i]];
}

// launch: 32 / 32
// plan not: $(=gather|by lane)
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

// launch: 64 / 32
// plan not: $(=gather|by lane)
kernel void row_and_column_make_the_id(global int *out /*256*/, global int *in /*400*/) {
    int i = get_global_id(0), row = i / 18, column = i % 18;
    out[row * 18 + column] = in[(row + 1) * 18 + column + 1];
}

// launch: 32 / 32
// code check: i32x8 = load.global
kernel void own_rows_are_transposed(global float *out /*128*/, global float *in /*4736*/,
                                    int n /*37*/) {
    int row = get_global_id(0);
    float largest = 0;
    for (int k = 0; k < n; k++)
        largest = in[row * n + k] > largest ? in[row * n + k] : largest;
    out[row] = largest;
}

// launch: 32 / 32
kernel void own_rows_of_any_length(global uchar *out /*1280*/, global uchar *in /*1280*/) {
    int row = get_global_id(0);
    for (int k = row + 7; k >= 0; k--)
        out[row * 40 + k] = in[row * 40 + k] + k;
}

// launch: 64 / 64
// plan check: load window
kernel void butterflies(global float2 *out /*1024*/, global float2 *in /*1024*/, int n /*64*/) {
    local float2 x[128];
    int t = get_local_id(0);
    x[t] = in[t], x[t + 64] = in[t + 64];
    for (int span = 1; span <= n; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int i = 2 * t - (t & (span - 1));
        float2 a = x[i], b = x[i + span];
        if (as_int(a.x) < as_int(b.y))
            x[i] = b.yx, x[i + span] = a;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[t ^ (n / 16)] = x[t], out[64 + (t ^ 7)] = x[64 + t / 2];
}

// launch: 32 / 32
// code check: prefetch
kernel void strides_over_the_launch(global int *out /*128*/, global int *in /*1000*/) {
    int sum = 0;
    for (int i = get_global_id(0); i < 250; i += get_global_size(0))
        sum ^= in[i];
    out[get_global_id(0)] = sum;
}

// launch: 200 / any
kernel void wide_division(global ulong *out /*6400*/, global ulong *in /*3200*/) {
    int i = get_global_id(0);
    ulong y = in[2 * i] >> i % 64, near = in[2 * i + 1] / max(y, 1ul) * y - i % 2;
    vstore4((ulong4)(near / max(y, 1ul), near % 1000000007, (long)near / ((long)y | 2) + 1,
                     (uint)near / max((uint)y >> i % 32, 1u)),
            i, out);
}

// launch: 96 / 32
kernel void combined_in_copies(global int *sums /*68*/, global int *least /*20*/,
                               global uint *bits /*4*/, global int *in /*384*/) {
    int x = in[get_global_id(0)];
    atomic_sub(&sums[(uint)x % 17], x);
    atomic_min(&least[(uint)x % 5], x);
    if (x > 0)
        atomic_and(bits, x | 0x7ffffff0);
}

// launch: 64 / any
// plan check: bytes ahead
// code check: prefetch
kernel void many_streams(global int *out /*256*/, global int *in /*24000*/) {
    int i = get_global_id(0);
    out[i] = in[i] + in[i + 1000] + in[i + 2000] + in[i + 3000] + in[i + 4000] + in[i + 5000];
}

// launch: 64 / any
// code not: prefetch
kernel void few_streams(global int *out /*256*/, global int *in /*8000*/) {
    int i = get_global_id(0);
    out[i] = in[i] + in[i + 1000];
}

// launch: 64 / any
// plan check: bytes ahead
// code check: prefetch
kernel void long_turns_down_a_column(global float *out /*256*/, global float *in /*81920*/,
                                     int rows /*40*/) {
    int i = get_global_id(0);
    float sum = 0;
    for (int row = 0; row < rows; row++)
        sum += erfc(in[row * 512 + i]) + cosh(in[row * 512 + i]);
    out[i] = sum;
}
