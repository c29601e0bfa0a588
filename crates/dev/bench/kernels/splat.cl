// Draws points into a depth buffer, in which the nearest wins.
kernel void splat(global uint *depths, global const uint *pixels, global const uint *distances) {
    int i = get_global_id(0);
    atomic_min(&depths[pixels[i]], distances[i]);
}
