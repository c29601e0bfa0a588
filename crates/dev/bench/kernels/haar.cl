// The whole Haar wavelet transform of each block of 512 samples, with one group for a block.
kernel void haar(global float *out, global const float *samples) {
    local float means[512];
    int i = get_local_id(0), block = get_group_id(0) * 512;
    means[i] = samples[block + i];
    means[i + 256] = samples[block + i + 256];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int pairs = 256; pairs > 0; pairs /= 2) {
        float a, b;
        if (i < pairs) {
            a = means[2 * i];
            b = means[2 * i + 1];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < pairs) {
            means[i] = (a + b) * M_SQRT1_2_F;
            out[block + pairs + i] = (a - b) * M_SQRT1_2_F;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i == 0)
        out[block] = means[0];
}
