// Solves one tridiagonal system in each group, by parallel cyclic reduction.
#define N 256

kernel void tridiagonal(global float *x, global const float *lower, global const float *diagonal,
                        global const float *upper, global const float *right) {
    local float a[N], b[N], c[N], d[N];
    int i = get_local_id(0), row = get_global_id(0);
    a[i] = i > 0 ? lower[row] : 0.0f;
    b[i] = diagonal[row];
    c[i] = i < N - 1 ? upper[row] : 0.0f;
    d[i] = right[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 1; stride < N; stride *= 2) {
        float na = 0.0f, nb = b[i], nc = 0.0f, nd = d[i];
        if (i >= stride) {
            float k = a[i] / b[i - stride];
            na = -k * a[i - stride];
            nb -= k * c[i - stride];
            nd -= k * d[i - stride];
        }
        if (i + stride < N) {
            float k = c[i] / b[i + stride];
            nc = -k * c[i + stride];
            nb -= k * a[i + stride];
            nd -= k * d[i + stride];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = na;
        b[i] = nb;
        c[i] = nc;
        d[i] = nd;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    x[row] = d[i] / b[i];
}
