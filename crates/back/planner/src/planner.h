// The planner's interface. lib.rs describes the functions, and names the Rust twin of each struct.

#pragma once

#include "types.h"

struct grid {
    u64 global[3], local[3], offset[3], dimensions;
};

struct launch_context {
    struct grid grid;
    const char *arguments;
    char *variables;
    u64 shared_bytes, scratch_bytes;
    const void *host, *host_state;
    u64 is_fresh;
};

struct frame {
    u64 axis, lanes, tile[2], rows, is_linear;
    u64 align, local_arguments, record_bytes, shared_records;
};

struct grid_facts {
    u64 local[3], small_grid, zero_offset;
};

_Static_assert(sizeof(struct launch_context) == 17 * 8, "as in lib.rs");
_Static_assert(sizeof(struct frame) == 10 * 8, "as in lib.rs");
_Static_assert(sizeof(struct grid_facts) == 5 * 8, "as in lib.rs");

void lockstep_suggest_group(const u64 global[3], u64 threads, u64 local[3]);
void lockstep_grid_facts(const struct grid *grid, struct grid_facts *facts);
int lockstep_facts_imply(const struct grid_facts *known, const struct grid_facts *wanted);
void lockstep_lay_out(struct launch_context *context, const struct frame *frame, u64 threads,
                      u64 local_argument_bytes);

static inline u64 least(u64 a, u64 b) { return a < b ? a : b; }
static inline u64 most(u64 a, u64 b) { return a < b ? b : a; }
static inline u64 parts(u64 size, u64 part) { return size / part + (size % part != 0); }
static inline u64 rounded(u64 size, u64 part) { return parts(size, part) * part; }
