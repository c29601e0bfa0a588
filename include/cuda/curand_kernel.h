// cuRAND's common generators, for kernels and for the host.
//
// Philox gives cuRAND's bits. XORWOW and MRG32k3a are the published generators, but start from a
// hash of the seed and the subsequence, so their numbers are as good and not the same.

#pragma once

#include <math.h>

#include "cuda_runtime.h"

// The second of a pair of normal numbers.
struct lockstep_spare_normal {
    bool has_spare, has_spare_double;
    float spare;
    double spare_double;
};

typedef struct curandStatePhilox4_32_10 : lockstep_spare_normal {
    unsigned long long key, block, subsequence;
    uint4 output;
    unsigned used;
} curandStatePhilox4_32_10_t;

typedef struct curandStateXORWOW : lockstep_spare_normal {
    unsigned words[5], counter;
} curandStateXORWOW_t, curandState_t, curandState;

typedef struct curandStateMRG32k3a : lockstep_spare_normal {
    unsigned first[3], second[3];
} curandStateMRG32k3a_t;

namespace lockstep {

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).
LOCKSTEP_BOTH uint4 philox(unsigned long long key, unsigned long long low,
                           unsigned long long high) {
    uint4 x = {unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32)};
    uint2 keys = {unsigned(key), unsigned(key >> 32)};
    for (int round = 0; round < 10; round++) {
        const unsigned long long left = 0xD2511F53ull * x.x, right = 0xCD9E8D57ull * x.z;
        x = {unsigned(right >> 32) ^ x.y ^ keys.x, unsigned(right),
             unsigned(left >> 32) ^ x.w ^ keys.y, unsigned(left)};
        keys = {keys.x + 0x9E3779B9, keys.y + 0xBB67AE85};
    }
    return x;
}

constexpr long long first_modulus = 4294967087, second_modulus = 4294944443;

// Both in (0, 1].
LOCKSTEP_BOTH float uniform(unsigned bits) {
    return float(bits) / 4294967296.0f + 1 / 8589934592.0f;
}
LOCKSTEP_BOTH double uniform(unsigned low, unsigned high) {
    return (double(low ^ (unsigned long long)high << 21) + 0.5) / 9007199254740992.0;
}

// Box and Muller's transformation.
template <class Pair, class T> __host__ __device__ Pair normal_pair(T first, T second) {
    const T radius = sqrt(-2 * log(first)), angle = T(2 * M_PI) * second;
    return {radius * sin(angle), radius * cos(angle)};
}

} // namespace lockstep

LOCKSTEP_BOTH void skipahead(unsigned long long count, curandStatePhilox4_32_10_t *state) {
    state->block += count / 4 + (state->used + count % 4) / 4;
    state->used = (state->used + count % 4) % 4;
    state->output = lockstep::philox(state->key, state->block, state->subsequence);
}

LOCKSTEP_BOTH void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10_t *state) {
    state->subsequence += count;
    skipahead(0, state);
}

LOCKSTEP_BOTH unsigned curand(curandStatePhilox4_32_10_t *state) {
    const uint4 output = state->output;
    const unsigned used = state->used++;
    if (used == 3)
        skipahead(0, state);
    return used == 0 ? output.x : used == 1 ? output.y : used == 2 ? output.z : output.w;
}

// Marsaglia's (2003).
LOCKSTEP_BOTH unsigned curand(curandStateXORWOW_t *state) {
    unsigned *const words = state->words;
    const unsigned oldest = words[0] ^ words[0] >> 2;
    for (int index = 0; index < 4; index++)
        words[index] = words[index + 1];
    words[4] ^= words[4] << 4 ^ oldest ^ oldest << 1;
    return words[4] + (state->counter += 362437);
}

// L'Ecuyer's (1999).
LOCKSTEP_BOTH unsigned curand(curandStateMRG32k3a_t *state) {
    using namespace lockstep;
    unsigned *const x = state->first, *const y = state->second;
    const long long first = (1403580ll * x[1] + 810728 * (first_modulus - x[0])) % first_modulus;
    const long long second = (527612ll * y[2] + 1370589 * (second_modulus - y[0])) % second_modulus;
    x[0] = x[1], x[1] = x[2], x[2] = unsigned(first);
    y[0] = y[1], y[1] = y[2], y[2] = unsigned(second);
    return unsigned(double(first >= second ? first - second : first - second + first_modulus) *
                    (4294967296.0 / first_modulus));
}

