// Turns interleaved red, green and blue into three planes of luma and chroma.
kernel void planes(global uchar *out, global const uchar *rgb, int count) {
    int i = get_global_id(0);
    if (i >= count)
        return;
    int red = rgb[3 * i], green = rgb[3 * i + 1], blue = rgb[3 * i + 2];
    out[i] = (red + 2 * green + blue) / 4;
    out[count + i] = (red - blue + 255) / 2;
    out[2 * count + i] = (2 * green - red - blue + 510) / 4;
}
