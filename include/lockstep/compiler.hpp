// How headers talk to `lockstep c++`. It needs no standard library.
//
// The compiler copies what each kernel reaches into a device module, where the `__lockstep_`
// functions get their meaning. No header tests for the device's macros, so that one pass can serve.

#pragma once

#include "image.h"

#define LOCKSTEP_ANNOTATE(what, ...) __attribute__((annotate("lockstep." #what, ##__VA_ARGS__)))
// A function that the device code of other files may call.
#define LOCKSTEP_EXTERNAL LOCKSTEP_ANNOTATE(external)
// The function that calls a kernel's own, whose attributes are the kernel's.
#define LOCKSTEP_INVOKER LOCKSTEP_ANNOTATE(invoker)
// A function that works only in a kernel with this property, and the function that gives it that.
#define LOCKSTEP_NEEDS(property) LOCKSTEP_ANNOTATE(needs.property)
#define LOCKSTEP_GIVES(property) LOCKSTEP_ANNOTATE(gives.property)
// A static variable of which each work-group has its own copy. It is not initialized.
#define LOCKSTEP_GROUP_LOCAL LOCKSTEP_ANNOTATE(local)

extern "C" {

// Folded in both copies. Only the side that it selects has to make sense there.
__attribute__((const)) bool __lockstep_is_device() noexcept;

// The local memory that the launch asked for, aligned to 128 bytes.
__attribute__((const)) void *__lockstep_local_memory() noexcept;
// Local memory that belongs to this call, as each inlined copy of it counts. Takes constants.
void *__lockstep_local_variable(uint64_t size, uint64_t align) noexcept;

// What only the checker heeds. The next barrier promises order in local (1) or global (2) memory.
void __lockstep_note_fenced(uint64_t spaces) noexcept;
// An asynchronous copy starts, and gets its event; the work-item's share is done; the group has
// waited. The last three operands of the first are in bytes.
uint64_t __lockstep_note_copy(uint64_t event, const void *to, const void *from, uint64_t count,
                              uint64_t to_step, uint64_t from_step, uint64_t size) noexcept;
void __lockstep_note_copied() noexcept;
void __lockstep_note_waited(const uint64_t *events, uint64_t count) noexcept;

// One level up or down. A kernel starts one level below group scope, where code runs as if once for
// a whole group, and its variables are shared. These must pair up like brackets.
void __lockstep_group_scope() noexcept;
void __lockstep_item_scope() noexcept;
// The work-item's own copy of a part of a variable of group scope.
void *__lockstep_item_address(void *) noexcept;

// Makes `entry` a kernel, and fills in `record`. What `copy` reaches must be possible on a device.
// `layout` steps over the function object, which shows its type.
void __lockstep_outline(lockstep_kernel *record, void (*entry)(const void *),
                        void (*copy)(const void *), const void *(*layout)(const void *),
                        const char *name, uint64_t size, uint64_t align) noexcept;

// See `lockstep_global`.
inline char __lockstep_global;
}

namespace lockstep {

template <class Body> void run_body(const void *body) { (*static_cast<const Body *>(body))(); }

template <class Functor> void copy_functor(const void *functor) {
    [[maybe_unused]] Functor copy(*static_cast<const Functor *>(functor));
}

template <class Body> const void *step_over(const void *body) {
    return static_cast<const Body *>(body) + 1;
}

// The kernel that calls a `Body` once for each work-item. `Functor` is the user's part of that.
template <class Name, class Body, class Functor = Body> lockstep_kernel *kernel_of() {
    static_assert(__is_constructible(Functor, const Functor &),
                  "a kernel's captures must be copyable to the device");
    static lockstep_kernel record;
    __lockstep_outline(&record, run_body<Body>, copy_functor<Functor>, step_over<Body>,
                       __builtin_sycl_unique_stable_name(Name), sizeof(Body), alignof(Body));
    return &record;
}

// A specialization constant, known to the library by the address of `bytes`. In device code, the
// bytes are those that the launch has set. `Default::value` is a constant of type `T`.
template <class T, class Default> struct specialized {
    LOCKSTEP_ANNOTATE(constant) static inline T bytes = Default::value;
};

} // namespace lockstep
