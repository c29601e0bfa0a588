// Kernels whose results are the same on every target. main.c runs them.

kernel void groups(global uint *out, local uint *front, local uint *back) {
    local uint shared;
    size_t me = get_local_id(0), size = get_local_size(0);
    front[me] = get_global_id(0) * 3;
    back[me] = work_group_scan_inclusive_add(front[me]);
    if (me == 0)
        shared = get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_linear_id()] =
        front[size - 1 - me] + back[size - 1] + shared + sub_group_reduce_max((uint)me);
}

typedef struct {
    char tag;
    double scale;
    short pair[2];
} Settings;

kernel void arguments(char new, Settings settings, float3 v, global double *out, ulong last) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * 5 + y] = new + settings.tag *settings.scale + settings.pair[1] * x + v.z *y + last;
}

kernel void math(global float *x) {
    float v = x[get_global_id(0)];
    x[get_global_id(0)] = log(exp(v)) + pown(sin(v), 2) + pown(cos(v), 2) + fmod(v, 1000.f);
}

// The table takes two pages, and the sums too many registers for the stack's first page.
kernel void private_memory(global uint *out, uint turns) {
    uint table[2048], sums[200], me = get_global_id(0), all = 0;
    for (uint i = 0; i < 2048; i++)
        table[i * 7 % 2048] = i * me;
    for (uint i = 0; i < 200; i++)
        sums[i] = i;
    for (uint turn = 0; turn < turns; turn++)
        for (uint i = 0; i < 200; i++)
            sums[i] = sums[i] * 3 + (turn ^ me);
    for (uint i = 0; i < 200; i++)
        all ^= sums[i];
    out[me] = all + table[(me * 100 + turns) % 2048];
}

ulong bits(double x) { return isnan(x) ? 1 : as_ulong(x); }

// What old processors have no instruction for.
kernel void exact(global ulong *out, global const double *in) {
    size_t i = get_global_id(0);
    double x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];
    float f = x, g = y;
    ushort rounded[2];
    vstore_half(x, 0, (half *)rounded);
    vstore_half(f, 1, (half *)rounded);
    ulong results[] = {bits(fma(x, y, z)),
                       bits(fma(x, y, -x * y)),
                       bits(fma(f, g, (float)z)),
                       bits(fma(f, g, -f * g)),
                       bits(floor(x)),
                       bits(ceil(f)),
                       bits(round(x)),
                       bits(round(f)),
                       bits(rint(x)),
                       bits(trunc(f)),
                       bits(vload_half(0, (half *)rounded)),
                       bits(vload_half(1, (half *)rounded))};
    out[i] = 0;
    for (int j = 0; j < 12; j++)
        out[i] = out[i] * 1000003 + results[j];
}

global int launches = 40;
global int *global counter = &launches;

kernel __attribute__((reqd_work_group_size(2, 1, 1))) void speak(void) {
    if (get_global_id(0) == 1)
        printf("%d%% %-4s|%5.2f %#v2hhx %ld\n", ++*counter, "ok", 2.5f, (uchar2)(255, 9), -3l);
}

kernel void votes(global const uint *ballots, global uint *counts, uint each) {
    for (uint i = 0; i < each; i++)
        atomic_inc(counts + ballots[get_global_id(0) * each + i]);
}
