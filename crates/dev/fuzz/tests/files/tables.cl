// Which loads read a whole table and permute it.

// launch: 64 / 32
// plan check: load table
// code check: permute
kernel void small_buffer(global int *out /*256*/, global uint *in /*256*/,
                         global int *table /*100*/) {
    int i = get_global_id(0);
    out[i] = table[in[i] % 25];
}

// launch: 64 / 32
// plan check: load table
// code check: masked_load
// code check: permute
kernel void bytes_of_an_odd_size(global int *out /*256*/, global uint *in /*256*/,
                                 global uchar *table /*251*/) {
    int i = get_global_id(0);
    out[i] = table[in[i] % 251];
}

// launch: 64 / 32
// plan check: load table
// code check: permute
kernel void part_of_a_buffer(global int *out /*256*/, global uint *in /*256*/,
                             global short *tables /*4000*/) {
    int i = get_global_id(0);
    out[i] = tables[1001 + (in[i] >> 24)];
}

// launch: 64 / 32
// plan check: load table
// code check: permute
kernel void vectors_in_local_memory(global float2 *out /*512*/, global uint *in /*256*/,
                                    global float2 *source /*512*/) {
    local float2 table[32];
    int i = get_global_id(0);
    table[get_local_id(0)] = source[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = table[in[i] % 32];
}

// Lanes that are turned away have indices outside the table.
// launch: 64 / 32
// plan check: load table
// code check: permute
kernel void guarded_lookup(global int *out /*256*/, global uint *in /*256*/) {
    int i = get_global_id(0);
    if (in[i] < 6)
        out[i] = primes.entries[in[i]];
}

// launch: 64 / 32
// plan not: table
kernel void too_large(global int *out /*256*/, global uint *in /*256*/,
                      global int *table /*1028*/) {
    int i = get_global_id(0);
    out[i] = table[in[i] % 257];
}

// launch: 64 / 32
// plan not: table
kernel void unaligned_words(global int *out /*256*/, global uint *in /*256*/,
                            global uchar *table /*64*/) {
    typedef int __attribute__((aligned(1))) loose;
    int i = get_global_id(0);
    out[i] = *(global loose *)(table + in[i] % 61);
}
