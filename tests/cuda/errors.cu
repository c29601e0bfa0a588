// Error codes, those that last too.
// skip: checker

#include <cassert>
#include <cstring>

#include "expect.hpp"

__device__ int variable[4];
int not_a_variable;

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void insist(int value) { assert(value == 0); }

// It must also have become the last error.
void refused(cudaError_t got, cudaError_t wanted, int line = __builtin_LINE()) {
    expect_code(got, wanted, line);
    expect_code(cudaPeekAtLastError(), wanted, line);
    expect_code(cudaGetLastError(), wanted, line);
    succeeds(cudaGetLastError(), line);
}

void memory() {
    char *device, *pinned, host[64] = {};
    refused(cudaMalloc(&device, size_t(1) << 60), cudaErrorMemoryAllocation);
    succeeds(cudaMalloc(&device, 0));
    expect(!device);
    succeeds(cudaMalloc(&device, 32));
    succeeds(cudaMallocHost(&pinned, 32));
    expect(size_t(device) % 256 == 0);
    refused(cudaMemcpy(device, host, 64, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    refused(cudaMemcpy(nullptr, host, 8, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    refused(cudaMemcpy(device, host, 8, cudaMemcpyKind(9)), cudaErrorInvalidMemcpyDirection);
    refused(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
    refused(cudaMemset(device + 16, 0, 32), cudaErrorInvalidValue);
    succeeds(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDefault));
    refused(cudaFree(device + 8), cudaErrorInvalidValue);
    refused(cudaFree(host), cudaErrorInvalidValue);
    refused(cudaFreeHost(device), cudaErrorInvalidValue);
    succeeds(cudaFree(device));
    refused(cudaFree(device), cudaErrorInvalidValue);
    refused(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
    succeeds(cudaHostRegister(host, sizeof host, 0));
    refused(cudaHostRegister(host, sizeof host, 0), cudaErrorHostMemoryAlreadyRegistered);
    succeeds(cudaHostUnregister(host));
    refused(cudaMemcpyToSymbol(not_a_variable, host, 4), cudaErrorInvalidSymbol);
    refused(cudaMemcpyToSymbol(variable, host, 8, 12), cudaErrorInvalidValue);
    refused(cudaMemcpyToSymbol(variable, host, 8, 0, cudaMemcpyDeviceToHost),
            cudaErrorInvalidMemcpyDirection);
}

void launches() {
    // CUDA 13 has the second code for all of these.
    const cudaError_t bad_size =
        CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
    const dim3 sizes[][2] = {{0, 1},        {1, 0},          {1, 1025},
                             {1, {32, 33}}, {1, {1, 1, 65}}, {{1, 65536}, 1}};
    for (const auto &size : sizes) {
        nothing<<<size[0], size[1]>>>();
        refused(cudaPeekAtLastError(), bad_size);
    }
    bounded<<<1, 65>>>();
    refused(cudaPeekAtLastError(), cudaErrorInvalidValue);
    refused(cudaLaunchKernel(nothing, 1, 1, nullptr, 50 << 10), cudaErrorInvalidValue);
    succeeds(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 50 << 10));
    succeeds(cudaLaunchKernel(nothing, 1, 1, nullptr, 50 << 10));
    refused(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20),
            cudaErrorInvalidValue);
    refused(cudaLaunchCooperativeKernel(nothing, 1 << 20, 1, nullptr),
            cudaErrorCooperativeLaunchTooLarge);
    refused(cudaSetDevice(99), cudaErrorInvalidDevice);
    finish();
}

void events_and_captures() {
    cudaEvent_t timed, untimed;
    cudaStream_t stream;
    cudaGraph_t graph;
    float time;
    succeeds(cudaEventCreate(&timed));
    succeeds(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    succeeds(cudaEventQuery(timed));
    refused(cudaEventElapsedTime(&time, timed, timed), cudaErrorInvalidResourceHandle);
    succeeds(cudaEventRecord(timed));
    succeeds(cudaEventRecord(untimed));
    finish();
    refused(cudaEventElapsedTime(&time, timed, untimed), cudaErrorInvalidResourceHandle);

    refused(cudaStreamCreateWithFlags(&stream, 64), cudaErrorInvalidValue);
    succeeds(cudaStreamCreate(&stream));
    refused(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal),
            cudaErrorStreamCaptureUnsupported);
    refused(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
    succeeds(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    refused(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
    refused(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    succeeds(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    refused(cudaLaunchKernel(nothing, 1, 1, nullptr), cudaErrorStreamCaptureImplicit);
    refused(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    finish();
}

int main() {
    memory();
    launches();
    events_and_captures();
    expect(std::strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady") == 0);

    void *memory;
    insist<<<1, 1>>>(1);
    expect_code(cudaDeviceSynchronize(), cudaErrorAssert);
    expect_code(cudaGetLastError(), cudaErrorAssert);
    expect_code(cudaMalloc(&memory, 8), cudaErrorAssert);
    expect_code(cudaStreamSynchronize(0), cudaErrorAssert);
    refused(cudaDeviceSynchronize(), cudaErrorAssert);
    return failures();
}
