// Expands 8-bit weights, of which each 64 share a scale.
kernel void dequantize(global float *out, global const char *weights, global const float *scales) {
    int i = get_global_id(0);
    out[i] = weights[i] * scales[i / 64];
}
