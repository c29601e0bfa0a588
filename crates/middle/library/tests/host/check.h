// For programs that run the library's functions on the host. They call them by mangled name.

#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Gives the library's function `name`, with these Itanium parameter codes, a local declaration.
// The test harness fills in the length of the name.
#define BUILT_IN(Result, name, codes, ...)                                                         \
    extern Result library_##name##_##codes(__VA_ARGS__) __asm__("_Z?" #name "?" #codes)

static int failures;

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition) && failures++ < 100)                                                      \
            printf(__VA_ARGS__), puts("");                                                         \
    } while (0)

static uint64_t random_bits(void) {
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

// `SAMPLES` in the environment asks for a longer run.
static long samples(void) { return getenv("SAMPLES") ? atol(getenv("SAMPLES")) : 20000; }
