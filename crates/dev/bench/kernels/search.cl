// For each key, how many entries of a sorted table are below it.
kernel void search(global uint *out, global const uint *keys, global const uint *table, int count) {
    int i = get_global_id(0), low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < keys[i])
            low = middle + 1;
        else
            high = middle;
    }
    out[i] = low;
}
