// How many cells a ray crosses, by Bresenham's method, before it meets a wall or its target.
kernel void sightline(global int *out, global const uchar *walls, global const int4 *rays,
                      int width) {
    int i = get_global_id(0);
    int4 ray = rays[i];
    int x = ray.x, y = ray.y;
    int dx = abs(ray.z - x), dy = abs(ray.w - y);
    int sx = x < ray.z ? 1 : -1, sy = y < ray.w ? 1 : -1;
    int error = dx - dy, steps = 0;
    while (x != ray.z || y != ray.w) {
        if (walls[y * width + x])
            break;
        int twice = 2 * error;
        if (twice > -dy) {
            error -= dy;
            x += sx;
        }
        if (twice < dx) {
            error += dx;
            y += sy;
        }
        steps++;
    }
    out[i] = steps;
}
