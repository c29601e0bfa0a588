// The planner's interface. The Rust files describe the functions, and have a twin of each struct.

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
    u64 axis, lanes, tile[2], rows, is_linear, is_tall;
    u64 align, local_arguments, record_bytes, shared_records;
};

struct grid_facts {
    u64 local[3], small_grid, zero_offset;
};

enum {
    COMBINE_ADD,
    COMBINE_AND,
    COMBINE_OR,
    COMBINE_XOR,
    COMBINE_UNSIGNED_MIN,
    COMBINE_UNSIGNED_MAX,
    COMBINE_SIGNED_MIN,
    COMBINE_SIGNED_MAX,
    COMBINE_FLOATS,
};

struct copy {
    u64 pointer, record, op, word_bytes, identity;
};

_Static_assert(sizeof(struct copy) == 5 * 8, "as in copies.rs");
_Static_assert(sizeof(struct launch_context) == 17 * 8, "as in lib.rs");
_Static_assert(sizeof(struct frame) == 11 * 8, "as in lib.rs");
_Static_assert(sizeof(struct grid_facts) == 5 * 8, "as in lib.rs");

void lockstep_suggest_group(const u64 global[3], u64 threads, u64 local[3]);
void lockstep_grid_facts(const struct grid *grid, struct grid_facts *facts);
int lockstep_facts_imply(const struct grid_facts *known, const struct grid_facts *wanted);
void lockstep_lay_out(struct launch_context *context, const struct frame *frame, u64 threads,
                      u64 local_argument_bytes);

u64 lockstep_guess_copy_size(u64 items);
u64 lockstep_fit_copy_size(const struct copy *copy, const char *arguments, const u64 *pointers,
                           u64 pointer_count, u64 size);
void lockstep_begin_copy(const struct copy *copy, char *arguments, void *room, u64 start, u64 size);
void lockstep_merge_copy(const struct copy *copy, const char *arguments);

static inline u64 least(u64 a, u64 b) { return a < b ? a : b; }
static inline u64 most(u64 a, u64 b) { return a < b ? b : a; }
static inline u64 parts(u64 size, u64 part) { return size / part + (size % part != 0); }
static inline u64 rounded(u64 size, u64 part) { return parts(size, part) * part; }
