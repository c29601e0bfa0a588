// Atomic functions, which are all relaxed, and loads and stores with hints for the caches.

#pragma once

#include "threads.hpp"

extern "C" __device__ void *__lockstep_scoped_generic(const volatile void *object, int scope);

namespace lockstep {

// The object, for one atomic operation of this scope.
template <class T> __device__ T *within(scope reach, T *object) {
    return static_cast<T *>(__lockstep_scoped_generic(object, reach));
}

template <class T> __device__ T compare_and_swap(scope reach, T *object, T expected, T desired) {
    __atomic_compare_exchange(within(reach, object), &expected, &desired, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
    return expected;
}

template <class T, class Change> __device__ T update(scope reach, T *object, Change change) {
    T old, next;
    __atomic_load(within(reach, object), &old, __ATOMIC_RELAXED);
    do
        next = change(old);
    while (!__atomic_compare_exchange(within(reach, object), &old, &next, false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED));
    return old;
}

template <class T> __device__ T exchange(scope reach, T *object, T value) {
    T old;
    __atomic_exchange(within(reach, object), &value, &old, __ATOMIC_RELAXED);
    return old;
}

template <class T> struct same {
    using type = T;
};

} // namespace lockstep

// `result` may use `object`, `value` and `reach`.
#define LOCKSTEP_IN_SCOPE(T, name, scope, result)                                                  \
    LOCKSTEP_YIELDING __device__ T name(T *object, T value) {                                      \
        constexpr auto reach = lockstep::scope;                                                    \
        return result;                                                                             \
    }
#define LOCKSTEP_ATOMIC(T, name, result)                                                           \
    LOCKSTEP_IN_SCOPE(T, name, device_scope, result)                                               \
    LOCKSTEP_IN_SCOPE(T, name##_block, block_scope, result)                                        \
    LOCKSTEP_IN_SCOPE(T, name##_system, system_scope, result)
#define LOCKSTEP_FETCH(T, name, operation)                                                         \
    LOCKSTEP_ATOMIC(                                                                               \
        T, name,                                                                                   \
        __atomic_fetch_##operation(lockstep::within(reach, object), value, __ATOMIC_RELAXED))

#define LOCKSTEP_SWAP(T, name, scope)                                                              \
    LOCKSTEP_YIELDING __device__ T name(T *object, T expected, T desired) {                        \
        return lockstep::compare_and_swap(lockstep::scope, object, expected, desired);             \
    }
#define LOCKSTEP_SWAPS(T)                                                                          \
    LOCKSTEP_SWAP(T, atomicCAS, device_scope)                                                      \
    LOCKSTEP_SWAP(T, atomicCAS_block, block_scope)                                                 \
    LOCKSTEP_SWAP(T, atomicCAS_system, system_scope)

#define LOCKSTEP_ORDERED(T)                                                                        \
    LOCKSTEP_FETCH(T, atomicSub, sub)                                                              \
    LOCKSTEP_FETCH(T, atomicMin, min)                                                              \
    LOCKSTEP_FETCH(T, atomicMax, max)
#define LOCKSTEP_NUMBER(T)                                                                         \
    LOCKSTEP_FETCH(T, atomicAdd, add)                                                              \
    LOCKSTEP_ATOMIC(T, atomicExch, lockstep::exchange(reach, object, value))
#define LOCKSTEP_INTEGER(T)                                                                        \
    LOCKSTEP_NUMBER(T)                                                                             \
    LOCKSTEP_ORDERED(T)                                                                            \
    LOCKSTEP_SWAPS(T)                                                                              \
    LOCKSTEP_FETCH(T, atomicAnd, and)                                                              \
    LOCKSTEP_FETCH(T, atomicOr, or)                                                                \
    LOCKSTEP_FETCH(T, atomicXor, xor)

LOCKSTEP_INTEGER(int)
LOCKSTEP_INTEGER(unsigned)
LOCKSTEP_INTEGER(long long)
LOCKSTEP_INTEGER(unsigned long long)
LOCKSTEP_NUMBER(float)
LOCKSTEP_NUMBER(double)
LOCKSTEP_SWAPS(unsigned short)
LOCKSTEP_ATOMIC(unsigned, atomicInc, lockstep::update(reach, object, [=](unsigned old) {
                    return old >= value ? 0 : old + 1;
                }))
LOCKSTEP_ATOMIC(unsigned, atomicDec, lockstep::update(reach, object, [=](unsigned old) {
                    return old == 0 || old > value ? value : old - 1;
                }))

#ifdef __HIPCC__
LOCKSTEP_INTEGER(unsigned long)
LOCKSTEP_ORDERED(float)
LOCKSTEP_ORDERED(double)
LOCKSTEP_SWAPS(float)
LOCKSTEP_SWAPS(double)
#endif

#undef LOCKSTEP_INTEGER
#undef LOCKSTEP_NUMBER
#undef LOCKSTEP_ORDERED
#undef LOCKSTEP_SWAPS
#undef LOCKSTEP_SWAP
#undef LOCKSTEP_FETCH
#undef LOCKSTEP_ATOMIC
#undef LOCKSTEP_IN_SCOPE

template <class T> __device__ T __ldg(const T *from) { return *from; }
template <class T> __device__ T __ldca(const T *from) { return *from; }
template <class T> __device__ T __ldcs(const T *from) { return *from; }
template <class T> __device__ T __ldlu(const T *from) { return *from; }
template <class T> __device__ void __stwb(T *to, typename lockstep::same<T>::type value) {
    *to = value;
}
template <class T> __device__ void __stcs(T *to, typename lockstep::same<T>::type value) {
    *to = value;
}

// These pass by the first cache, so programs use them for what other blocks write.
template <class T> __device__ T __ldcg(const T *from) {
    if constexpr (__is_scalar(T))
        return *static_cast<const volatile T *>(from);
    else
        return *from;
}
template <class T> __device__ void __stcg(T *to, typename lockstep::same<T>::type value) {
    if constexpr (__is_scalar(T))
        *static_cast<volatile T *>(to) = value;
    else
        *to = value;
}
template <class T> __device__ T __ldcv(const T *from) { return __ldcg(from); }
template <class T> __device__ void __stwt(T *to, typename lockstep::same<T>::type value) {
    __stcg(to, value);
}
