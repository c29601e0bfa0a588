int twice(int x) {
    int doubled = x * 2;
    return doubled; // twice
}

kernel void mirror(global int *out) {
    local int tile[32];
    int me = get_local_id(0);
    tile[me] = twice(me);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[31 - me]; // after
}
