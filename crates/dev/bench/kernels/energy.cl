// A small launch strides over two long vectors, and each work-item sums its squared differences.
kernel void energy(global float *sums, global const float *x, global const float *y, int count) {
    float sum = 0;
    for (int i = get_global_id(0); i < count; i += get_global_size(0))
        sum += (x[i] - y[i]) * (x[i] - y[i]);
    sums[get_global_id(0)] = sum;
}
