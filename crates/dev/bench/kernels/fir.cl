// A finite impulse response filter on a complex signal, with complex taps.
kernel void fir(global float2 *out, global const float2 *signal, constant float2 *taps, int count) {
    int i = get_global_id(0);
    float2 sum = 0.0f;
    for (int k = 0; k < count; k++) {
        float2 s = signal[i + k], t = taps[k];
        sum += (float2)(s.x * t.x - s.y * t.y, s.x * t.y + s.y * t.x);
    }
    out[i] = sum;
}
