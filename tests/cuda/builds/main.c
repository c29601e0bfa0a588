#include <cuda_runtime_api.h>

void report(int *items);

int main(void) {
    void *items;
    if (cudaMallocManaged(&items, 2 * sizeof(int), cudaMemAttachGlobal) != cudaSuccess)
        return 1;
    report((int *)items);
    return cudaFree(items);
}
