// cuBLAS's functions on one type of real number. It is included once for each, with:
//
// | Macro | For floats |
// |---|---|
// | `LOCKSTEP_REAL` | `float` |
// | `LOCKSTEP_CUBLAS(name)` | `cublasS##name` |
// | `LOCKSTEP_CUBLAS_INDEX(name)` | `cublasIs##name` |
// | `LOCKSTEP_LETTER` | `"s"` |

#define LOCKSTEP_IN const LOCKSTEP_REAL *
#define LOCKSTEP_OUT LOCKSTEP_REAL *
#define LOCKSTEP_FUNCTION(name, ...)                                                               \
    inline cublasStatus_t LOCKSTEP_CUBLAS(name)(cublasHandle_t handle, __VA_ARGS__)

// These have names of their own, so that they can stand beside any <cblas.h>.
namespace lockstep {
namespace cblas {
#define LOCKSTEP_CBLAS(Result, name, ...)                                                          \
    Result name(__VA_ARGS__) __asm__("cblas_" LOCKSTEP_LETTER #name);
LOCKSTEP_CBLAS(void, axpy, int, LOCKSTEP_REAL, LOCKSTEP_IN, int, LOCKSTEP_OUT, int)
LOCKSTEP_CBLAS(void, scal, int, LOCKSTEP_REAL, LOCKSTEP_OUT, int)
LOCKSTEP_CBLAS(void, copy, int, LOCKSTEP_IN, int, LOCKSTEP_OUT, int)
LOCKSTEP_CBLAS(void, swap, int, LOCKSTEP_OUT, int, LOCKSTEP_OUT, int)
LOCKSTEP_CBLAS(LOCKSTEP_REAL, dot, int, LOCKSTEP_IN, int, LOCKSTEP_IN, int)
LOCKSTEP_CBLAS(LOCKSTEP_REAL, nrm2, int, LOCKSTEP_IN, int)
LOCKSTEP_CBLAS(LOCKSTEP_REAL, asum, int, LOCKSTEP_IN, int)
LOCKSTEP_CBLAS(void, gemv, int, int, int, int, LOCKSTEP_REAL, LOCKSTEP_IN, int, LOCKSTEP_IN, int,
               LOCKSTEP_REAL, LOCKSTEP_OUT, int)
LOCKSTEP_CBLAS(void, ger, int, int, int, LOCKSTEP_REAL, LOCKSTEP_IN, int, LOCKSTEP_IN, int,
               LOCKSTEP_OUT, int)
LOCKSTEP_CBLAS(void, syrk, int, int, int, int, int, LOCKSTEP_REAL, LOCKSTEP_IN, int, LOCKSTEP_REAL,
               LOCKSTEP_OUT, int)
LOCKSTEP_CBLAS(void, trsm, int, int, int, int, int, int, int, LOCKSTEP_REAL, LOCKSTEP_IN, int,
               LOCKSTEP_OUT, int)
#undef LOCKSTEP_CBLAS
size_t amax(int, LOCKSTEP_IN, int) __asm__("cblas_i" LOCKSTEP_LETTER "amax");
} // namespace cblas
} // namespace lockstep

LOCKSTEP_FUNCTION(axpy, int n, LOCKSTEP_IN alpha, LOCKSTEP_IN x, int x_step, LOCKSTEP_OUT y,
                  int y_step) {
    using namespace lockstep;
    blas_call call(handle);
    const auto to = elements(y, at_least_0(n), y_step);
    const auto factor = call.scalar(alpha);
    const auto xs = call.stage(elements(x, to.columns, x_step)), ys = call.stage(to);
    if (call)
        cblas::axpy(n, factor, xs, packed(x_step), ys, packed(y_step));
    return call.write(to, ys);
}

LOCKSTEP_FUNCTION(scal, int n, LOCKSTEP_IN alpha, LOCKSTEP_OUT x, int step) {
    using namespace lockstep;
    blas_call call(handle);
    const auto to = elements(x, step > 0 ? at_least_0(n) : 0, leading(step));
    const auto factor = call.scalar(alpha);
    const auto xs = call.stage(to);
    if (call)
        cblas::scal(to.columns, factor, xs, 1);
    return call.write(to, xs);
}

LOCKSTEP_FUNCTION(copy, int n, LOCKSTEP_IN x, int x_step, LOCKSTEP_OUT y, int y_step) {
    using namespace lockstep;
    blas_call call(handle);
    const auto to = elements(y, at_least_0(n), y_step);
    const auto xs = call.stage(elements(x, to.columns, x_step)), ys = call.stage(to, false);
    if (call)
        cblas::copy(n, xs, packed(x_step), ys, packed(y_step));
    return call.write(to, ys);
}

LOCKSTEP_FUNCTION(swap, int n, LOCKSTEP_OUT x, int x_step, LOCKSTEP_OUT y, int y_step) {
    using namespace lockstep;
    blas_call call(handle);
    const auto first = elements(x, at_least_0(n), x_step),
               second = elements(y, at_least_0(n), y_step);
    const auto xs = call.stage(first), ys = call.stage(second);
    if (call)
        cblas::swap(n, xs, packed(x_step), ys, packed(y_step));
    call.write(first, xs);
    return call.write(second, ys);
}

LOCKSTEP_FUNCTION(dot, int n, LOCKSTEP_IN x, int x_step, LOCKSTEP_IN y, int y_step,
                  LOCKSTEP_OUT result) {
    using namespace lockstep;
    blas_call call(handle);
    const auto xs = call.stage(elements(x, at_least_0(n), x_step)),
               ys = call.stage(elements(y, at_least_0(n), y_step));
    return call.answer(result, call ? cblas::dot(n, xs, packed(x_step), ys, packed(y_step)) : 0);
}

// `value` is in terms of the copy `xs` of one element or more.
#define LOCKSTEP_MEASURE(name, T, value)                                                           \
    inline cublasStatus_t name(cublasHandle_t handle, int n, LOCKSTEP_IN x, int step, T *result) { \
        using namespace lockstep;                                                                  \
        blas_call call(handle);                                                                    \
        n = step > 0 ? at_least_0(n) : 0;                                                          \
        const auto xs = call.stage(elements(x, n, step));                                          \
        return call.answer(result, call && n ? T(value) : 0);                                      \
    }

LOCKSTEP_MEASURE(LOCKSTEP_CUBLAS(nrm2), LOCKSTEP_REAL, cblas::nrm2(n, xs, 1))
LOCKSTEP_MEASURE(LOCKSTEP_CUBLAS(asum), LOCKSTEP_REAL, cblas::asum(n, xs, 1))
LOCKSTEP_MEASURE(LOCKSTEP_CUBLAS_INDEX(amax), int, cblas::amax(n, xs, 1) + 1)

#undef LOCKSTEP_MEASURE

LOCKSTEP_FUNCTION(gemv, cublasOperation_t operation, int m, int n, LOCKSTEP_IN alpha, LOCKSTEP_IN a,
                  int lda, LOCKSTEP_IN x, int x_step, LOCKSTEP_IN beta, LOCKSTEP_OUT y,
                  int y_step) {
    using namespace lockstep;
    blas_call call(handle);
    call.require(x_step && y_step);
    const auto to = elements(y, operation ? n : m, y_step);
    const auto factor = call.scalar(alpha), kept = call.scalar(beta);
    const auto as = call.stage(matrix(a, m, n, lda)),
               xs = call.stage(elements(x, operation ? m : n, x_step));
    const auto ys = call.stage(to);
    if (call)
        cblas::gemv(cblas::by_columns, cblas::of(operation), m, n, factor, as, leading(m), xs,
                    packed(x_step), kept, ys, packed(y_step));
    return call.write(to, ys);
}

LOCKSTEP_FUNCTION(ger, int m, int n, LOCKSTEP_IN alpha, LOCKSTEP_IN x, int x_step, LOCKSTEP_IN y,
                  int y_step, LOCKSTEP_OUT a, int lda) {
    using namespace lockstep;
    blas_call call(handle);
    call.require(x_step && y_step);
    const auto to = matrix(a, m, n, lda);
    const auto factor = call.scalar(alpha);
    const auto xs = call.stage(elements(x, m, x_step)), ys = call.stage(elements(y, n, y_step)),
               as = call.stage(to);
    if (call)
        cblas::ger(cblas::by_columns, m, n, factor, xs, packed(x_step), ys, packed(y_step), as,
                   leading(m));
    return call.write(to, as);
}

LOCKSTEP_FUNCTION(geam, cublasOperation_t of_a, cublasOperation_t of_b, int m, int n,
                  LOCKSTEP_IN alpha, LOCKSTEP_IN a, int lda, LOCKSTEP_IN beta, LOCKSTEP_IN b,
                  int ldb, LOCKSTEP_OUT c, int ldc) {
    using namespace lockstep;
    blas_call call(handle);
    const auto to = matrix(c, m, n, ldc);
    const auto cs = call.stage(to, false);
    const auto add = [&](cublasOperation_t operation, LOCKSTEP_REAL factor, LOCKSTEP_IN term,
                         int distance) {
        const auto terms = call.stage(before(operation, term, m, n, distance), factor != 0);
        for (size_t column = 0; call && factor != 0 && column < size_t(n); column++)
            cblas::axpy(m, factor, terms + (operation ? column : column * m), operation ? n : 1,
                        cs + column * m, 1);
    };
    add(of_a, call.scalar(alpha), a, lda);
    add(of_b, call.scalar(beta), b, ldb);
    return call.write(to, cs);
}

LOCKSTEP_FUNCTION(syrk, cublasFillMode_t part, cublasOperation_t operation, int n, int k,
                  LOCKSTEP_IN alpha, LOCKSTEP_IN a, int lda, LOCKSTEP_IN beta, LOCKSTEP_OUT c,
                  int ldc) {
    using namespace lockstep;
    blas_call call(handle);
    const auto to = matrix(c, n, n, ldc);
    const auto from = before(operation, a, n, k, lda);
    const auto factor = call.scalar(alpha), kept = call.scalar(beta);
    const auto as = call.stage(from), cs = call.stage(to);
    if (call)
        cblas::syrk(cblas::by_columns, cblas::of(part), cblas::of(operation), n, k, factor, as,
                    leading(from.rows), kept, cs, leading(n));
    return call.write(to, cs);
}

LOCKSTEP_FUNCTION(trsm, cublasSideMode_t side, cublasFillMode_t part, cublasOperation_t operation,
                  cublasDiagType_t diagonal, int m, int n, LOCKSTEP_IN alpha, LOCKSTEP_IN a,
                  int lda, LOCKSTEP_OUT b, int ldb) {
    using namespace lockstep;
    blas_call call(handle);
    const int order = side == CUBLAS_SIDE_LEFT ? m : n;
    const auto to = matrix(b, m, n, ldb);
    const auto factor = call.scalar(alpha);
    const auto as = call.stage(matrix(a, order, order, lda)), bs = call.stage(to);
    if (call)
        cblas::trsm(cblas::by_columns, cblas::of(side), cblas::of(part), cblas::of(operation),
                    cblas::of(diagonal), m, n, factor, as, leading(order), bs, leading(m));
    return call.write(to, bs);
}

#undef LOCKSTEP_FUNCTION
#undef LOCKSTEP_OUT
#undef LOCKSTEP_IN
#undef LOCKSTEP_LETTER
#undef LOCKSTEP_CUBLAS_INDEX
#undef LOCKSTEP_CUBLAS
#undef LOCKSTEP_REAL
