// Collectives across a work-group.

#include "collective.h"

COLLECTIVE int work_group_any(int predicate) { return fold_group_reduce_or((int)(predicate != 0)); }
COLLECTIVE int work_group_all(int predicate) { return !fold_group_reduce_or((int)!predicate); }

#define BROADCASTS(T)                                                                              \
    ELEMENTWISE_COLLECTIVE T work_group_broadcast(T value, size_t x) {                             \
        return shuffle_group(value, x);                                                            \
    }                                                                                              \
    ELEMENTWISE_COLLECTIVE T work_group_broadcast(T value, size_t x, size_t y) {                   \
        return shuffle_group(value, y * get_local_size(0) + x);                                    \
    }                                                                                              \
    ELEMENTWISE_COLLECTIVE T work_group_broadcast(T value, size_t x, size_t y, size_t z) {         \
        return shuffle_group(value, (z * get_local_size(1) + y) * get_local_size(0) + x);          \
    }
ALL_TYPES(BROADCASTS)
ALL_TYPES(ADD_MIN_MAX, work_group, group)
ALL_TYPES(REDUCE_AND_SCANS, work_group, group, mul)

#define LOGICAL_FORM(form, name)                                                                   \
    COLLECTIVE int work_group_##form##_logical_##name(int predicate) {                             \
        return work_group_##form##_##name((int)(predicate != 0)) & 1;                              \
    }
#define BITWISE_AND_LOGICAL(name)                                                                  \
    INTEGER_TYPES(REDUCE_AND_SCANS, work_group, group, name)                                       \
    LOGICAL_FORM(reduce, name)                                                                     \
    LOGICAL_FORM(scan_inclusive, name)                                                             \
    LOGICAL_FORM(scan_exclusive, name)
BITWISE_AND_LOGICAL(and)
BITWISE_AND_LOGICAL(or)
BITWISE_AND_LOGICAL(xor)
