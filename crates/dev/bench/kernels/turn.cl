// Rotates an image about its centre, with bilinear samples. The border is repeated.
kernel void turn(global float *out, global const float *image, int width, int height, float cosine,
                 float sine) {
    int x = get_global_id(0), y = get_global_id(1);
    float dx = x - 0.5f * width, dy = y - 0.5f * height;
    float u = clamp(cosine * dx - sine * dy + 0.5f * width, 0.0f, width - 1.0f);
    float v = clamp(sine * dx + cosine * dy + 0.5f * height, 0.0f, height - 1.0f);
    int column = min((int)u, width - 2), row = min((int)v, height - 2);
    global const float *corner = image + row * width + column;
    float top = mix(corner[0], corner[1], u - column);
    float bottom = mix(corner[width], corner[width + 1], u - column);
    out[y * width + x] = mix(top, bottom, v - row);
}
