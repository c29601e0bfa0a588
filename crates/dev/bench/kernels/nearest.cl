// The assignment step of k-means. Points are stored a feature at a time.
kernel void nearest(global int *out, global const float *points, global const float *centres,
                    int features, int clusters) {
    int i = get_global_id(0), count = get_global_size(0);
    float least = INFINITY;
    int best = 0;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float distance = 0;
        for (int feature = 0; feature < features; feature++) {
            float gap = points[feature * count + i] - centres[cluster * features + feature];
            distance += gap * gap;
        }
        if (distance < least) {
            least = distance;
            best = cluster;
        }
    }
    out[i] = best;
}
