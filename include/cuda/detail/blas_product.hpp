// cuBLAS's matrix products. Narrow floats are multiplied as floats, and rounded at the end.

#pragma once

#include "../cuComplex.h"
#include "../cuda_bf16.h"
#include "../cuda_fp16.h"

namespace lockstep {
namespace cblas {

#define LOCKSTEP_GEMM(T, Scalar, letter)                                                           \
    void gemm(int, int, int, int, int, int, Scalar, const T *, int, const T *, int, Scalar, T *,   \
              int) __asm__("cblas_" letter "gemm");
LOCKSTEP_GEMM(float, float, "s")
LOCKSTEP_GEMM(double, double, "d")
LOCKSTEP_GEMM(cuComplex, const cuComplex &, "c")
LOCKSTEP_GEMM(cuDoubleComplex, const cuDoubleComplex &, "z")
#undef LOCKSTEP_GEMM

} // namespace cblas

struct product_shape {
    cublasOperation_t of_a, of_b;
    int m, n, k, lda, ldb, ldc;
};

template <class Wide, class T> std::vector<Wide> widened(blas_call &call, operand<T> from) {
    const auto copy = call.stage(from);
    return call ? std::vector<Wide>(copy, copy + size_t(from.rows) * from.columns)
                : std::vector<Wide>();
}

template <class Wide, class Factor, class In, class Out>
cublasStatus_t multiply(cublasHandle_t handle, product_shape it, const Factor *alpha, const In *a,
                        const In *b, const Factor *beta, Out *c) {
    blas_call call(handle);
    const auto left = before(it.of_a, a, it.m, it.k, it.lda),
               right = before(it.of_b, b, it.k, it.n, it.ldb);
    const auto to = matrix(c, it.m, it.n, it.ldc);
    const Wide factor = call.scalar(alpha), kept = call.scalar(beta);
    const std::vector<Wide> as = widened<Wide>(call, left), bs = widened<Wide>(call, right);
    std::vector<Wide> cs = widened<Wide>(call, to);
    if (call)
        cblas::gemm(cblas::by_columns, cblas::of(it.of_a), cblas::of(it.of_b), it.m, it.n, it.k,
                    factor, as.data(), leading(left.rows), bs.data(), leading(right.rows), kept,
                    cs.data(), leading(it.m));
    return call.write(to, std::vector<Out>(cs.begin(), cs.end()).data());
}

template <class Each> cublasStatus_t for_batch(int count, Each each) {
    cublasStatus_t status = count < 0 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
    for (int index = 0; index < count && !status; index++)
        status = each(index);
    return status;
}

} // namespace lockstep

#define LOCKSTEP_SHAPE                                                                             \
    cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b, int m, int n, int k

#define LOCKSTEP_PRODUCTS(name, T, Wide)                                                           \
    inline cublasStatus_t name(LOCKSTEP_SHAPE, const T *alpha, const T *a, int lda, const T *b,    \
                               int ldb, const T *beta, T *c, int ldc) {                            \
        return lockstep::multiply<Wide>(handle, {of_a, of_b, m, n, k, lda, ldb, ldc}, alpha, a, b, \
                                        beta, c);                                                  \
    }                                                                                              \
    inline cublasStatus_t name##StridedBatched(                                                    \
        LOCKSTEP_SHAPE, const T *alpha, const T *a, int lda, long long a_step, const T *b,         \
        int ldb, long long b_step, const T *beta, T *c, int ldc, long long c_step, int count) {    \
        return lockstep::for_batch(count, [&](int at) {                                            \
            return name(handle, of_a, of_b, m, n, k, alpha, a + at * a_step, lda, b + at * b_step, \
                        ldb, beta, c + at * c_step, ldc);                                          \
        });                                                                                        \
    }                                                                                              \
    inline cublasStatus_t name##Batched(LOCKSTEP_SHAPE, const T *alpha, const T *const *a,         \
                                        int lda, const T *const *b, int ldb, const T *beta,        \
                                        T *const *c, int ldc, int count) {                         \
        return lockstep::for_batch(count, [&](int at) {                                            \
            lockstep::blas_call call(handle);                                                      \
            const T *left = call.scalar(a + at), *right = call.scalar(b + at);                     \
            T *to = call.scalar(c + at);                                                           \
            return call ? name(handle, of_a, of_b, m, n, k, alpha, left, lda, right, ldb, beta,    \
                               to, ldc)                                                            \
                        : call.status();                                                           \
        });                                                                                        \
    }

