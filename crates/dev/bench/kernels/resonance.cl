// Reconstructs a magnetic resonance image from samples that lie on no grid. A sample is its place
// in frequency space and its magnitude.
kernel void resonance(global float2 *out, global const float *x, global const float *y,
                      global const float *z, global const float4 *samples, int count) {
    int i = get_global_id(0);
    float real = 0.0f, imaginary = 0.0f;
    for (int k = 0; k < count; k++) {
        float4 sample = samples[k];
        float phase = 2.0f * M_PI_F * (sample.x * x[i] + sample.y * y[i] + sample.z * z[i]);
        real += sample.w * cos(phase);
        imaginary += sample.w * sin(phase);
    }
    out[i] = (float2)(real, imaginary);
}
