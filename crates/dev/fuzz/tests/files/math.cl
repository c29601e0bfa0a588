// What becomes of the math library.

// Among the inputs are zeros, subnormal numbers, negative ones and NaNs.
// launch: 512 / any
// code unordered: mantissa
// code unordered: exponent
// code unordered: scale
kernel void exponent_unit(global float *out /*6144*/, global uint *in /*2048*/) {
    int i = get_global_id(0);
    float x = as_float(in[i]), results[] = {log(x), exp(x), pow(x, 0.3f)};
    for (int k = 0; k < 3; k++)
        out[k * 512 + i] = isnan(results[k]) ? NAN : results[k];
}

// launch: 512 / any
// code unordered: mantissa
// code unordered: exponent
// code unordered: scale
kernel void exponent_unit_of_doubles(global double *out /*8192*/, global ulong *in /*4096*/) {
    int i = get_global_id(0);
    double logarithm = log2(as_double(in[i])), power = exp2(-1100 + i * 4.25);
    out[i] = isnan(logarithm) ? NAN : logarithm, out[512 + i] = power;
}

// One tile retreats, and must not add twice.
// launch: 512 / any
kernel void one_large_angle(global float *sums /*2048*/, global float *in /*2048*/) {
    int i = get_global_id(0);
    sums[i] += sin(i == 200 ? 1e20f : in[i]);
}

// launch: 512 / any
kernel void large_angle_after_an_effect(global float *sums /*2048*/, global float *out /*2048*/) {
    int i = get_global_id(0);
    out[i] = cos(i == 200 ? 1e20f : ++sums[i]);
}

// launch: 512 / any
kernel void large_angle_in_a_later_turn(global float *sums /*2048*/, int turns /*40*/) {
    int i = get_global_id(0);
    for (int k = 0; k < turns; k++)
        ((volatile global float *)sums)[i] += sin(i == 200 && k == 30 ? 1e20f : k * 0.5f + i);
}

// launch: 256 / 128
kernel void large_angle_before_a_reduction(global int *out /*1024*/, global float *in /*1024*/) {
    int i = get_global_id(0);
    out[i] = work_group_reduce_add((int)(100 * sin(i == 100 ? 1e20f : in[i])));
}