LOCKSTEP_PRODUCTS(cublasHgemm, __half, float)
LOCKSTEP_PRODUCTS(cublasSgemm, float, float)
LOCKSTEP_PRODUCTS(cublasDgemm, double, double)
LOCKSTEP_PRODUCTS(cublasCgemm, cuComplex, cuComplex)
LOCKSTEP_PRODUCTS(cublasZgemm, cuDoubleComplex, cuDoubleComplex)

#undef LOCKSTEP_PRODUCTS

// Any algorithm may be chosen, and any precision that is no less than the one asked for.
inline cublasStatus_t cublasGemmEx(LOCKSTEP_SHAPE, const void *alpha, const void *a,
                                   cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
                                   int ldb, const void *beta, void *c, cudaDataType c_type, int ldc,
                                   cublasComputeType_t precision, cublasGemmAlgo_t) {
    const bool is_half = precision < CUBLAS_COMPUTE_32F,
               is_double = precision == CUBLAS_COMPUTE_64F;
    const bool is_float = !is_half && !is_double && precision != CUBLAS_COMPUTE_32I;
#define LOCKSTEP_CASE(applies, in, out, Wide, Factor, In, Out)                                     \
    if (applies && a_type == CUDA_R_##in && b_type == a_type && c_type == CUDA_R_##out)            \
        return lockstep::multiply<Wide>(handle, {of_a, of_b, m, n, k, lda, ldb, ldc},              \
                                        (const Factor *)alpha, (const In *)a, (const In *)b,       \
                                        (const Factor *)beta, (Out *)c);
    LOCKSTEP_CASE(is_half, 16F, 16F, float, __half, __half, __half)
    LOCKSTEP_CASE(is_float, 16F, 16F, float, float, __half, __half)
    LOCKSTEP_CASE(is_float, 16F, 32F, float, float, __half, float)
    LOCKSTEP_CASE(is_float, 16BF, 16BF, float, float, __nv_bfloat16, __nv_bfloat16)
    LOCKSTEP_CASE(is_float, 16BF, 32F, float, float, __nv_bfloat16, float)
    LOCKSTEP_CASE(is_float, 32F, 32F, float, float, float, float)
    LOCKSTEP_CASE(is_double, 64F, 64F, double, double, double, double)
    LOCKSTEP_CASE(precision == CUBLAS_COMPUTE_32I, 8I, 32I, double, int, signed char, int)
#undef LOCKSTEP_CASE
    return CUBLAS_STATUS_NOT_SUPPORTED;
}

inline cublasStatus_t cublasGemmEx(LOCKSTEP_SHAPE, const void *alpha, const void *a,
                                   cudaDataType a_type, int lda, const void *b, cudaDataType b_type,
                                   int ldb, const void *beta, void *c, cudaDataType c_type, int ldc,
                                   cudaDataType type, cublasGemmAlgo_t algorithm) {
    const cublasComputeType_t precision = type == CUDA_R_16F   ? CUBLAS_COMPUTE_16F
                                          : type == CUDA_R_64F ? CUBLAS_COMPUTE_64F
                                          : type == CUDA_R_32I ? CUBLAS_COMPUTE_32I
                                                               : CUBLAS_COMPUTE_32F;
    return cublasGemmEx(handle, of_a, of_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                        c_type, ldc, precision, algorithm);
}

#undef LOCKSTEP_SHAPE
