// A matrix product as in a textbook, behind the usual guard.
kernel void product(global float *c, global const float *a, global const float *b, int size) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size)
        return;
    float sum = 0;
    for (int k = 0; k < size; k++)
        sum += a[y * size + k] * b[k * size + x];
    c[y * size + x] = sum;
}
