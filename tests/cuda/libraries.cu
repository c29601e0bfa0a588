// cuRAND and cuBLAS.
// flags: -O1 -lcurand -lcublas

#include <cmath>

#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <curand.h>
#include <curand_kernel.h>

#include "expect.hpp"

constexpr int count = 1 << 14;

void expect_moments(const float *numbers, double mean, double variance,
                    int line = __builtin_LINE()) {
    double sum = 0, squares = 0, neighbours = 0;
    for (int index = 0; index < count; index++) {
        const double off = numbers[index] - mean;
        sum += off, squares += off * off, neighbours += off * (numbers[(index + 1) % count] - mean);
    }
    expect(std::fabs(sum / count) < 0.04 * std::sqrt(variance), line);
    expect(std::fabs(squares / count / variance - 1) < 0.06 &&
               std::fabs(neighbours / squares) < 0.04,
           line);
}

template <class State> void distributions() {
    float *numbers = zeros<float>(4 * count);
    unsigned *skipped = zeros<unsigned>(2);
    run(count / 256, 256, [=] __device__(int at) {
        State state;
        curand_init(42, at, 0, &state);
        numbers[at] = curand_uniform(&state);
        numbers[count + at] = curand_normal(&state) + curand_normal_double(&state);
        numbers[2 * count + at] = curand_poisson(&state, 3);
        numbers[3 * count + at] = curand_poisson(&state, 200);
    });
    run(1, 2, [=] __device__(int at) {
        State state;
        curand_init(42, 1, 7 * at, &state);
        for (int step = 7 * at; step < 9; step++)
            skipped[at] = curand(&state);
    });
    expect_moments(numbers, 0.5, 1 / 12.);
    expect_moments(numbers + count, 0, 2);
    expect_moments(numbers + 2 * count, 3, 3);
    expect_moments(numbers + 3 * count, 200, 200);
    expect(skipped[0] == skipped[1]);
}

void random_numbers() {
    distributions<curandState>();
    distributions<curandStateMRG32k3a_t>();
    distributions<curandStatePhilox4_32_10_t>();

    // The first of Random123's known answers.
    uint4 *bits = zeros<uint4>();
    run(1, 1, [=] __device__(int) {
        curandStatePhilox4_32_10_t state;
        curand_init(0, 0, 0, &state);
        *bits = curand4(&state);
    });
    expect(bits->x == 0x6627e8d5 && bits->y == 0xe169c58d && bits->z == 0xbc57ac4c &&
           bits->w == 0x9b00dbd8);

    curandGenerator_t generator;
    float *numbers = zeros<float>(count);
    expect(!curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    expect(!curandSetPseudoRandomGeneratorSeed(generator, 7));
    expect(curandGenerateNormal(generator, numbers, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    expect(!curandGenerateNormal(generator, numbers, count, 5, 2));
    finish();
    expect(!curandDestroyGenerator(generator));
    expect_moments(numbers, 5, 4);
}

template <class T> T *holding(std::initializer_list<T> values) {
    T *items = zeros<T>(values.size()), *next = items;
    for (const T &value : values)
        *next++ = value;
    return items;
}

template <class T>
void expect_items(const T *items, std::initializer_list<float> values,
                  int line = __builtin_LINE()) {
    finish(line);
    for (const float value : values)
        expect(float(*items++) == value, line);
}

void algebra() {
    cublasHandle_t handle;
    expect(!cublasCreate(&handle));
    const float one = 1, two = 2, none = 0;
    // Two rows and three columns, with a gap after each column.
    const float *a = holding<float>({1, 2, -1, 3, 4, -1, 5, 6, -1});
    float *c = holding<float>({1, 1, 7, 1, 1, 7}), *x = holding<float>({1, 0, 2, 0, -3}),
          *y = zeros<float>(3);

    expect(!cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, a, 3, a, 3, &two, c, 3));
    expect_items(c, {37, 46, 7, 46, 58, 7});
    expect(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, a, 1, a, 3, &two, c, 3) ==
           CUBLAS_STATUS_INVALID_VALUE);
    expect(!cublasSgemv(handle, CUBLAS_OP_T, 2, 3, &one, a, 3, x, 2, &none, y, 1));
    expect_items(y, {5, 11, 17});
    expect(!cublasSaxpy(handle, 3, &two, x, -2, y, 1));
    expect_items(y, {-1, 15, 19});
    expect(!cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, 3, 2, &two, a, 3, &none, c, 3, c, 3));
    expect_items(c, {2, 6, 10, 4, 8, 12});

    float dot;
    int largest;
    expect(!cublasSdot(handle, 3, x, 2, y, 1, &dot) && !cublasIsamax(handle, 5, x, 1, &largest));
    expect(dot == -28 && largest == 5);

    const double unit = 1, *triangle = holding<double>({2, 1, 99, 4});
    double *b = holding<double>({2, 9});
    expect(!cublasDtrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                        CUBLAS_DIAG_NON_UNIT, 2, 1, &unit, triangle, 2, b, 2));
    expect_items(b, {1, 2});

    const __half *halves = holding<__half>({1.5f, 2.f});
    expect(!cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 2, &two, halves, CUDA_R_16F, 2,
                         halves, CUDA_R_16F, 2, &none, y, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F,
                         CUBLAS_GEMM_DEFAULT));
    expect_items(y, {12.5});
    expect(
        !cublasDotEx(handle, 2, a, CUDA_R_32F, 3, a, CUDA_R_32F, 1, &dot, CUDA_R_32F, CUDA_R_32F));
    expect(dot == 7 && !cublasDestroy(handle));
}

int main() {
    random_numbers();
    algebra();
    return failures();
}
