// Lambert's W, which solves w * exp(w) = x, by Halley's method.
kernel void lambert(global float *out, global const float *values) {
    float x = values[get_global_id(0)], rough = log1p(x);
    float w = rough * (1.0f - log1p(rough) / (2.0f + rough));
    for (int step = 0; step < 3; step++) {
        float e = exp(w), error = w * e - x;
        w -= error / (e * (w + 1.0f) - (w + 2.0f) * error / (2.0f * w + 2.0f));
    }
    out[get_global_id(0)] = w;
}
