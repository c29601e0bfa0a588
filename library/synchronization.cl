// Barriers, fences, and copies by a whole group.

#include "library.h"

HELPER bool reaches_other_groups(cl_mem_fence_flags flags, memory_scope scope) {
    bool is_wide = (scope == memory_scope_device) | (scope == memory_scope_all_devices);
    return is_wide & ((flags & ~CLK_LOCAL_MEM_FENCE) != 0);
}

void __lockstep_fence(int order, int scope);

void __lockstep_note_fenced(size_t spaces);
event_t __lockstep_note_copy_event(event_t event, const __generic void *target,
                                   const __generic void *source, size_t count, size_t target_step,
                                   size_t source_step, size_t size);
size_t __lockstep_note_share(size_t id, size_t items);
void __lockstep_note_copied(void);
void __lockstep_note_waited_event(const __generic event_t *events, size_t count);

HELPER CONVERGENT void wait_for_group(cl_mem_fence_flags flags) {
    // Images lie in global memory.
    __lockstep_note_fenced(flags | (flags & CLK_IMAGE_MEM_FENCE) >> 1);
    __lockstep_group_barrier();
}

HELPER CONVERGENT void wait_for_sub_group(cl_mem_fence_flags flags) {
    __lockstep_sub_group_barrier();
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
    bool is_local = (flags & ~CLK_LOCAL_MEM_FENCE) == 0;
    __lockstep_fence(order, scope_number(is_local ? memory_scope_work_group : scope));
}

// These promise order within a group only, but kernels rely on them to publish data to others.
#define OLD_FENCE(name)                                                                            \
    BUILTIN void name(cl_mem_fence_flags flags) {                                                  \
        atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_device);                  \
    }
OLD_FENCE(mem_fence)
OLD_FENCE(read_mem_fence)
OLD_FENCE(write_mem_fence)

#define BARRIER(name, wait)                                                                        \
    BUILTIN CONVERGENT void name(cl_mem_fence_flags flags) { wait(flags); }                        \
    BUILTIN CONVERGENT void name(cl_mem_fence_flags flags, memory_scope scope) {                   \
        if (reaches_other_groups(flags, scope))                                                    \
            __lockstep_fence(__ATOMIC_RELEASE, scope_number(scope));                               \
        wait(flags);                                                                               \
        if (reaches_other_groups(flags, scope))                                                    \
            __lockstep_fence(__ATOMIC_ACQUIRE, scope_number(scope));                               \
    }
BARRIER(work_group_barrier, wait_for_group)
BARRIER(sub_group_barrier, wait_for_sub_group)

BUILTIN CONVERGENT void barrier(cl_mem_fence_flags flags) { wait_for_group(flags); }

// Each work-item copies its share at once, so waiting for a copy is waiting for the group.
// A vector of three is copied with its padding.
#define COPY(T, Whole, to, from, to_step, from_step)                                               \
    BUILTIN event_t async_work_group_strided_copy(to T *target, const from T *source,              \
                                                  size_t count, size_t stride, event_t event) {    \
        event = __lockstep_note_copy_event(event, target, source, count, to_step * sizeof(Whole),  \
                                           from_step * sizeof(Whole), sizeof(Whole));              \
        size_t items = work_items_in_group();                                                      \
        size_t first = __lockstep_note_share(get_local_linear_id(), items);                        \
        for (size_t done = 0; done < count; done += items) {                                       \
            size_t i = done + first;                                                               \
            if (i < count)                                                                         \
                ((to Whole *)target)[i * to_step] = ((const from Whole *)source)[i * from_step];   \
        }                                                                                          \
        __lockstep_note_copied();                                                                  \
        return event;                                                                              \
    }                                                                                              \
    BUILTIN event_t async_work_group_copy(to T *target, const from T *source, size_t count,        \
                                          event_t event) {                                         \
        return async_work_group_strided_copy(target, source, count, 1, event);                     \
    }
#define COPIES(T, Whole)                                                                           \
    COPY(T, Whole, __local, __global, 1, stride)                                                   \
    COPY(T, Whole, __global, __local, stride, 1)                                                   \
    BUILTIN void prefetch(const __global T *pointer, size_t count) {}
#define UNPADDED_COPIES(N, T) COPIES(T##N, T##N)
#define COPIES_OF(T) COPIES(T, T) COPIES(T##3, T##4) EVEN_LENGTHS(UNPADDED_COPIES, T)
ALL_TYPES(COPIES_OF)

// Offsets, lines and planes count elements of `size` bytes.
#define BOX_COPIES(to, from)                                                                       \
    BUILTIN event_t async_work_group_copy_3D3D(                                                    \
        to void *target, size_t target_offset, const from void *source, size_t source_offset,      \
        size_t size, size_t width, size_t height, size_t depth, size_t source_line,                \
        size_t source_plane, size_t target_line, size_t target_plane, event_t event) {             \
        for (size_t z = 0; z < depth; z++)                                                         \
            for (size_t y = 0; y < height; y++) {                                                  \
                size_t written = (target_offset + z * target_plane + y * target_line) * size;      \
                size_t read = (source_offset + z * source_plane + y * source_line) * size;         \
                event =                                                                            \
                    async_work_group_copy((to uchar *)target + written,                            \
                                          (const from uchar *)source + read, width * size, event); \
            }                                                                                      \
        return event;                                                                              \
    }                                                                                              \
    BUILTIN event_t async_work_group_copy_2D2D(                                                    \
        to void *target, size_t target_offset, const from void *source, size_t source_offset,      \
        size_t size, size_t width, size_t height, size_t source_line, size_t target_line,          \
        event_t event) {                                                                           \
        return async_work_group_copy_3D3D(target, target_offset, source, source_offset, size,      \
                                          width, height, 1, source_line, 0, target_line, 0,        \
                                          event);                                                  \
    }
BOX_COPIES(__local, __global)
BOX_COPIES(__global, __local)

BUILTIN CONVERGENT void async_work_group_copy_fence(cl_mem_fence_flags flags) {
    __lockstep_group_barrier();
}

#define WAIT(space)                                                                                \
    BUILTIN CONVERGENT void wait_group_events(int count, space event_t *events) {                  \
        __lockstep_group_barrier();                                                                \
        __lockstep_note_waited_event(events, count);                                               \
    }
WAIT(__private)
WAIT(__generic)
