kernel void sum(global int *total) {
    local int part[64];
    int me = get_local_id(0);
    part[me] = me;
    for (int step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            part[me] += part[me + step];
    }
    if (me == 0)
        atomic_add(total, (int)fabs((float)part[0]));
}
