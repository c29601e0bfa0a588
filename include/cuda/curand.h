// cuRAND's API on the host, for C++. The numbers are made there, and copied to the device.

#pragma once

#include <vector>

#include "curand_kernel.h"

typedef enum curandStatus {
    CURAND_STATUS_SUCCESS = 0,
    CURAND_STATUS_VERSION_MISMATCH = 100,
    CURAND_STATUS_NOT_INITIALIZED,
    CURAND_STATUS_ALLOCATION_FAILED,
    CURAND_STATUS_TYPE_ERROR,
    CURAND_STATUS_OUT_OF_RANGE,
    CURAND_STATUS_LENGTH_NOT_MULTIPLE,
    CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
    CURAND_STATUS_LAUNCH_FAILURE = 201,
    CURAND_STATUS_PREEXISTING_FAILURE,
    CURAND_STATUS_INITIALIZATION_FAILED,
    CURAND_STATUS_ARCH_MISMATCH,
    CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;

typedef enum curandRngType {
    CURAND_RNG_PSEUDO_DEFAULT = 100,
    CURAND_RNG_PSEUDO_XORWOW = 101,
    CURAND_RNG_PSEUDO_MRG32K3A = 121,
    CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161
} curandRngType_t;
typedef enum curandOrdering {
    CURAND_ORDERING_PSEUDO_BEST = 100,
    CURAND_ORDERING_PSEUDO_DEFAULT,
    CURAND_ORDERING_PSEUDO_SEEDED,
    CURAND_ORDERING_PSEUDO_LEGACY,
    CURAND_ORDERING_PSEUDO_DYNAMIC
} curandOrdering_t;

typedef struct curandGenerator_st {
    curandRngType_t type;
    bool is_for_host;
    cudaStream_t stream;
    unsigned long long seed, offset;
    curandStateXORWOW_t xorwow;
    curandStateMRG32k3a_t recursive;
    curandStatePhilox4_32_10_t philox;
} *curandGenerator_t;

// So the distributions take a generator as their state.
struct lockstep_generator_state : lockstep_spare_normal {
    curandGenerator_t generator;
};

inline unsigned curand(lockstep_generator_state *state) {
    curandGenerator_st &it = *state->generator;
    return it.type == CURAND_RNG_PSEUDO_PHILOX4_32_10 ? curand(&it.philox)
           : it.type == CURAND_RNG_PSEUDO_MRG32K3A    ? curand(&it.recursive)
                                                      : curand(&it.xorwow);
}

namespace lockstep {

inline curandStatus_t restart(curandGenerator_t it, unsigned long long seed,
                              unsigned long long offset) {
    it->seed = seed, it->offset = offset;
    if (it->type == CURAND_RNG_PSEUDO_PHILOX4_32_10)
        curand_init(seed, 0, offset, &it->philox);
    else if (it->type == CURAND_RNG_PSEUDO_MRG32K3A)
        curand_init(seed, 0, offset, &it->recursive);
    else
        curand_init(seed, 0, offset, &it->xorwow);
    return CURAND_STATUS_SUCCESS;
}

inline curandStatus_t create(curandGenerator_t *generator, curandRngType_t type, bool is_for_host) {
    if (type > CURAND_RNG_PSEUDO_XORWOW && type != CURAND_RNG_PSEUDO_MRG32K3A &&
        type != CURAND_RNG_PSEUDO_PHILOX4_32_10)
        return CURAND_STATUS_TYPE_ERROR;
    *generator = new curandGenerator_st();
    (*generator)->type = type, (*generator)->is_for_host = is_for_host;
    return restart(*generator, 0, 0);
}

template <class T, class Draw>
curandStatus_t generate(curandGenerator_t generator, T *to, size_t count, Draw draw) {
    cudaStreamCaptureStatus capture;
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    // A graph would read the numbers after they are gone.
    if (cudaStreamIsCapturing(generator->stream, &capture) || capture)
        return CURAND_STATUS_PREEXISTING_FAILURE;
    lockstep_generator_state state = lockstep_generator_state();
    state.generator = generator;
    std::vector<T> staged(generator->is_for_host ? 0 : count);
    T *const numbers = generator->is_for_host ? to : staged.data();
    for (size_t index = 0; index < count; index++)
        numbers[index] = draw(&state);
    const bool fails = cudaMemcpyAsync(to, numbers, staged.size() * sizeof(T), cudaMemcpyDefault,
                                       generator->stream);
    return fails ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;
}

} // namespace lockstep

inline curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
    return lockstep::create(generator, type, false);
}
inline curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator,
                                                curandRngType_t type) {
    return lockstep::create(generator, type, true);
}

#define LOCKSTEP_WITH_GENERATOR(result) return generator ? (result) : CURAND_STATUS_NOT_INITIALIZED

inline curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
    LOCKSTEP_WITH_GENERATOR((delete generator, CURAND_STATUS_SUCCESS));
}
inline curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
    LOCKSTEP_WITH_GENERATOR((generator->stream = stream, CURAND_STATUS_SUCCESS));
}
inline curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                         unsigned long long seed) {
    LOCKSTEP_WITH_GENERATOR(lockstep::restart(generator, seed, generator->offset));
}
inline curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator,
                                               unsigned long long offset) {
    LOCKSTEP_WITH_GENERATOR(lockstep::restart(generator, generator->seed, offset));
}
// There is one order, and it is the same for the host and the device.
inline curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t) {
    LOCKSTEP_WITH_GENERATOR(lockstep::restart(generator, generator->seed, generator->offset));
}

#undef LOCKSTEP_WITH_GENERATOR

#define LOCKSTEP_GENERATE(number)                                                                  \
    return lockstep::generate(generator, to, count,                                                \
                              [=](lockstep_generator_state *state) { return number; })

inline curandStatus_t curandGenerate(curandGenerator_t generator, unsigned *to, size_t count) {
    LOCKSTEP_GENERATE(curand(state));
}
inline curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned *to, size_t count,
                                            double mean) {
    LOCKSTEP_GENERATE(curand_poisson(state, mean));
}

#define LOCKSTEP_REAL(T, Name, suffix)                                                             \
    inline curandStatus_t curandGenerateUniform##Name(curandGenerator_t generator, T *to,          \
                                                      size_t count) {                              \
        LOCKSTEP_GENERATE(curand_uniform##suffix(state));                                          \
    }                                                                                              \
    inline curandStatus_t curandGenerateNormal##Name(curandGenerator_t generator, T *to,           \
                                                     size_t count, T mean, T deviation) {          \
        if (count % 2)                                                                             \
            return CURAND_STATUS_LENGTH_NOT_MULTIPLE;                                              \
        LOCKSTEP_GENERATE(mean + deviation * curand_normal##suffix(state));                        \
    }                                                                                              \
    inline curandStatus_t curandGenerateLogNormal##Name(curandGenerator_t generator, T *to,        \
                                                        size_t count, T mean, T deviation) {       \
        if (count % 2)                                                                             \
            return CURAND_STATUS_LENGTH_NOT_MULTIPLE;                                              \
        LOCKSTEP_GENERATE(curand_log_normal##suffix(state, mean, deviation));                      \
    }

LOCKSTEP_REAL(float, , )
LOCKSTEP_REAL(double, Double, _double)

#undef LOCKSTEP_REAL
#undef LOCKSTEP_GENERATE
