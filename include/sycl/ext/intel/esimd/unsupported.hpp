// The functions of the extension that Lockstep lacks. A call to one is an error that says so.

#pragma once

#include "common.hpp"

#define LOCKSTEP_REFUSE(name, ...)                                                                 \
    template <__VA_ARGS__>                                                                         \
    __attribute__((unavailable("Lockstep does not support this ESIMD function"))) int name(...);

// Template arguments are values, types, or a few types and then values.
#define LOCKSTEP_UNSUPPORTED(name)                                                                 \
    LOCKSTEP_REFUSE(name, auto...)                                                                 \
    LOCKSTEP_REFUSE(name, class, auto...)                                                          \
    LOCKSTEP_REFUSE(name, class, class, auto...)                                                   \
    LOCKSTEP_REFUSE(name, auto, class, auto...)                                                    \
    LOCKSTEP_REFUSE(name, auto, auto, class, class...)

namespace sycl::ext::intel::esimd {

LOCKSTEP_UNSUPPORTED(gather_rgba)
LOCKSTEP_UNSUPPORTED(scatter_rgba)
LOCKSTEP_UNSUPPORTED(slm_gather_rgba)
LOCKSTEP_UNSUPPORTED(slm_scatter_rgba)
LOCKSTEP_UNSUPPORTED(media_block_load)
LOCKSTEP_UNSUPPORTED(media_block_store)
LOCKSTEP_UNSUPPORTED(load_2d)
LOCKSTEP_UNSUPPORTED(store_2d)
LOCKSTEP_UNSUPPORTED(prefetch_2d)
LOCKSTEP_UNSUPPORTED(mask_expand_load)
LOCKSTEP_UNSUPPORTED(mask_compress_store)
LOCKSTEP_UNSUPPORTED(get_surface_index)
LOCKSTEP_UNSUPPORTED(named_barrier_init)
LOCKSTEP_UNSUPPORTED(named_barrier_signal)
LOCKSTEP_UNSUPPORTED(named_barrier_wait)
LOCKSTEP_UNSUPPORTED(raw_send)
LOCKSTEP_UNSUPPORTED(raw_sends)
LOCKSTEP_UNSUPPORTED(rdtsc)

namespace xmx {
LOCKSTEP_UNSUPPORTED(dpas)
LOCKSTEP_UNSUPPORTED(dpasw)
} // namespace xmx

} // namespace sycl::ext::intel::esimd

namespace sycl::ext::intel::experimental::esimd {

LOCKSTEP_UNSUPPORTED(lsc_block_load)
LOCKSTEP_UNSUPPORTED(lsc_block_store)
LOCKSTEP_UNSUPPORTED(lsc_gather)
LOCKSTEP_UNSUPPORTED(lsc_scatter)
LOCKSTEP_UNSUPPORTED(lsc_prefetch)
LOCKSTEP_UNSUPPORTED(lsc_atomic_update)
LOCKSTEP_UNSUPPORTED(lsc_load_2d)
LOCKSTEP_UNSUPPORTED(lsc_store_2d)
LOCKSTEP_UNSUPPORTED(lsc_prefetch_2d)
LOCKSTEP_UNSUPPORTED(lsc_slm_block_load)
LOCKSTEP_UNSUPPORTED(lsc_slm_block_store)
LOCKSTEP_UNSUPPORTED(lsc_slm_gather)
LOCKSTEP_UNSUPPORTED(lsc_slm_scatter)
LOCKSTEP_UNSUPPORTED(lsc_slm_atomic_update)
LOCKSTEP_UNSUPPORTED(lsc_fence)
LOCKSTEP_UNSUPPORTED(split_barrier)
LOCKSTEP_UNSUPPORTED(named_barrier_allocate)
LOCKSTEP_UNSUPPORTED(get_hw_thread_id)
LOCKSTEP_UNSUPPORTED(get_subdevice_id)
LOCKSTEP_UNSUPPORTED(wait)
LOCKSTEP_UNSUPPORTED(srnd)

} // namespace sycl::ext::intel::experimental::esimd

#undef LOCKSTEP_UNSUPPORTED
#undef LOCKSTEP_REFUSE
