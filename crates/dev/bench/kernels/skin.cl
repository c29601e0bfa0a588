// Poses a mesh: each vertex follows a blend of four bones, each a matrix of three rows.
typedef struct {
    float4 position;
    float weights[4];
    int bones[4];
} Vertex;

kernel void skin(global float4 *out, global const Vertex *vertices, global const float4 *rows) {
    int i = get_global_id(0);
    Vertex vertex = vertices[i];
    float3 posed = 0.0f;
    for (int k = 0; k < 4; k++) {
        global const float4 *bone = rows + 3 * vertex.bones[k];
        posed += vertex.weights[k] * (float3)(dot(bone[0], vertex.position),
                                              dot(bone[1], vertex.position),
                                              dot(bone[2], vertex.position));
    }
    out[i] = (float4)(posed, 1.0f);
}
