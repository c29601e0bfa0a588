// The gates of a cell of long short-term memory, after its matrix products.
float sigmoid(float x) { return 1.0f / (1.0f + exp(-x)); }

kernel void lstm(global float *hidden, global const float *gates, global const float *cell) {
    int i = get_global_id(0), n = get_global_size(0);
    float input = sigmoid(gates[i]), forget = sigmoid(gates[n + i]);
    float candidate = tanh(gates[2 * n + i]), output = sigmoid(gates[3 * n + i]);
    hidden[i] = output * tanh(forget * cell[i] + input * candidate);
}
