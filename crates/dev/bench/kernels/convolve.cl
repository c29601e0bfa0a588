// A layer of a convolutional network: 3x3 filters over all channels, zero padding, then ReLU.
kernel void convolve(global float *out, global const float *image, global const float *weights,
                     int width, int height, int channels) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    float sum = 0.0f;
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++) {
                int ix = x + kx - 1, iy = y + ky - 1;
                if (ix >= 0 && ix < width && iy >= 0 && iy < height)
                    sum += image[(c * height + iy) * width + ix] *
                           weights[((filter * channels + c) * 3 + ky) * 3 + kx];
            }
    out[(filter * height + y) * width + x] = fmax(sum, 0.0f);
}