// For these two it takes a step for each number.
template <class State> __host__ __device__ void skipahead(unsigned long long count, State *state) {
    for (; count; count--)
        curand(state);
}

LOCKSTEP_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence,
                               unsigned long long offset, curandStatePhilox4_32_10_t *state) {
    *state = curandStatePhilox4_32_10_t();
    state->key = seed, state->subsequence = subsequence;
    skipahead(offset, state);
}

LOCKSTEP_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence,
                               unsigned long long offset, curandStateXORWOW_t *state) {
    const uint4 a = lockstep::philox(seed, 0, subsequence),
                b = lockstep::philox(seed, 1, subsequence);
    *state = curandStateXORWOW_t();
    state->words[0] = a.x | 1, state->words[1] = a.y, state->words[2] = a.z, state->words[3] = a.w;
    state->words[4] = b.x, state->counter = b.y;
    skipahead(offset, state);
}

LOCKSTEP_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence,
                               unsigned long long offset, curandStateMRG32k3a_t *state) {
    *state = curandStateMRG32k3a_t();
    for (int index = 0; index < 3; index++) {
        const uint4 bits = lockstep::philox(seed, index, subsequence);
        state->first[index] = bits.x / 2 + 1, state->second[index] = bits.y / 2 + 1;
    }
    skipahead(offset, state);
}

#define LOCKSTEP_DISTRIBUTION template <class State> __host__ __device__

LOCKSTEP_DISTRIBUTION uint4 curand4(State *state) {
    return {curand(state), curand(state), curand(state), curand(state)};
}
LOCKSTEP_DISTRIBUTION float curand_uniform(State *state) {
    return lockstep::uniform(curand(state));
}
LOCKSTEP_DISTRIBUTION float4 curand_uniform4(State *state) {
    return {curand_uniform(state), curand_uniform(state), curand_uniform(state),
            curand_uniform(state)};
}
LOCKSTEP_DISTRIBUTION double curand_uniform_double(State *state) {
    const unsigned low = curand(state);
    return lockstep::uniform(low, curand(state));
}
LOCKSTEP_DISTRIBUTION double2 curand_uniform2_double(State *state) {
    return {curand_uniform_double(state), curand_uniform_double(state)};
}

#define LOCKSTEP_NORMAL(T, suffix)                                                                 \
    LOCKSTEP_DISTRIBUTION T##2 curand_normal2##suffix(State *state) {                              \
        const T first = curand_uniform##suffix(state);                                             \
        return lockstep::normal_pair<T##2>(first, curand_uniform##suffix(state));                  \
    }                                                                                              \
    LOCKSTEP_DISTRIBUTION T curand_normal##suffix(State *state) {                                  \
        if (!(state->has_spare##suffix ^= true))                                                   \
            return state->spare##suffix;                                                           \
        const T##2 pair = curand_normal2##suffix(state);                                           \
        state->spare##suffix = pair.y;                                                             \
        return pair.x;                                                                             \
    }                                                                                              \
    LOCKSTEP_DISTRIBUTION T curand_log_normal##suffix(State *state, T mean, T deviation) {         \
        return exp(mean + deviation * curand_normal##suffix(state));                               \
    }

LOCKSTEP_NORMAL(float, )
LOCKSTEP_NORMAL(double, _double)

#undef LOCKSTEP_NORMAL

LOCKSTEP_DISTRIBUTION float4 curand_normal4(State *state) {
    const float2 first = curand_normal2(state), second = curand_normal2(state);
    return {first.x, first.y, second.x, second.y};
}

// Small means count arrivals. Others use Hoermann's transformed rejection (1993).
LOCKSTEP_DISTRIBUTION unsigned curand_poisson(State *state, double mean) {
    if (!(mean >= 10)) {
        unsigned count = 0;
        for (double left = exp(mean); (left *= curand_uniform_double(state)) > 1;)
            count++;
        return count;
    }
    const double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    for (;;) {
        const double u = curand_uniform_double(state) - 0.5, v = curand_uniform_double(state),
                     edge = 0.5 - fabs(u);
        const double count = floor((2 * a / edge + b) * u + mean + 0.43);
        const double hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
        if (count >= 0 && log(hat) <= count * log(mean) - mean - lgamma(count + 1))
            return unsigned(count);
    }
}

#undef LOCKSTEP_DISTRIBUTION
