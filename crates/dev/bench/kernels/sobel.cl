// The strength of the edge at each pixel. The border repeats its nearest pixel.
kernel void sobel(global uchar *out, global const uchar *image, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    int across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int pixel = image[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            across += dx * (2 - dy * dy) * pixel;
            down += dy * (2 - dx * dx) * pixel;
        }
    }
    out[y * width + x] = (abs(across) + abs(down)) / 8;
}
