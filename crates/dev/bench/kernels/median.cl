// A 3x3 median filter, which repeats the pixels at the border.
float middle(float a, float b, float c) { return fmax(fmin(a, b), fmin(fmax(a, b), c)); }

kernel void median(global float *out, global const float *image, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    float low[3], mid[3], high[3];
    for (int k = 0; k < 3; k++) {
        global const float *row = image + clamp(y + k - 1, 0, height - 1) * width;
        float a = row[max(x - 1, 0)], b = row[x], c = row[min(x + 1, width - 1)];
        low[k] = fmin(fmin(a, b), c);
        mid[k] = middle(a, b, c);
        high[k] = fmax(fmax(a, b), c);
    }
    out[y * width + x] = middle(fmax(fmax(low[0], low[1]), low[2]), middle(mid[0], mid[1], mid[2]),
                                fmin(fmin(high[0], high[1]), high[2]));
}
