// Where functions and variables live. Outside CUDA and HIP, these say nothing.

#pragma once

// Libraries test for this, and for the like in other headers, to learn what has been included.
#define __HOST_DEFINES_H__

#if defined(__clang__) && defined(__CUDACC__) || defined(__HIPCC__)
#define LOCKSTEP_CUDA_LANGUAGE 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device, section("lockstep.managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __grid_constant__
#define __maxnreg__(count)
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

#ifdef __cplusplus
#define LOCKSTEP_INLINE inline
#define LOCKSTEP_DEFAULT(value) = value
#else
#define LOCKSTEP_INLINE static __inline__
#define LOCKSTEP_DEFAULT(value)
#endif

#define LOCKSTEP_DEVICE __device__ inline
#define LOCKSTEP_BOTH __host__ __device__ LOCKSTEP_INLINE
// A template yields to a function of the same name that a program or its C library has.
#define LOCKSTEP_YIELDING template <int = 0>
