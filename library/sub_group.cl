// Collectives across a sub-group: the core ones, Khronos's extensions, and Intel's.
// A sub-group has at most 64 work-items, so a set of them is a `ulong`.

#include "collective.h"

HELPER uint lane(void) { return __lockstep_sub_group_local_id(); }
HELPER uint lanes(void) { return __lockstep_max_sub_group_size(); }
HELPER CONVERGENT ulong ballot(int predicate) { return __lockstep_sub_group_ballot(predicate); }
HELPER CONVERGENT uint first_active(void) { return __builtin_ctzg(ballot(true), 64); }
// The lowest `count` lanes, for a count from 1 to 64.
HELPER ulong lowest(uint count) { return ULONG_MAX >> (64 - count); }
HELPER ulong below_me(void) { return (1UL << lane()) - 1; }
HELPER ulong up_to_me(void) { return (2UL << lane()) - 1; }
HELPER uint4 to_mask(ulong set) { return (uint4)((uint)set, (uint)(set >> 32), 0, 0); }
HELPER ulong to_set(uint4 mask) { return (ulong)mask.y << 32 | mask.x; }
// Masks are as wide as a full sub-group, in a partial one too.
HELPER ulong cut(ulong set) { return set & lowest(lanes()); }

// Votes and ballots.

COLLECTIVE int sub_group_any(int predicate) { return ballot(predicate) != 0; }
COLLECTIVE int sub_group_all(int predicate) { return ballot(!predicate) == 0; }
COLLECTIVE int sub_group_non_uniform_any(int predicate) { return ballot(predicate) != 0; }
COLLECTIVE int sub_group_non_uniform_all(int predicate) { return ballot(!predicate) == 0; }
COLLECTIVE int sub_group_elect(void) { return lane() == first_active(); }
COLLECTIVE uint4 sub_group_ballot(int predicate) { return to_mask(ballot(predicate)); }

