// Streams, events, callbacks, graphs and copies.

#include <atomic>
#include <vector>

#include "expect.hpp"

__global__ void append(int *number, int digit) { *number = 10 * *number + digit; }

void wait_until_set(void *flag) {
    while (!*static_cast<std::atomic<bool> *>(flag)) {
    }
}

int fetch(const int *number) {
    int value;
    succeeds(cudaMemcpy(&value, number, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

void order(int *number) {
    cudaStream_t blocking, free;
    cudaEvent_t start, end;
    succeeds(cudaStreamCreate(&blocking));
    succeeds(cudaStreamCreateWithFlags(&free, cudaStreamNonBlocking));
    succeeds(cudaEventCreate(&start));
    succeeds(cudaEventCreate(&end));
    // CUDA loads a kernel at its first launch, and waits for the device to do so.
    append<<<1, 1>>>(number, 0);
    finish();

    std::atomic<bool> is_open{false};
    succeeds(cudaEventRecord(start, blocking));
    succeeds(cudaLaunchHostFunc(blocking, wait_until_set, &is_open));
    append<<<1, 1, 0, blocking>>>(number, 1);
    append<<<1, 1>>>(number, 2);
    append<<<1, 1, 0, cudaStreamPerThread>>>(number, 3);
    succeeds(cudaEventRecord(end, cudaStreamPerThread));
    succeeds(cudaStreamSynchronize(free));
    succeeds(cudaStreamWaitEvent(free, end));
    append<<<1, 1, 0, free>>>(number, 4);
    expect_code(cudaStreamQuery(free), cudaErrorNotReady);
    expect_code(cudaEventQuery(end), cudaErrorNotReady);
    bool is_told = false;
    succeeds(cudaStreamAddCallback(
        free,
        [](cudaStream_t, cudaError_t status, void *flag) {
            *static_cast<bool *>(flag) = status == cudaSuccess;
        },
        &is_told, 0));
    // Its work goes on.
    succeeds(cudaStreamDestroy(free));
    is_open = true;
    finish();
    float time = -1;
    succeeds(cudaEventElapsedTime(&time, start, end));
    expect(fetch(number) == 1234 && is_told && time > 0);
}

void graphs(int *number) {
    cudaStream_t origin, side;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    succeeds(cudaMemset(number, 0, sizeof(int)));
    succeeds(cudaStreamCreate(&origin));
    succeeds(cudaStreamCreate(&side));
    succeeds(cudaEventCreate(&event));
    succeeds(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, origin>>>(number, 1);
    succeeds(cudaEventRecord(event, origin));
    succeeds(cudaStreamWaitEvent(side, event));
    append<<<1, 1, 0, side>>>(number, 2);
    succeeds(cudaEventRecord(event, side));
    succeeds(cudaStreamWaitEvent(origin, event));
    succeeds(cudaStreamEndCapture(origin, &graph));
    expect(fetch(number) == 0);

    cudaGraphNode_t nodes[3];
    size_t count = 2;
    succeeds(cudaGraphGetNodes(graph, nodes, &count));
    int digit = 3;
    void *arguments[] = {&number, &digit};
    cudaKernelNodeParams launch = {};
    launch.func = (void *)append, launch.gridDim = launch.blockDim = 1,
    launch.kernelParams = arguments;
    succeeds(cudaGraphAddKernelNode(&nodes[2], graph, nodes, 2, &launch));
    digit = 9;
    succeeds(cudaGraphInstantiate(&executable, graph, 0));
    succeeds(cudaGraphDestroy(graph));
    succeeds(cudaGraphLaunch(executable, side));
    succeeds(cudaGraphLaunch(executable, side));
    succeeds(cudaGraphExecDestroy(executable));
    expect(count == 2 && fetch(number) == 123123);
}

void copies() {
    std::vector<unsigned char> from(5 * 4 * 3), back(from.size());
    for (size_t index = 0; index < from.size(); index++)
        from[index] = index;
    cudaPitchedPtr box;
    const cudaExtent whole = make_cudaExtent(5, 4, 3);
    succeeds(cudaMalloc3D(&box, whole));
    succeeds(cudaMemset3D(box, 200, whole));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(from.data(), 5, 5, 4), copy.dstPtr = box;
    copy.dstPos = make_cudaPos(1, 1, 1), copy.extent = make_cudaExtent(2, 3, 2);
    copy.kind = cudaMemcpyHostToDevice;
    succeeds(cudaMemcpy3D(&copy));
    succeeds(cudaMemcpy2D(back.data(), 5, box.ptr, box.pitch, 5, 12, cudaMemcpyDeviceToHost));
    for (int index = 0; index < 60; index++) {
        const bool is_copied =
            index % 5 >= 1 && index % 5 <= 2 && index / 5 % 4 >= 1 && index >= 20;
        expect(back[index] == (is_copied ? index - 26 : 200));
    }

    // Memory that is not pinned may be changed as soon as the call returns.
    int *temporary, value = 7, *mapped, *pinned;
    succeeds(cudaHostAlloc(&pinned, sizeof(int), cudaHostAllocMapped));
    succeeds(cudaHostGetDevicePointer(&mapped, pinned, 0));
    succeeds(cudaMallocAsync(&temporary, sizeof(int), 0));
    succeeds(cudaMemcpyAsync(temporary, &value, sizeof value, cudaMemcpyHostToDevice));
    value = 0;
    call<<<1, 1>>>([=] __device__(int) { *mapped = *temporary; });
    succeeds(cudaFreeAsync(temporary, 0));
    finish();
    expect(*pinned == 7);

    const void *addresses[] = {&value, pinned, box.ptr, zeros<int>()};
    for (int kind = 0; kind < 4; kind++) {
        cudaPointerAttributes attributes;
        succeeds(cudaPointerGetAttributes(&attributes, addresses[kind]));
        expect(attributes.type == kind);
    }
}

int main() {
    int *number;
    succeeds(cudaMalloc(&number, sizeof(int)));
    succeeds(cudaMemset(number, 0, sizeof(int)));
    order(number);
    graphs(number);
    copies();
    return failures();
}
