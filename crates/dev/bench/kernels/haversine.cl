// The angle on a sphere between each place and a fixed one, all in radians.
kernel void haversine(global float *out, global const float *latitudes,
                      global const float *longitudes, float latitude, float longitude) {
    size_t i = get_global_id(0);
    float north = sin((latitudes[i] - latitude) / 2), east = sin((longitudes[i] - longitude) / 2);
    out[i] = 2 * asin(sqrt(north * north + cos(latitudes[i]) * cos(latitude) * east * east));
}
