// A thread's own copy of a buffer, which gathers its atomics. See `codegen/src/copies.rs`.

#include "planner.h"

enum {
    // Clearing and merging this much of a copy costs less than one atomic operation.
    GUESSED_BYTES_AN_ITEM = 32,
    MAX_GUESSED_BYTES = 512 << 10,
};

// What `lockstep_ir::Facts::copied_buffers` describes.
struct record {
    u64 pointer, start, size, distance;
};

static u64 address_at(const char *arguments, u64 offset) {
    u64 address;
    __builtin_memcpy(&address, arguments + offset, 8);
    return address;
}

u64 lockstep_guess_copy_size(u64 items) {
    return least(items, MAX_GUESSED_BYTES / GUESSED_BYTES_AN_ITEM) * GUESSED_BYTES_AN_ITEM;
}

u64 lockstep_fit_copy_size(const struct copy *copy, const char *arguments, const u64 *pointers,
                           u64 pointer_count, u64 size) {
    u64 start = address_at(arguments, copy->pointer);
    for (u64 i = 0; i < pointer_count; i++)
        if (pointers[i] != copy->pointer)
            size = least(size, address_at(arguments, pointers[i]) - start);
    return start % copy->word_bytes ? 0 : size - size % copy->word_bytes;
}

void lockstep_begin_copy(const struct copy *copy, char *arguments, void *room, u64 start,
                         u64 size) {
    u64 identity = copy->identity;
    if (copy->word_bytes == 4)
        for (u64 i = 0; i < size / 4; i++)
            ((u32 *)room)[i] = identity;
    else
        for (u64 i = 0; i < size / 8; i++)
            ((u64 *)room)[i] = identity;
    u64 distance = start - (u64)room;
    struct record record = {address_at(arguments, copy->pointer) - distance, (u64)room, size,
                            distance};
    __builtin_memcpy(arguments + copy->record, &record, sizeof record);
}

// Words that the kernel has not changed are not touched: they may not even be there.
#define DEFINE_MERGE(Word, Signed, Float)                                                          \
    static Word combine_##Word(u64 op, Word old, Word new) {                                       \
        union {                                                                                    \
            Word bits;                                                                             \
            Float number;                                                                          \
        } sum = {old}, term = {new};                                                               \
        switch (op) {                                                                              \
        case COMBINE_AND:                                                                          \
            return old & new;                                                                      \
        case COMBINE_OR:                                                                           \
            return old | new;                                                                      \
        case COMBINE_XOR:                                                                          \
            return old ^ new;                                                                      \
        case COMBINE_UNSIGNED_MIN:                                                                 \
            return least(old, new);                                                                \
        case COMBINE_UNSIGNED_MAX:                                                                 \
            return most(old, new);                                                                 \
        case COMBINE_SIGNED_MIN:                                                                   \
            return (Signed)new < (Signed)old ? new : old;                                          \
        case COMBINE_SIGNED_MAX:                                                                   \
            return (Signed)new > (Signed)old ? new : old;                                          \
        default:                                                                                   \
            sum.number += term.number;                                                             \
            return sum.bits;                                                                       \
        }                                                                                          \
    }                                                                                              \
    static void merge_##Word(u64 op, Word identity, const Word *own, Word *buffer, u64 count) {    \
        for (u64 i = 0; i < count; i++) {                                                          \
            if (own[i] == identity)                                                                \
                continue;                                                                          \
            if (op == COMBINE_ADD) {                                                               \
                __atomic_fetch_add(&buffer[i], own[i], __ATOMIC_RELAXED);                          \
                continue;                                                                          \
            }                                                                                      \
            Word old = __atomic_load_n(&buffer[i], __ATOMIC_RELAXED), new;                         \
            do                                                                                     \
                new = combine_##Word(op, old, own[i]);                                             \
            while (new != old &&                                                                   \
                   !__atomic_compare_exchange_n(&buffer[i], &old, new, 1, __ATOMIC_RELAXED,        \
                                                __ATOMIC_RELAXED));                                \
        }                                                                                          \
    }

DEFINE_MERGE(u32, int, float)
DEFINE_MERGE(u64, i64, double)

void lockstep_merge_copy(const struct copy *copy, const char *arguments) {
    struct record record;
    __builtin_memcpy(&record, arguments + copy->record, sizeof record);
    void *own = (void *)record.start, *buffer = (void *)(record.start + record.distance);
    if (copy->word_bytes == 4)
        merge_u32(copy->op, copy->identity, own, buffer, record.size / 4);
    else
        merge_u64(copy->op, copy->identity, own, buffer, record.size / 8);
}