BUILTIN int sub_group_inverse_ballot(uint4 mask) { return to_set(mask) >> lane() & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 mask, uint index) {
    return (index < 64 ? to_set(mask) : to_set(mask.zwzw)) >> index & 1;
}
BUILTIN uint sub_group_ballot_bit_count(uint4 mask) { return popcount(cut(to_set(mask))); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 mask) {
    return popcount(to_set(mask) & up_to_me());
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 mask) {
    return popcount(to_set(mask) & below_me());
}
BUILTIN uint sub_group_ballot_find_lsb(uint4 mask) { return ctz(cut(to_set(mask))); }
BUILTIN uint sub_group_ballot_find_msb(uint4 mask) { return 63 - clz(cut(to_set(mask))); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return to_mask(1UL << lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return to_mask(below_me()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return to_mask(up_to_me()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return to_mask(cut(~up_to_me())); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return to_mask(cut(~below_me())); }

// Shuffles. The vocabulary takes an index modulo the size of a full sub-group.

#define SHUFFLE_FROM(T, name, Amount, index)                                                       \
    ELEMENTWISE_COLLECTIVE T name(T x, Amount amount) { return shuffle_sub_group(x, index); }
#define SHUFFLES(T)                                                                                \
    SHUFFLE_FROM(T, sub_group_broadcast, uint, amount)                                             \
    SHUFFLE_FROM(T, sub_group_non_uniform_broadcast, uint, amount)                                 \
    SHUFFLE_FROM(T, sub_group_shuffle, uint, amount)                                               \
    SHUFFLE_FROM(T, sub_group_shuffle_xor, uint, lane() ^ amount)                                  \
    SHUFFLE_FROM(T, sub_group_shuffle_up, uint, lane() - amount)                                   \
    SHUFFLE_FROM(T, sub_group_shuffle_down, uint, lane() + amount)                                 \
    SHUFFLE_FROM(T, sub_group_rotate, int, lane() + amount)                                        \
    SHUFFLE_FROM(T, intel_sub_group_broadcast, uint, amount)                                       \
    SHUFFLE_FROM(T, intel_sub_group_shuffle, uint, amount)                                         \
    SHUFFLE_FROM(T, intel_sub_group_shuffle_xor, uint, lane() ^ amount)                            \
    ELEMENTWISE_COLLECTIVE T sub_group_clustered_rotate(T x, int amount, uint size) {              \
        return shuffle_sub_group(x, (lane() & -size) + ((lane() + amount) & (size - 1)));          \
    }                                                                                              \
    ELEMENTWISE_COLLECTIVE T sub_group_broadcast_first(T x) {                                      \
        return shuffle_sub_group(x, first_active());                                               \
    }                                                                                              \
    COLLECTIVE int sub_group_non_uniform_all_equal(T x) {                                          \
        return ballot(x != sub_group_broadcast_first(x)) == 0;                                     \
    }                                                                                              \
    ELEMENTWISE_COLLECTIVE T intel_sub_group_shuffle_down(T current, T next, uint amount) {        \
        uint index = lane() + amount;                                                              \
        uint wrapped = index & (lanes() - 1);                                                      \
        T near = shuffle_sub_group(current, wrapped), far = shuffle_sub_group(next, wrapped);      \
        return index < lanes() ? near : far;                                                       \
    }                                                                                              \
    ELEMENTWISE_COLLECTIVE T intel_sub_group_shuffle_up(T previous, T current, uint amount) {      \
        uint index = lane() - amount;                                                              \
        uint wrapped = index & (lanes() - 1);                                                      \
        T near = shuffle_sub_group(current, wrapped), far = shuffle_sub_group(previous, wrapped);  \
        return index < lanes() ? near : far;                                                       \
    }
ALL_TYPES(SHUFFLES)

// Reductions and scans.

// Each step joins two halves of a block. Every active work-item of a half holds that half's total.
#define CLUSTERED(T, name, combined)                                                               \
    ELEMENTWISE_COLLECTIVE T sub_group_clustered_reduce_##name(T x, uint size) {                   \
        ulong active = ballot(true);                                                               \
        for (uint step = 1; step < size && step < lanes(); step *= 2) {                            \
            uint start = (lane() ^ step) & -step;                                                  \
            ulong others = active >> start & lowest(step);                                         \
            T y = shuffle_sub_group(x, start + __builtin_ctzg(others, 64));                        \
            x = others != 0 ? (T)(combined) : x;                                                   \
        }                                                                                          \
        return x;                                                                                  \
    }
#define NON_UNIFORM(T, name, combined)                                                             \
    REDUCE_AND_SCANS(T, sub_group_non_uniform, sub_group, name) CLUSTERED(T, name, combined)

ALL_TYPES(ADD_MIN_MAX, sub_group, sub_group)
INTEGER_TYPES(ADD_MIN_MAX, intel_sub_group, sub_group)
ALL_TYPES(NON_UNIFORM, add, x + y)
ALL_TYPES(NON_UNIFORM, mul, x *y)
INTEGER_TYPES(NON_UNIFORM, min, min(x, y))
INTEGER_TYPES(NON_UNIFORM, max, max(x, y))
FLOAT_TYPES(NON_UNIFORM, min, fmin(x, y))
FLOAT_TYPES(NON_UNIFORM, max, fmax(x, y))
INTEGER_TYPES(NON_UNIFORM, and, x &y)
INTEGER_TYPES(NON_UNIFORM, or, x | y)
INTEGER_TYPES(NON_UNIFORM, xor, x ^ y)

#define LOGICAL_FORM(form, name)                                                                   \
    COLLECTIVE int sub_group_non_uniform_##form##_logical_##name(int predicate) {                  \
        return sub_group_non_uniform_##form##_##name((int)(predicate != 0)) & 1;                   \
    }
#define LOGICAL(name)                                                                              \
    LOGICAL_FORM(reduce, name)                                                                     \
    LOGICAL_FORM(scan_inclusive, name)                                                             \
    LOGICAL_FORM(scan_exclusive, name)                                                             \
    COLLECTIVE int sub_group_clustered_reduce_logical_##name(int predicate, uint size) {           \
        return sub_group_clustered_reduce_##name((int)(predicate != 0), size);                     \
    }
LOGICAL(and)
LOGICAL(or)
LOGICAL(xor)

// Block transfers: element `i` of each work-item lies in row `i`, which is a sub-group wide.

#define IN_ROW(i) block[(size_t)lanes() * i + __lockstep_sub_group_local_id()]
#define WRITE_ROW(i) IN_ROW(i) = data[i]
#define VECTOR_BLOCK(N, space, T, suffix)                                                          \
    COLLECTIVE T##N intel_sub_group_block_read##suffix##N(const space T *block) {                  \
        return (T##N)(ELEMENTS_##N(IN_ROW));                                                       \
    }                                                                                              \
    COLLECTIVE void intel_sub_group_block_write##suffix##N(space T *block, T##N data) {            \
        ELEMENTS_##N(WRITE_ROW);                                                                   \
    }
#define BLOCKS(space, T, suffix)                                                                   \
    COLLECTIVE T intel_sub_group_block_read##suffix(const space T *block) { return IN_ROW(0); }    \
    COLLECTIVE void intel_sub_group_block_write##suffix(space T *block, T data) {                  \
        IN_ROW(0) = data;                                                                          \
    }                                                                                              \
    EVEN_LENGTHS(VECTOR_BLOCK, space, T, suffix)
#define BLOCKS_IN(space)                                                                           \
    BLOCKS(space, uint, )                                                                          \
    BLOCKS(space, uchar, _uc)                                                                      \
    BLOCKS(space, ushort, _us)                                                                     \
    BLOCKS(space, uint, _ui)                                                                       \
    BLOCKS(space, ulong, _ul)
BLOCKS_IN(__global)
BLOCKS_IN(__local)
