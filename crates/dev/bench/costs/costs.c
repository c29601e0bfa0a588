// Measures the entries of the vectorizer's table of costs (simd/src/cost_table.rs) on this machine:
//
//   clang-22 -O2 -march=native -pthread costs.c -o costs && ./costs
//
// Each is the least time of many runs on data in the first cache, in quarters of a cycle. Where
// operations overlap, real code keeps about two thirds of that pace, and the table allows for it.

#include <immintrin.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { WORDS = 2048, TURNS = 4096, COPIES = 8, RUNS = 200 };

// Makes the compiler compute a value, and forget what it is.
#define KEEP(value) __asm__ volatile("" : "+r"(value))
#define KEEP_VECTOR(value) __asm__ volatile("" : "+x"(value))

static _Alignas(64) int words[2 * WORDS];
static _Alignas(64) int indices[WORDS];
static _Alignas(64) atomic_int shared_word;
static _Alignas(64) atomic_bool is_over;

// Defines a function that runs the statements TURNS * COPIES times, for `at` in steps of a vector.
#define PROBE(name, ...)                                                                           \
    static void name(void) {                                                                       \
        long chain = 1;                                                                            \
        __m256 vector = _mm256_set1_ps(1.5f);                                                      \
        for (int turn = 0; turn < TURNS; turn++) {                                                 \
            long first = turn * 8 * COPIES % WORDS;                                                \
            _Pragma("unroll") for (int copy = 0; copy < COPIES; copy++) {                          \
                __attribute__((unused)) const long at = first + 8 * copy;                          \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
            __asm__ volatile("" ::: "memory");                                                     \
        }                                                                                          \
        KEEP(chain);                                                                               \
        KEEP_VECTOR(vector);                                                                       \
    }

static inline __m256i load(const int *from) { return _mm256_load_si256((const __m256i *)from); }
static inline void use(__m256i vector) { KEEP_VECTOR(vector); }

// Lanes that are loaded one by one, from addresses in a vector.
static inline __m256i by_lane(__m256i places) {
    KEEP_VECTOR(places);
    __v8si lanes = (__v8si)places, result;
#pragma unroll
    for (int lane = 0; lane < 8; lane++) {
        int place = lanes[lane];
        KEEP(place);
        result[lane] = words[place];
    }
    return (__m256i)result;
}

static inline __m256i by_stride(const int *from) {
    return _mm256_setr_epi32(from[0], from[9], from[18], from[27], from[36], from[45], from[54],
                             from[63]);
}

static inline __m256i only_active(__m256i places) {
    return _mm256_and_si256(places, _mm256_cmpgt_epi32(places, _mm256_set1_epi32(WORDS / 2)));
}

static inline __m256i of_two(const int *from, __m256i places) {
    __m256 low = (__m256)_mm256_permutevar8x32_epi32(load(from), places);
    __m256 high = (__m256)_mm256_permutevar8x32_epi32(load(from + 8), places);
    return (__m256i)_mm256_blendv_ps(low, high, (__m256)places);
}

// No processor shortens a chain of rotations, so each takes one cycle.
PROBE(cycle, __asm__ volatile("rol $1, %0" : "+r"(chain)))
PROBE(scalar_load, int word = words[at]; KEEP(word))
PROBE(vector, use(load(words + at)))
PROBE(shuffled_load,
      use((__m256i)__builtin_shufflevector((__v8si)load(words + at), (__v8si)load(indices + at), 0,
                                           2, 4, 6, 8, 10, 12, 14)))
PROBE(strided_lanes, use(by_stride(words + at)))
PROBE(loose_lanes, use(by_lane(load(indices + at))))
PROBE(masked_lanes, use(by_lane(only_active(load(indices + at)))))
PROBE(gather, use(_mm256_i32gather_epi32(words, load(indices + at), 4)))
#ifdef __AVX512VL__
PROBE(scatter, _mm256_i32scatter_epi32(words, load(indices + at), (__m256i)vector, 4))
PROBE(permutation,
      use(_mm256_permutex2var_epi32(load(words + at), (__m256i)vector, load(words + at + 8))))
#else
PROBE(permutation, use(of_two(words + at, (__m256i)vector)))
#endif
PROBE(integer_division, int quotient = (words[at] | 1 << 20) / (indices[at] + 1); KEEP(quotient))
PROBE(float_division, float quotient = vector[0] / (float)(indices[at] + 1); KEEP_VECTOR(quotient))
PROBE(lane_atomic, words[indices[at]]++)
PROBE(contended_atomic, atomic_fetch_add(&shared_word, 1))
PROBE(vector_latency, vector = (__m256)_mm256_add_epi32((__m256i)vector, (__m256i)vector);
      KEEP_VECTOR(vector))

static void *contend(void *unused) {
    while (!is_over)
        atomic_fetch_add(&shared_word, 1);
    return unused;
}

static double seconds(void (*probe)(void), int runs) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int run = 0; run < runs; run++)
        probe();
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec)) / runs;
}

static double least_seconds(void (*probe)(void)) {
    double least = seconds(probe, 1);
    for (int run = 1; run < RUNS; run++)
        least = __builtin_fmin(least, seconds(probe, 1));
    return least;
}

static void print(const char *name, double time) {
    printf("%s: %.0f,\n", name, 4 * time / least_seconds(cycle));
}

#define MEASURE(probe) print(#probe, 1.5 * least_seconds(probe))
#define MEASURE_SERIAL(probe) print(#probe, least_seconds(probe))

int main(void) {
    for (unsigned i = 0; i < WORDS; i++)
        indices[i] = i * 2654435761u >> 21;
    MEASURE(scalar_load);
    MEASURE(vector);
    MEASURE(shuffled_load);
    MEASURE(strided_lanes);
    MEASURE(loose_lanes);
    MEASURE(masked_lanes);
    MEASURE(gather);
#ifdef __AVX512VL__
    MEASURE(scatter);
#endif
    MEASURE(permutation);
    MEASURE_SERIAL(integer_division);
    MEASURE_SERIAL(float_division);
    MEASURE(lane_atomic);
    MEASURE_SERIAL(vector_latency);

    // The mean counts here, since the least time is that of a run without the other thread.
    pthread_t other;
    if (pthread_create(&other, NULL, contend, NULL))
        return 1;
    const double contended = seconds(contended_atomic, RUNS);
    is_over = 1;
    pthread_join(other, NULL);
    print("contended_atomic", contended);
}
