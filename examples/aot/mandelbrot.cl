// Counts the steps that each point takes to leave the Mandelbrot set.
kernel void mandelbrot(global uchar *steps, float zoom) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), n = 0;
    float2 c = (float2)(x - width * 0.7f, y - get_global_size(1) * 0.5f) / (zoom * width), z = 0;
    for (; n < 255 && dot(z, z) <= 4; n++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps[y * width + x] = n;
}
