// cuBLAS's common functions, for C++. They wait for their stream, and call the system's CBLAS.

#pragma once

#include "detail/blas_call.hpp"

typedef enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER } cublasFillMode_t;
typedef enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum cublasGemmAlgo_t {
    CUBLAS_GEMM_DFALT = -1,
    CUBLAS_GEMM_DEFAULT = -1,
    CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99
} cublasGemmAlgo_t;
typedef enum cublasComputeType_t {
    CUBLAS_COMPUTE_16F = 64,
    CUBLAS_COMPUTE_16F_PEDANTIC = 65,
    CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_32F_PEDANTIC = 69,
    CUBLAS_COMPUTE_64F = 70,
    CUBLAS_COMPUTE_32I = 72,
    CUBLAS_COMPUTE_32F_FAST_16F = 74,
    CUBLAS_COMPUTE_32F_FAST_16BF = 75,
    CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

inline cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = new (std::nothrow) cublasContext();
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

#define LOCKSTEP_WITH_HANDLE(step)                                                                 \
    return handle ? (step, CUBLAS_STATUS_SUCCESS) : CUBLAS_STATUS_NOT_INITIALIZED
#define LOCKSTEP_SETTING(name, T, member)                                                          \
    inline cublasStatus_t cublasSet##name(cublasHandle_t handle, T value) {                        \
        LOCKSTEP_WITH_HANDLE(handle->member = value);                                              \
    }                                                                                              \
    inline cublasStatus_t cublasGet##name(cublasHandle_t handle, T *value) {                       \
        LOCKSTEP_WITH_HANDLE(*value = handle->member);                                             \
    }

inline cublasStatus_t cublasDestroy(cublasHandle_t handle) { LOCKSTEP_WITH_HANDLE(delete handle); }
LOCKSTEP_SETTING(Stream, cudaStream_t, stream)
LOCKSTEP_SETTING(PointerMode, cublasPointerMode_t, pointer_mode)
LOCKSTEP_SETTING(MathMode, cublasMath_t, math)

#undef LOCKSTEP_SETTING
#undef LOCKSTEP_WITH_HANDLE

inline const char *cublasGetStatusName(cublasStatus_t status) {
#define LOCKSTEP_NAME(name) status == CUBLAS_STATUS_##name ? "CUBLAS_STATUS_" #name:
    return LOCKSTEP_NAME(SUCCESS) LOCKSTEP_NAME(NOT_INITIALIZED) LOCKSTEP_NAME(ALLOC_FAILED)
        LOCKSTEP_NAME(INVALID_VALUE) LOCKSTEP_NAME(MAPPING_ERROR) LOCKSTEP_NAME(EXECUTION_FAILED)
            LOCKSTEP_NAME(NOT_SUPPORTED) "an unknown status";
#undef LOCKSTEP_NAME
}
inline const char *cublasGetStatusString(cublasStatus_t status) {
    return cublasGetStatusName(status);
}

inline cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void *from,
                                      int from_leading, void *to, int to_leading) {
    if (rows < 0 || columns < 0 || size <= 0 || from_leading <= 0 || to_leading <= 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    const size_t bytes = size_t(size);
    const bool fails = cudaMemcpy2D(to, to_leading * bytes, from, from_leading * bytes,
                                    rows * bytes, columns, cudaMemcpyDefault);
    return fails ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasGetMatrix(int rows, int columns, int size, const void *from,
                                      int from_leading, void *to, int to_leading) {
    return cublasSetMatrix(rows, columns, size, from, from_leading, to, to_leading);
}
inline cublasStatus_t cublasSetVector(int count, int size, const void *from, int from_step,
                                      void *to, int to_step) {
    return cublasSetMatrix(1, count, size, from, from_step, to, to_step);
}
inline cublasStatus_t cublasGetVector(int count, int size, const void *from, int from_step,
                                      void *to, int to_step) {
    return cublasSetVector(count, size, from, from_step, to, to_step);
}

namespace lockstep {

inline int at_least_0(int count) { return count > 0 ? count : 0; }

// The matrix that has so many rows and columns after an operation.
template <class T>
operand<T> before(cublasOperation_t operation, T *start, int rows, int columns, int leading) {
    return operation ? matrix(start, columns, rows, leading)
                     : matrix(start, rows, columns, leading);
}

// CBLAS's numbers for the same choices.
namespace cblas {
constexpr int by_columns = 102;
inline int of(cublasOperation_t operation) { return 111 + operation; }
inline int of(cublasFillMode_t part) { return 122 - part; }
inline int of(cublasDiagType_t diagonal) { return 131 + diagonal; }
inline int of(cublasSideMode_t side) { return 141 + side; }
} // namespace cblas

} // namespace lockstep

#include "detail/blas_product.hpp"

#define LOCKSTEP_REAL float
#define LOCKSTEP_CUBLAS(name) cublasS##name
#define LOCKSTEP_CUBLAS_INDEX(name) cublasIs##name
#define LOCKSTEP_LETTER "s"
#include "detail/blas_real.hpp"

#define LOCKSTEP_REAL double
#define LOCKSTEP_CUBLAS(name) cublasD##name
#define LOCKSTEP_CUBLAS_INDEX(name) cublasId##name
#define LOCKSTEP_LETTER "d"
#include "detail/blas_real.hpp"

// A product of one row and one column.
inline cublasStatus_t cublasDotEx(cublasHandle_t handle, int n, const void *x, cudaDataType x_type,
                                  int x_step, const void *y, cudaDataType y_type, int y_step,
                                  void *result, cudaDataType result_type, cudaDataType precision) {
    const float floats[] = {1, 0};
    const double doubles[] = {1, 0};
    const bool is_double = precision == CUDA_R_64F;
    if (x_step <= 0 || y_step <= 0 || (!is_double && precision != CUDA_R_32F))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_T, 1, 1, lockstep::at_least_0(n),
                        is_double ? (const void *)doubles : floats, x, x_type, x_step, y, y_type,
                        y_step, is_double ? (const void *)(doubles + 1) : floats + 1, result,
                        result_type, 1, precision, CUBLAS_GEMM_DEFAULT);
}
