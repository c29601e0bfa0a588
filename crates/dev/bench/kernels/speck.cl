// The key stream of the Speck64 cipher in counter mode, given its 27 round keys.
kernel void speck(global uint2 *out, constant uint *keys) {
    uint i = get_global_id(0), x = i, y = 0;
    for (int round = 0; round < 27; round++) {
        x = (rotate(x, 24u) + y) ^ keys[round];
        y = rotate(y, 3u) ^ x;
    }
    out[i] = (uint2)(x, y);
}
