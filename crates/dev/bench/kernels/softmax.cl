// Turns each row of scores into probabilities, with one group for a row.
kernel void softmax(global float *out, global const float *scores, int columns) {
    int first = get_local_id(0), step = get_local_size(0);
    scores += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float largest = -INFINITY;
    for (int i = first; i < columns; i += step)
        largest = fmax(largest, scores[i]);
    largest = work_group_reduce_max(largest);
    float sum = 0.0f;
    for (int i = first; i < columns; i += step) {
        float e = exp(scores[i] - largest);
        out[i] = e;
        sum += e;
    }
    sum = work_group_reduce_add(sum);
    for (int i = first; i < columns; i += step)
        out[i] /= sum;
}
