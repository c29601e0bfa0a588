// An object's entry points: they check a range, and plan it with the driver's own planner.

#include "copies.c"
#include "planner.c"

// As in the header that `lockstep compile` writes.
enum { OK, BAD_RANGE, TOO_MUCH_LOCAL_MEMORY };

struct range {
    u32 dimensions;
    u64 global[3], local[3], offset[3];
};

// The object's tables, which src/object.rs writes.
struct variant {
    void (*run_groups)(const struct launch_context *, char *scratch, u64 first, u64 end);
    // Each call of `lockstep_run` has these, of a guessed size.
    const struct copy *copies;
    u64 copy_count;
    // The processor must be of this level.
    u64 level;
    struct grid_facts needs;
    struct frame frame;
};

struct kernel {
    // The best comes first, and the last serves any launch.
    const struct variant *variants;
    // The offsets in the arguments of the local pointers, and of the others.
    const u64 *locals, *pointers;
    char *variables;
    const void *host;
    u64 local_count, pointer_count, local_room, argument_bytes, uses_groups, uniform_groups,
        required[3];
};

struct plan {
    u64 groups, scratch_bytes;
    const struct kernel *kernel;
    const struct variant *variant;
    struct launch_context context;
};
_Static_assert(sizeof(struct plan) <= 32 * 8, "the header leaves room for it");

enum { MAX_GROUP = 4096, ALIGN = 128 };

u64 lockstep_processor_level(void);

// Checks a range, and gives the number of its work-items through `count`.
static int read_range(const struct kernel *k, const struct range *r, struct grid *c, u64 *count) {
    if (r->dimensions < 1 || r->dimensions > 3)
        return BAD_RANGE;
    u64 group = 1, end;
    *count = 1;
    c->dimensions = r->dimensions;
    for (u32 d = 0; d < 3; d++) {
        int is_used = d < r->dimensions;
        c->global[d] = is_used ? r->global[d] : 1;
        c->offset[d] = is_used ? r->offset[d] : 0;
        c->local[d] = !r->local[0] ? k->required[d] : is_used ? r->local[d] : 1;
        if (__builtin_mul_overflow(*count, c->global[d], count) ||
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

static const struct variant *choose_variant(const struct kernel *k, const struct grid *grid) {
    struct grid_facts facts;
    lockstep_grid_facts(grid, &facts);
    const struct variant *v = k->variants;
    while (v->level > lockstep_processor_level() || !lockstep_facts_imply(&facts, &v->needs))
        v++;
    return v;
}

// The size of a thread's own argument block, with the records of its copies.
static u64 block_bytes(const struct kernel *k, const struct variant *v) {
    return rounded(k->argument_bytes + 8 + v->copy_count * sizeof(struct record), ALIGN);
}

int lockstep_plan(const struct kernel *k, struct plan *p, const struct range *range,
                  const char *arguments, u32 threads) {
    struct launch_context *c = &p->context;
    struct grid *grid = &c->grid;
    u64 count, local_bytes = place_locals(k, arguments, 0);
    p->groups = p->scratch_bytes = 0;
    if (read_range(k, range, grid, &count) != OK)
        return BAD_RANGE;
    if (local_bytes > k->local_room)
        return TOO_MUCH_LOCAL_MEMORY;
    if (count == 0)
        return OK;

    if (!k->uses_groups)
        grid->local[0] = grid->local[1] = grid->local[2] = 0;
    else if (!grid->local[0])
        lockstep_suggest_group(grid->global, most(threads, 1), grid->local);
    const struct variant *v = choose_variant(k, grid);
    lockstep_lay_out(c, &v->frame, most(threads, 1), local_bytes);
    c->arguments = arguments;
    c->variables = k->variables;
    c->host = k->host;
    c->host_state = 0;
    c->is_fresh = 1;
    p->kernel = k;
    p->variant = v;
    p->groups = 1;
    for (int d = 0; d < 3; d++)
        p->groups *= parts(grid->global[d], grid->local[d]);
    p->scratch_bytes = v->frame.align + rounded(c->scratch_bytes, ALIGN) + block_bytes(k, v) +
                       v->copy_count * lockstep_guess_copy_size(count);
    return OK;
}

// Starts the copies for so many groups, behind the thread's own arguments.
static void begin_copies(const struct plan *p, char *arguments, u64 groups) {
    const struct kernel *k = p->kernel;
    const struct variant *v = p->variant;
    u64 wanted = lockstep_guess_copy_size(items(p->context.grid.global) / p->groups * groups);
    char *room = arguments + block_bytes(k, v);
    for (const struct copy *copy = v->copies; copy < v->copies + v->copy_count; copy++) {
        u64 size = lockstep_fit_copy_size(copy, arguments, k->pointers, k->pointer_count, wanted);
        lockstep_begin_copy(copy, arguments, room, address_at(arguments, copy->pointer), size);
        room += wanted;
    }
}

void lockstep_run(const struct plan *p, char *scratch, u64 first, u64 end) {
    end = least(end, p->groups);
    if (first >= end)
        return;
    struct launch_context c = p->context;
    scratch += -(u64)scratch & (p->variant->frame.align - 1);
    // The kernel wants its arguments aligned, and with offsets for the sizes of local memory.
    char *arguments = scratch + rounded(c.scratch_bytes, ALIGN);
    __builtin_memcpy(arguments, c.arguments, p->kernel->argument_bytes);
    place_locals(p->kernel, c.arguments, arguments);
    c.arguments = arguments;
    begin_copies(p, arguments, end - first);
    p->variant->run_groups(&c, scratch, first, end);
    for (u64 i = 0; i < p->variant->copy_count; i++)
        lockstep_merge_copy(&p->variant->copies[i], arguments);
}
