// Variables of every kind, arguments, calls, the heap and printf.
// prints: thread 3 has 1.50 and text

#include "expect.hpp"

static __constant__ float weights[3] = {1, 2, 3};
__device__ int total = 100, *where = &total;
__managed__ struct {
    int values[4];
} shared_with_host = {{1, 2, 3, 4}};
template <class T> __device__ T per_type = T(5);
__device__ const int primes[] = {2, 3, 5, 7};

struct Empty {};
struct alignas(32) Wide {
    char tag;
    int *targets[2];
};

namespace {
__global__ void take(bool flag, Empty, signed char small, Wide wide, double real, short3 triple,
                     int *__restrict__ out) {
    wide.tag += threadIdx.x;
    out[threadIdx.x] =
        flag + small + wide.tag + *wide.targets[threadIdx.x % 2] + int(real) + triple.z;
}
} // namespace

template <class T, int Size> __global__ void reverse(T *items) {
    __shared__ T fixed[Size];
    extern __shared__ unsigned char bytes[];
    T *const given = reinterpret_cast<T *>(bytes + sizeof(T));
    fixed[threadIdx.x] = items[threadIdx.x];
    given[threadIdx.x] = 2 * items[threadIdx.x];
    __syncthreads();
    items[threadIdx.x] = fixed[Size - 1 - threadIdx.x] + given[0];
}

extern "C" __global__ void variables() {
    static int calls;
    calls++;
    *where += int(weights[1]) + per_type<int> + primes[calls];
    shared_with_host.values[2] += calls;
}

struct Animal {
    __device__ virtual int legs() const = 0;
    __device__ virtual ~Animal() {}
};
struct Bird : Animal {
    __device__ int legs() const override { return 2; }
};
struct Insects : Animal {
    int count;
    __device__ explicit Insects(int count) : count(count) {}
    __device__ int legs() const override { return 6 * count; }
};

__device__ int triple(int x) { return 3 * x; }
__device__ int (*chosen)(int) = triple;
__host__ __device__ int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__ >= 700;
#else
    return 2;
#endif
}

// The library has a function with this very symbol, which it must not replace.
__device__ float clamp(float, float, float) { return -1; }

void arguments() {
    int *numbers = zeros<int>(2), *out = zeros<int>(4);
    numbers[0] = 1000, numbers[1] = 2000;
    take<<<1, 4>>>(true, {}, -3, {10, {numbers, numbers + 1}}, 20.5, {0, 0, 300}, out);
    finish();
    expect(out[0] == 1328 && out[3] == 2331);

    double *items = zeros<double>(48);
    for (int index = 0; index < 48; index++)
        items[index] = index + 1;
    reverse<double, 48><<<1, 48, 49 * sizeof(double)>>>(items);
    finish();
    expect(items[0] == 50 && items[47] == 3);
}

void globals() {
    const float weight = 20;
    int value, *address;
    size_t size;
    shared_with_host.values[2] *= 10;
    variables<<<1, 1>>>();
    succeeds(cudaMemcpyToSymbol(weights, &weight, sizeof weight, sizeof weight));
    variables<<<1, 1>>>();
    succeeds(cudaGetSymbolAddress((void **)&address, total));
    succeeds(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost));
    succeeds(cudaGetSymbolSize(&size, weights));
    expect(value == 100 + 10 + 30 && size == sizeof weights && shared_with_host.values[2] == 33);
}

void calls() {
    // Objects outlive the kernel that made them.
    Animal **animals = zeros<Animal *>(128);
    int *out = zeros<int>(128), (*function)(int);
    succeeds(cudaMemcpyFromSymbol(&function, chosen, sizeof function));
    for (int round = 0; round < 3; round++) {
        run(2, 64, [=] __device__(int at) {
            animals[at] = at % 2 ? (Animal *)new Bird : new Insects(at);
        });
        run(2, 64, [=] __device__(int at) {
            out[at] = function(animals[at]->legs()) + factorial(at % 5) + side();
            delete animals[at];
        });
        for (int at = 0; at < 128; at++)
            expect(out[at] == (at % 2 ? 6 : 18 * at) + factorial(at % 5) + 1);
    }
    // Far more than the heap holds at once.
    run(1, 4, [=] __device__(int at) {
        out[at] = malloc(1ul << 40) == nullptr;
        for (int round = 0; round < 100; round++) {
            void *block = malloc(500000);
            out[at] += block != nullptr;
            free(block);
        }
        out[at] += int(clamp(0.f, 0.f, 0.f));
    });
    expect(out[0] == 100 && out[3] == 100 && side() == 2);
}

int main() {
    arguments();
    globals();
    calls();
    run(1, 4,
        [] __device__(int at) { printf("thread %d has %.2f and %s\n", at, at / 2.f, "text"); });
    return failures();
}
