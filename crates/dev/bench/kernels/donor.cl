// The flux through each face of a row of cells, from the side that the flow comes from.
kernel void donor(global float *flux, global const float *density, global const float *speed) {
    int face = get_global_id(0);
    int near = speed[face] > 0 ? face + 1 : face + 2;
    int far = speed[face] > 0 ? face : face + 3;
    flux[face] = speed[face] * (3 * density[near] - density[far]);
}
