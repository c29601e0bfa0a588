// Written as for a CPU: each of a few work-items scales and offsets a long slice of its own.
kernel void slices(global float *out, global const float *in, int length) {
    int first = get_global_id(0) * length;
    for (int i = first; i < first + length; i++)
        out[i] = in[i] * 0.5f + 1.0f;
}
