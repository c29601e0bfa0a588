// Where a work-item is in the launch, and where a pointer points.

#include "library.h"

// `beyond` is the answer for a dimension that does not exist.
#define BY_DIMENSION(name, beyond)                                                                 \
    QUERY __lockstep_##name##_0(void);                                                             \
    QUERY __lockstep_##name##_1(void);                                                             \
    QUERY __lockstep_##name##_2(void);                                                             \
    BUILTIN size_t get_##name(uint dimension) {                                                    \
        size_t x = __lockstep_##name##_0();                                                        \
        size_t y = __lockstep_##name##_1();                                                        \
        size_t z = __lockstep_##name##_2();                                                        \
        size_t answer = dimension == 2 ? z : beyond;                                               \
        answer = dimension == 1 ? y : answer;                                                      \
        return dimension == 0 ? x : answer;                                                        \
    }
BY_DIMENSION(global_id, 0)
BY_DIMENSION(local_id, 0)
BY_DIMENSION(group_id, 0)
BY_DIMENSION(global_offset, 0)
BY_DIMENSION(global_size, 1)
BY_DIMENSION(local_size, 1)
BY_DIMENSION(enqueued_local_size, 1)
BY_DIMENSION(num_groups, 1)

QUERY __lockstep_work_dim(void);

BUILTIN uint get_work_dim(void) { return __lockstep_work_dim(); }

BUILTIN size_t get_global_linear_id(void) {
    size_t x = __lockstep_global_id_0() - __lockstep_global_offset_0();
    size_t y = __lockstep_global_id_1() - __lockstep_global_offset_1();
    size_t z = __lockstep_global_id_2() - __lockstep_global_offset_2();
    return (z * __lockstep_global_size_1() + y) * __lockstep_global_size_0() + x;
}

BUILTIN size_t get_local_linear_id(void) {
    size_t row = __lockstep_local_id_2() * __lockstep_local_size_1() + __lockstep_local_id_1();
    return row * __lockstep_local_size_0() + __lockstep_local_id_0();
}

BUILTIN uint get_sub_group_id(void) { return __lockstep_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __lockstep_sub_group_local_id(); }
BUILTIN uint get_max_sub_group_size(void) { return __lockstep_max_sub_group_size(); }

BUILTIN uint get_sub_group_size(void) {
    uint items = work_items_in_group(), full = __lockstep_max_sub_group_size();
    // The first test folds once the group's size is known, and leaves a constant.
    uint rest = items % full;
    bool is_partial = (rest != 0) & (__lockstep_sub_group_id() == items / full);
    return is_partial ? rest : full;
}

HELPER uint sub_groups_for(uint items) {
    uint full = __lockstep_max_sub_group_size();
    return (items + full - 1) / full;
}

BUILTIN uint get_num_sub_groups(void) { return sub_groups_for(work_items_in_group()); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_for(__lockstep_enqueued_local_size_0() * __lockstep_enqueued_local_size_1() *
                          __lockstep_enqueued_local_size_2());
}

enum { PRIVATE = 0, GLOBAL = 1, LOCAL = 3 };
__attribute__((const, nothrow)) int __lockstep_address_space(const void *pointer);

// Clang turns `to_global` and its like into these.
#define CAST_TO(space, number)                                                                     \
    __##space void *__to_##space(void *pointer) {                                                  \
        bool is_there = __lockstep_address_space(pointer) == number;                               \
        return is_there ? (__##space void *)pointer : (__##space void *)0;                         \
    }
CAST_TO(private, PRIVATE)
CAST_TO(global, GLOBAL)
CAST_TO(local, LOCAL)

BUILTIN cl_mem_fence_flags get_fence(const void *pointer) {
    return __lockstep_address_space(pointer) == LOCAL ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(void *pointer) { return get_fence((const void *)pointer); }
