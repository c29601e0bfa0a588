// `malloc` and `free` in device code.
//
// Blocks are powers of two. They are cut from the start of the heap, and a freed one joins the list
// of its size. No thread ever waits for another.

#pragma once

#include "c_library.hpp"

// The library fills it in, with a heap whose first 1,024 bytes are zero.
struct lockstep_heap {
    struct lockstep_heap_lists *lists;
    size_t size;
};
extern "C" __device__ lockstep_heap __lockstep_cuda_heap;

// Places are counted in units of 16 bytes from the start of the heap, so 0 is none.
struct lockstep_heap_lists {
    unsigned long used_units;
    // The place of the first block, and above it a count of changes, which defeats a stale swap.
    unsigned long first[32];
};

namespace lockstep {

// The unit before what the program gets.
struct alignas(16) heap_block {
    unsigned next, size_class;
};

constexpr unsigned long heap_list_units = 1024 / sizeof(heap_block), heap_change = 1ul << 32;

LOCKSTEP_DEVICE heap_block *heap_start() {
    return reinterpret_cast<heap_block *>(__lockstep_cuda_heap.lists);
}

LOCKSTEP_DEVICE unsigned reuse_block(unsigned size_class) {
    unsigned long *first = &__lockstep_cuda_heap.lists->first[size_class];
    unsigned long seen = __atomic_load_n(first, __ATOMIC_ACQUIRE);
    while (unsigned(seen)) {
        const unsigned next = __atomic_load_n(&heap_start()[unsigned(seen)].next, __ATOMIC_RELAXED);
        const unsigned long changed = (seen & -heap_change) + heap_change + next;
        if (__atomic_compare_exchange_n(first, &seen, changed, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_ACQUIRE))
            break;
    }
    return unsigned(seen);
}

LOCKSTEP_DEVICE unsigned cut_block(unsigned size_class) {
    const unsigned long units = 1ul << size_class,
                        all = __lockstep_cuda_heap.size / sizeof(heap_block);
    const unsigned long room = (all < heap_change ? all : heap_change) - heap_list_units;
    unsigned long *used = &__lockstep_cuda_heap.lists->used_units;
    unsigned long seen = __atomic_load_n(used, __ATOMIC_RELAXED);
    while (seen + units <= room)
        if (__atomic_compare_exchange_n(used, &seen, seen + units, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return unsigned(heap_list_units + seen);
    return 0;
}

} // namespace lockstep

extern "C" LOCKSTEP_DEVICE void *malloc(size_t size) {
    using namespace lockstep;
    if (size >= 1ul << 34)
        return nullptr;
    const unsigned size_class = 64 - __builtin_clzl((size + 15) / sizeof(heap_block) | 1);
    unsigned place = reuse_block(size_class);
    if (!place)
        place = cut_block(size_class);
    if (!place)
        return nullptr;
    heap_start()[place].size_class = size_class;
    return heap_start() + place + 1;
}

extern "C" LOCKSTEP_DEVICE void free(void *address) {
    using namespace lockstep;
    if (!address)
        return;
    heap_block *block = static_cast<heap_block *>(address) - 1;
    unsigned long *first = &__lockstep_cuda_heap.lists->first[block->size_class];
    unsigned long seen = __atomic_load_n(first, __ATOMIC_RELAXED), changed;
    do {
        __atomic_store_n(&block->next, unsigned(seen), __ATOMIC_RELAXED);
        changed = (seen & -heap_change) + heap_change + (block - heap_start());
    } while (!__atomic_compare_exchange_n(first, &seen, changed, false, __ATOMIC_RELEASE,
                                          __ATOMIC_RELAXED));
}
