// Turns a video frame into RGBA, by BT.601. Each square of four pixels shares a pair of chroma
// bytes.
kernel void nv12(global uchar4 *out, global const uchar *luma, global const uchar *chroma,
                 int width) {
    int x = get_global_id(0), y = get_global_id(1), pair = y / 2 * width + (x & ~1);
    int l = 298 * (luma[y * width + x] - 16) + 128;
    int u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
    int3 colour = (int3)(l + 409 * v, l - 100 * u - 208 * v, l + 516 * u) >> 8;
    out[y * width + x] = (uchar4)(convert_uchar3_sat(colour), 255);
}
