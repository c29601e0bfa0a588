// The edit distance from a pattern of 32 bases to each read, by Myers' bit vectors. A word of a
// read holds 16 bases, and `places` has the places of each base in the pattern.
kernel void myers(global int *out, global const uint *reads, constant uint *places, int words) {
    int i = get_global_id(0), count = get_global_size(0), distance = 32;
    uint plus = ~0u, minus = 0;
    for (int word = 0; word < words; word++) {
        uint bases = reads[word * count + i];
        for (int k = 0; k < 16; k++, bases >>= 2) {
            uint equal = places[bases & 3] | minus;
            uint same = (((equal & plus) + plus) ^ plus) | equal;
            uint grown = minus | ~(same | plus), shrunk = plus & same;
            distance += (int)(grown >> 31) - (int)(shrunk >> 31);
            grown = grown << 1 | 1;
            plus = shrunk << 1 | ~(same | grown);
            minus = grown & same;
        }
    }
    out[i] = distance;
}
