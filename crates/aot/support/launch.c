// Plans and runs a launch, as the driver does for code that it compiles itself.

#include "types.h"

// As in the header that `lockstep compile` writes.
enum { OK, BAD_RANGE, TOO_MUCH_LOCAL_MEMORY };

struct range {
    u32 dimensions;
    u64 global[3], local[3], offset[3];
};

// `lockstep_simd::Context`
struct context {
    u64 global[3], local[3], offset[3], dimensions;
    const char *arguments;
    char *variables;
    u64 records, bytes;
    const void *host, *host_state;
    u64 is_fresh;
};

// The object's tables, which src/object.rs writes.
struct variant {
    void (*run_groups)(const struct context *, char *scratch, u64 first, u64 end);
    // The processor must be of this level. `local` is zero if any size will do.
    u64 level, needs_small_grid, needs_zero_offset, local[3];
    u64 axis, tile[2];
    // `lockstep_simd::Frame`
    u64 align, local_arguments, record_bytes, shared_records, lanes, rows, linear;
};

struct kernel {
    // The best comes first, and the last serves any launch.
    const struct variant *variants;
    // The offsets of the local pointers in the arguments.
    const u64 *locals;
    char *variables;
    const void *host;
    u64 local_count, local_room, argument_bytes, uses_groups, uniform_groups, required[3];
};

struct plan {
    u64 groups, scratch_bytes;
    const struct kernel *kernel;
    const struct variant *variant;
    struct context context;
};
_Static_assert(sizeof(struct plan) <= 32 * 8, "the header leaves room for it");

enum { MAX_GROUP = 4096, USUAL_GROUP = 256, UNITS_A_THREAD = 32, MAX_BOX = 1 << 20, ALIGN = 128 };
static const u64 SMALL = (1ull << 31) - (1 << 24);

u64 lockstep_processor_level(void);

static u64 least(u64 a, u64 b) { return a < b ? a : b; }
static u64 most(u64 a, u64 b) { return a < b ? b : a; }
static u64 parts(u64 size, u64 part) { return size / part + (size % part != 0); }
static u64 rounded(u64 size, u64 part) { return parts(size, part) * part; }

static void exchange(u64 sizes[3], u64 axis) {
    u64 first = sizes[0];
    sizes[0] = sizes[axis];
    sizes[axis] = first;
}

// The largest groups of a usual size that divide the launch.
static void suggest_groups(struct context *c, u64 share) {
    u64 room = most(1, least(share, USUAL_GROUP));
    for (int d = 0; d < 3; d++) {
        u64 size = least(room, c->global[d]);
        while (c->global[d] % size)
            size--;
        room /= c->local[d] = size;
    }
}

// Boxes of whole rows, for a kernel that cannot tell how it is cut.
static void cut_freely(struct context *c, const struct variant *v, u64 share) {
    int is_tiled = share >= v->tile[0] * v->tile[1];
    u64 columns = is_tiled ? v->tile[0] : v->lanes;
    u64 rows = least(is_tiled ? v->tile[1] : 1, c->global[1]);
    u64 wanted = most(least(parts(share, UNITS_A_THREAD), MAX_BOX), columns);
    u64 x = c->local[0] = least(rounded(parts(wanted, rows), columns), c->global[0]);
    u64 y = c->local[1] = least(rounded(most(wanted / x, 1), rows), c->global[1]);
    c->local[2] = least(most(wanted / (x * y), 1), c->global[2]);
}

static int serves(const struct variant *v, const struct context *c) {
    int fits = v->level <= lockstep_processor_level();
    for (int d = 0; d < 3; d++) {
        fits &= !v->needs_small_grid || c->global[d] + c->offset[d] < SMALL;
        fits &= !v->needs_zero_offset || c->offset[d] == 0;
        fits &= !v->local[d] || (v->local[d] == c->local[d] && c->global[d] % c->local[d] == 0);
    }
    return fits;
}

