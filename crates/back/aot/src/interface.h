#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef LOCKSTEP_AOT_VERSION
#define LOCKSTEP_AOT_VERSION 1

enum lockstep_aot_status {
    LOCKSTEP_AOT_OK = 0,
    /* The dimensions, the sizes or the group are not possible, or not what the kernel requires. */
    LOCKSTEP_AOT_BAD_RANGE = 1,
    LOCKSTEP_AOT_TOO_MUCH_LOCAL_MEMORY = 2,
    LOCKSTEP_AOT_OUT_OF_MEMORY = 3
};

/* The work-items of a launch. The first dimension varies fastest, which in SYCL is the last. */
typedef struct lockstep_aot_range {
    /* 1, 2 or 3. Sizes beyond that are ignored. */
    uint32_t dimensions;
    size_t global[3];
    /* Zeros leave the size of a group to the kernel. */
    size_t local[3];
    size_t offset[3];
} lockstep_aot_range;

/* A launch that is ready to run. It refers to its arguments, which must stay in place. */
typedef struct lockstep_aot_plan {
    /* How many groups there are to run. */
    uint64_t groups;
    /* The memory that each running thread needs for itself, at any alignment. */
    size_t scratch_bytes;
    uint64_t internal[30];
} lockstep_aot_plan;

#endif
