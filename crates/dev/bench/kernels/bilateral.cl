// Smooths an image but keeps its edges: a neighbour counts for less if it is far or unlike.
kernel void bilateral(global float *out, global const float *image, int width, int height,
                      int radius, float sigma_space, float sigma_value) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float centre = image[y * width + x], sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float value = image[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            float gap = value - centre;
            float weight = exp(-(dx * dx + dy * dy) / (2.0f * sigma_space * sigma_space) -
                               gap * gap / (2.0f * sigma_value * sigma_value));
            sum += weight * value;
            total += weight;
        }
    out[y * width + x] = sum / total;
}
