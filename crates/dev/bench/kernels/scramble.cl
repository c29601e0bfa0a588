// Rounds of additions and rotations, vectorized by their author.
kernel void scramble(global uint8 *out, global const uint8 *seeds, int rounds) {
    uint8 a = seeds[get_global_id(0)], b = ~a, c = a + 1, d = a * 3;
    for (int round = 0; round < rounds; round++) {
        a += b, c += d;
        b = rotate(b, (uint8)9) ^ c, d = rotate(d, (uint8)21) ^ a;
    }
    out[get_global_id(0)] = a ^ b ^ c ^ d;
}
