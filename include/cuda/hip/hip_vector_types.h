// The operators that HIP's vectors have and CUDA's lack. They yield to a program's own.

#pragma once

#include "../vector_types.h"

#ifdef __cplusplus

#include <type_traits>

namespace lockstep {

template <class Vector> struct vector_traits {};

#define LOCKSTEP_VECTOR(name, size)                                                                \
    template <> struct vector_traits<name##size> {                                                 \
        using type = name##size;                                                                   \
        using element = decltype(type::x);                                                         \
        static constexpr int count = size;                                                         \
    };
#define LOCKSTEP_VECTORS(name)                                                                     \
    LOCKSTEP_VECTOR(name, 1)                                                                       \
    LOCKSTEP_VECTOR(name, 2) LOCKSTEP_VECTOR(name, 3) LOCKSTEP_VECTOR(name, 4)

LOCKSTEP_VECTORS(char)
LOCKSTEP_VECTORS(uchar)
LOCKSTEP_VECTORS(short)
LOCKSTEP_VECTORS(ushort)
LOCKSTEP_VECTORS(int)
LOCKSTEP_VECTORS(uint)
LOCKSTEP_VECTORS(long)
LOCKSTEP_VECTORS(ulong)
LOCKSTEP_VECTORS(longlong)
LOCKSTEP_VECTORS(ulonglong)
LOCKSTEP_VECTORS(float)
LOCKSTEP_VECTORS(double)

#undef LOCKSTEP_VECTORS
#undef LOCKSTEP_VECTOR

template <class Vector> using vector = typename vector_traits<Vector>::type;
template <class Vector> using element = typename vector_traits<Vector>::element;

// The vector among two operands, of which the other is the same or a number.
template <class X, class Y>
using common_vector = vector<typename std::conditional<
    std::is_arithmetic<X>::value, Y,
    typename std::conditional<std::is_arithmetic<Y>::value || std::is_same<X, Y>::value, X,
                              void>::type>::type>;

template <class Vector> __host__ __device__ element<Vector> element_of(const Vector &x, int index) {
    return (&x.x)[index];
}
template <class Vector> __host__ __device__ element<Vector> element_of(element<Vector> x, int) {
    return x;
}

template <class Vector, class Make> __host__ __device__ Vector of_elements(Make make) {
    Vector result;
    for (int index = 0; index < vector_traits<Vector>::count; index++)
        (&result.x)[index] = make(index);
    return result;
}

} // namespace lockstep

#define LOCKSTEP_BINARY(sign)                                                                      \
    template <class X, class Y, class Vector = lockstep::common_vector<X, Y>>                      \
    __host__ __device__ Vector operator sign(const X &x, const Y &y) {                             \
        using namespace lockstep;                                                                  \
        return of_elements<Vector>([&](int index) {                                                \
            return element_of<Vector>(x, index) sign element_of<Vector>(y, index);                 \
        });                                                                                        \
    }                                                                                              \
    template <class X, class Y, class = lockstep::common_vector<X, Y>>                             \
    __host__ __device__ lockstep::vector<X> &operator sign## = (X & x, const Y &y) {               \
        return x = x sign y;                                                                       \
    }
#define LOCKSTEP_UNARY(sign)                                                                       \
    template <class X> __host__ __device__ lockstep::vector<X> operator sign(const X &x) {         \
        return lockstep::of_elements<X>(                                                           \
            [&](int index) { return sign lockstep::element_of(x, index); });                       \
    }

LOCKSTEP_BINARY(+)
LOCKSTEP_BINARY(-)
LOCKSTEP_BINARY(*)
LOCKSTEP_BINARY(/)
LOCKSTEP_BINARY(%)
LOCKSTEP_BINARY(&)
LOCKSTEP_BINARY(|)
LOCKSTEP_BINARY(^)
LOCKSTEP_BINARY(<<)
LOCKSTEP_BINARY(>>)
LOCKSTEP_UNARY(-)
LOCKSTEP_UNARY(~)

#undef LOCKSTEP_UNARY
#undef LOCKSTEP_BINARY

template <class X, class = lockstep::vector<X>>
__host__ __device__ bool operator==(const X &x, const X &y) {
    bool are_equal = true;
    for (int index = 0; index < lockstep::vector_traits<X>::count; index++)
        are_equal &= lockstep::element_of(x, index) == lockstep::element_of(y, index);
    return are_equal;
}
template <class X, class = lockstep::vector<X>>
__host__ __device__ bool operator!=(const X &x, const X &y) {
    return !(x == y);
}

#endif
