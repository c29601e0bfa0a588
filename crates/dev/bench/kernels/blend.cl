// Lays one RGBA image over another. Colours are premultiplied, and rounded to nearest.
kernel void blend(global uchar4 *out, global const uchar4 *front, global const uchar4 *back) {
    size_t i = get_global_id(0);
    uint4 over = convert_uint4(front[i]), under = convert_uint4(back[i]);
    out[i] = convert_uchar4_sat(over + (under * (255 - over.w) + 127) / 255);
}