// Checks a range, and gives the number of its work-items through `items`.
static int read_range(const struct kernel *k, const struct range *r, struct context *c,
                      u64 *items) {
    if (r->dimensions < 1 || r->dimensions > 3)
        return BAD_RANGE;
    u64 group = 1, end;
    *items = 1;
    c->dimensions = r->dimensions;
    for (u32 d = 0; d < 3; d++) {
        int is_used = d < r->dimensions;
        c->global[d] = is_used ? r->global[d] : 1;
        c->offset[d] = is_used ? r->offset[d] : 0;
        c->local[d] = !r->local[0] ? k->required[d] : is_used ? r->local[d] : 1;
        if (__builtin_mul_overflow(*items, c->global[d], items) ||
            __builtin_add_overflow(c->global[d], c->offset[d], &end) ||
            (k->required[d] && k->required[d] != c->local[d]))
            return BAD_RANGE;
        if (c->local[0] && (c->local[d] - 1 >= MAX_GROUP || (group *= c->local[d]) > MAX_GROUP ||
                            (k->uniform_groups && c->global[d] % c->local[d])))
            return BAD_RANGE;
    }
    return OK;
}

// Gives each local argument its place in `placed`, if that is not null, and answers their total.
static u64 place_locals(const struct kernel *k, const char *arguments, char *placed) {
    u64 end = 0, size;
    for (u64 i = 0; i < k->local_count; i++) {
        __builtin_memcpy(&size, arguments + k->locals[i], 8);
        end = rounded(end, ALIGN);
        if (placed)
            __builtin_memcpy(placed + k->locals[i], &end, 8);
        end += least(size, k->local_room + 1);
    }
    return end;
}

int lockstep_plan(const struct kernel *k, struct plan *p, const struct range *range,
                  const char *arguments, u32 threads) {
    struct context *c = &p->context;
    u64 items, local_bytes = place_locals(k, arguments, 0);
    p->groups = p->scratch_bytes = 0;
    if (read_range(k, range, c, &items) != OK)
        return BAD_RANGE;
    if (local_bytes > k->local_room)
        return TOO_MUCH_LOCAL_MEMORY;
    if (items == 0)
        return OK;

    u64 share = parts(items, most(threads, 1));
    if (!c->local[0])
        suggest_groups(c, share);
    const struct variant *v = k->variants;
    while (!serves(v, c))
        v++;
    exchange(c->global, v->axis);
    exchange(c->local, v->axis);
    exchange(c->offset, v->axis);
    if (!k->uses_groups)
        cut_freely(c, v, share);

    const u64 *l = c->local;
    u64 vectors = v->linear ? parts(l[0] * l[1] * l[2], v->lanes) * v->rows
                            : parts(l[0], v->lanes) * rounded(l[1], v->rows) * l[2];
    c->records = rounded(v->local_arguments + local_bytes, v->align);
    c->bytes = c->records + (v->shared_records ? v->shared_records : vectors) * v->record_bytes;
    c->arguments = arguments;
    c->variables = k->variables;
    c->host = k->host;
    c->host_state = 0;
    c->is_fresh = 1;
    p->kernel = k;
    p->variant = v;
    p->groups = parts(c->global[0], l[0]) * parts(c->global[1], l[1]) * parts(c->global[2], l[2]);
    p->scratch_bytes = v->align + rounded(c->bytes, ALIGN) + k->argument_bytes;
    return OK;
}

void lockstep_run(const struct plan *p, char *scratch, u64 first, u64 end) {
    end = least(end, p->groups);
    if (first >= end)
        return;
    struct context c = p->context;
    scratch += -(u64)scratch & (p->variant->align - 1);
    // The kernel wants its arguments aligned, and with offsets for the sizes of local memory.
    char *arguments = scratch + rounded(c.bytes, ALIGN);
    __builtin_memcpy(arguments, c.arguments, p->kernel->argument_bytes);
    place_locals(p->kernel, c.arguments, arguments);
    c.arguments = arguments;
    p->variant->run_groups(&c, scratch, first, end);
}
