// One step of the acoustic wave equation in three dimensions, to eighth order in space.
// The current field has a halo of RADIUS cells.
#define RADIUS 4

kernel void wave(global float *next, global const float *current, global const float *previous,
                 global const float *velocity, constant float *weights, int nx, int ny) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int row = nx + 2 * RADIUS, plane = row * (ny + 2 * RADIUS);
    int at = (z + RADIUS) * plane + (y + RADIUS) * row + x + RADIUS;
    float laplacian = weights[0] * current[at];
    for (int r = 1; r <= RADIUS; r++)
        laplacian += weights[r] *
                     (current[at - r] + current[at + r] + current[at - r * row] +
                      current[at + r * row] + current[at - r * plane] + current[at + r * plane]);
    int i = (z * ny + y) * nx + x;
    next[i] = 2.0f * current[at] - previous[i] + velocity[i] * laplacian;
}
