// Textures and surfaces.

#include <cmath>

#include "expect.hpp"

template <class T> cudaResourceDesc array_of(const T *texels, int width, int height) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    succeeds(cudaMallocArray(&resource.res.array.array, &format, width, height,
                             cudaArraySurfaceLoadStore));
    const size_t row = width * sizeof(T);
    succeeds(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, row, row, height,
                                 cudaMemcpyHostToDevice));
    return resource;
}

cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureDesc sampling) {
    cudaTextureObject_t texture;
    succeeds(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

float read(cudaResourceDesc resource, cudaTextureAddressMode mode, bool is_linear,
           bool is_normalized, float x, float y) {
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = mode;
    sampling.filterMode = cudaTextureFilterMode(is_linear),
    sampling.normalizedCoords = is_normalized;
    sampling.borderColor[0] = 99;
    const cudaTextureObject_t texture = texture_of(resource, sampling);
    float *result = zeros<float>();
    run(1, 1, [=] __device__(int) { *result = tex2D<float>(texture, x, y); });
    succeeds(cudaDestroyTextureObject(texture));
    return *result;
}

int main() {
    const float texels[] = {0, 1, 2, 3, 10, 11, 12, 13};
    const cudaResourceDesc floats = array_of(texels, 4, 2);
    expect(read(floats, cudaAddressModeClamp, false, false, 2.9f, 1) == 12);
    expect(read(floats, cudaAddressModeClamp, false, false, 9, -4) == 3);
    expect(read(floats, cudaAddressModeBorder, false, false, 4, 0) == 99);
    expect(read(floats, cudaAddressModeWrap, false, true, -0.1f, 1.2f) == 3);
    expect(read(floats, cudaAddressModeMirror, false, true, 1.3f, -0.6f) == 12);
    expect(read(floats, cudaAddressModeClamp, true, false, 1.75f, 1) == 6.25f);
    expect(read(floats, cudaAddressModeWrap, true, true, 0, 0.25f) == 1.5f);
    expect(read(floats, cudaAddressModeClamp, true, false, 0.6f, 0.5f) == 26 / 256.f);

    const uchar4 colours[] = {{0, 51, 255, 1}, {9, 9, 9, 9}};
    const cudaResourceDesc bytes = array_of(colours, 2, 1);
    cudaTextureDesc as_floats = {};
    as_floats.readMode = cudaReadModeNormalizedFloat;
    cudaResourceDesc line = {};
    line.resType = cudaResourceTypeLinear;
    int *numbers = zeros<int>(8);
    numbers[3] = -7;
    line.res.linear = {numbers, cudaCreateChannelDesc<int>(), 4 * sizeof(int)};
    const cudaTextureObject_t colour = texture_of(bytes, as_floats), linear = texture_of(line, {});
    cudaSurfaceObject_t surface;
    succeeds(cudaCreateSurfaceObject(&surface, &floats));
    float *out = zeros<float>(4);
    run(1, 1, [=] __device__(int) {
        const float4 texel = tex2D<float4>(colour, 0, 0);
        out[0] = texel.y, out[1] = texel.z;
        out[2] = tex1Dfetch<int>(linear, 3) + tex1Dfetch<int>(linear, 4000);
        out[3] = surf2Dread<float>(surface, 400, 1, cudaBoundaryModeClamp);
        surf2Dwrite(50.f, surface, 4, 1);
    });
    expect(std::fabs(out[0] - 0.2f) < 1e-6f && out[1] == 1 && out[2] == -7 && out[3] == 13);
    expect(read(floats, cudaAddressModeClamp, false, false, 1, 1) == 50);
    succeeds(cudaFreeArray(floats.res.array.array));
    return failures();
}
