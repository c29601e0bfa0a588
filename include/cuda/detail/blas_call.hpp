// A call of the system's CBLAS on device memory, whose operands pass through the host's.

#pragma once

#include <memory>
#include <new>
#include <vector>

#include "../cuda_runtime.h"

typedef enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_ARCH_MISMATCH = 8,
    CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_INTERNAL_ERROR = 14,
    CUBLAS_STATUS_NOT_SUPPORTED = 15,
    CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;
typedef enum cublasPointerMode_t {
    CUBLAS_POINTER_MODE_HOST,
    CUBLAS_POINTER_MODE_DEVICE
} cublasPointerMode_t;
typedef enum cublasMath_t {
    CUBLAS_DEFAULT_MATH,
    CUBLAS_TENSOR_OP_MATH,
    CUBLAS_PEDANTIC_MATH,
    CUBLAS_TF32_TENSOR_OP_MATH
} cublasMath_t;

typedef struct cublasContext {
    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math;
} *cublasHandle_t;

namespace lockstep {

// A matrix by columns. A vector is one row, with its step as the distance between columns.
template <class T> struct operand {
    T *start;
    int rows, columns, leading;
};

template <class T> operand<T> matrix(T *start, int rows, int columns, int leading) {
    return {start, rows, columns, leading};
}
template <class T> operand<T> elements(T *start, int count, int step) {
    return {start, 1, count, step < 0 ? -step : step};
}

// The step of a vector's copy, which has no gaps.
inline int packed(int step) { return step < 0 ? -1 : 1; }
// The leading dimension of a matrix's copy.
inline int leading(int rows) { return rows > 0 ? rows : 1; }

// After its first failure, its steps do nothing.
class blas_call {
public:
    explicit blas_call(cublasHandle_t handle) : handle_(handle) {
        require(handle, CUBLAS_STATUS_NOT_INITIALIZED);
        // This also refuses a capture, which cannot note what the host computes.
        require(!handle || !cudaStreamSynchronize(handle->stream), CUBLAS_STATUS_EXECUTION_FAILED);
    }

    cublasStatus_t status() const { return status_; }
    explicit operator bool() const { return status_ == CUBLAS_STATUS_SUCCESS; }

    void require(bool condition, cublasStatus_t otherwise = CUBLAS_STATUS_INVALID_VALUE) {
        if (*this && !condition)
            status_ = otherwise;
    }

    // Room for a copy without gaps, which is filled if `is_read`. It lasts as long as the call.
    template <class T> T *stage(operand<const T> from, bool is_read = true) {
        require(from.rows >= 0 && from.columns >= 0 &&
                (from.leading >= from.rows || (from.rows == 1 && is_read)));
        const size_t row = size_t(from.rows) * sizeof(T);
        copies_.emplace_back(*this ? new (std::nothrow) char[row * from.columns]() : nullptr);
        char *const copy = copies_.back().get();
        require(copy, CUBLAS_STATUS_ALLOC_FAILED);
        if (is_read && from.leading == 0)
            for (int column = 0; column < from.columns; column++)
                move(copy + column * row, row, from.start, row, row, 1);
        else if (is_read)
            move(copy, row, from.start, from.leading * sizeof(T), row, from.columns);
        return reinterpret_cast<T *>(copy);
    }
    template <class T> T *stage(operand<T> from, bool is_read = true) {
        return stage(matrix<const T>(from.start, from.rows, from.columns, from.leading), is_read);
    }

    template <class T> cublasStatus_t write(operand<T> to, const T *copy) {
        const size_t row = size_t(to.rows) * sizeof(T);
        move(to.start, to.leading * sizeof(T), copy, row, row, to.columns);
        return status_;
    }

    // Addresses tell where a scalar is, so the pointer mode changes nothing.
    template <class T> T scalar(const T *address) {
        T value = T();
        move(&value, sizeof value, address, sizeof value, sizeof value, 1);
        return value;
    }
    template <class T> cublasStatus_t answer(T *to, T value) {
        return write(elements(to, 1, 1), &value);
    }

private:
    void move(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row,
              size_t count) {
        const bool fails = *this && cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row, count,
                                                      cudaMemcpyDefault, handle_->stream);
        require(!fails, CUBLAS_STATUS_EXECUTION_FAILED);
    }

    cublasHandle_t handle_;
    cublasStatus_t status_ = CUBLAS_STATUS_SUCCESS;
    std::vector<std::unique_ptr<char[]>> copies_;
};

} // namespace lockstep
