// Greatest common divisors.
kernel void euclid(global uint *out, global const uint2 *pairs) {
    int i = get_global_id(0);
    uint a = pairs[i].x, b = pairs[i].y;
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    out[i] = a;
}
