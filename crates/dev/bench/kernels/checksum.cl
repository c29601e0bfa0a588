// A weighted sum of each record in a file. Most records are short, and a few are very long.
kernel void checksum(global uint *out, global const uint *words, global const int *starts) {
    int record = get_global_id(0);
    uint sum = 0;
    for (int i = starts[record]; i < starts[record + 1]; i++)
        sum += (words[i] ^ words[i] >> 7) * (uint)(i - starts[record] + 1);
    out[record] = sum;
}
