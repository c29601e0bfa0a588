// What an HC kernel has at hand: its place in a tile, barriers, atomics and its wavefront.

#pragma once

#include "../sycl/sycl.hpp"
#include "index.hpp"

namespace hc {

struct tile_barrier {
    void wait() const { sycl::detail::barrier<sycl::memory_scope::work_group>(); }
    void wait_with_all_memory_fence() const { wait(); }
    void wait_with_global_memory_fence() const { wait(); }
    void wait_with_tile_static_memory_fence() const { wait(); }
};

inline void all_memory_fence(const tile_barrier &) {
    sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);
}
inline void global_memory_fence(const tile_barrier &barrier) { all_memory_fence(barrier); }
inline void tile_static_memory_fence(const tile_barrier &barrier) { all_memory_fence(barrier); }

template <int N> class tiled_index {
public:
    static constexpr int rank = N;

    const index<N> global, local, tile, tile_dim, tile_origin;
    const tile_barrier barrier;

    // The launch of `item` covers the domain from `origin` on, which is where `first_tile` starts.
    tiled_index(sycl::nd_item<N> item, index<N> origin, index<N> first_tile)
        : global(origin + index_of(item.get_global_id())), local(index_of(item.get_local_id())),
          tile(first_tile + index_of(item.get_group().get_group_id())),
          tile_dim(index_of(item.get_local_range())),
          tile_origin(origin + (tile - first_tile) * tile_dim), barrier() {}

    operator index<N>() const { return global; }

private:
    static index<N> index_of(sycl::id<N> point) {
        index<N> result;
        for (int i = 0; i < N; i++)
            result[i] = int(point[i]);
        return result;
    }
};

inline void *get_dynamic_group_segment_base_pointer() {
    return __lockstep_is_device() ? __lockstep_local_memory() : nullptr;
}

namespace detail {

template <class T> auto shared(T *object) {
    return sycl::atomic_ref<T, sycl::memory_order::seq_cst, sycl::memory_scope::device>(*object);
}

// A kernel that uses its wavefront was written for 64 lanes.
LOCKSTEP_ANNOTATE(needs_sub_group_size, 64) inline sycl::sub_group wavefront() {
    return sycl::ext::oneapi::this_work_item::get_sub_group();
}

} // namespace detail

#define LOCKSTEP_ATOMIC(name)                                                                      \
    template <class T> T atomic_##name(T *object, std::common_type_t<T> value) {                   \
        return detail::shared(object).name(value);                                                 \
    }
LOCKSTEP_ATOMIC(exchange)
LOCKSTEP_ATOMIC(fetch_add)
LOCKSTEP_ATOMIC(fetch_sub)
LOCKSTEP_ATOMIC(fetch_and)
LOCKSTEP_ATOMIC(fetch_or)
LOCKSTEP_ATOMIC(fetch_xor)
LOCKSTEP_ATOMIC(fetch_min)
LOCKSTEP_ATOMIC(fetch_max)
#undef LOCKSTEP_ATOMIC

template <class T> T atomic_fetch_inc(T *object) { return detail::shared(object)++; }
template <class T> T atomic_fetch_dec(T *object) { return detail::shared(object)--; }
template <class T>
bool atomic_compare_exchange(T *object, T *expected, std::common_type_t<T> desired) {
    return detail::shared(object).compare_exchange_strong(*expected, desired);
}

inline unsigned __wavesize() { return detail::wavefront().get_max_local_range()[0]; }
inline int __lane_id() { return detail::wavefront().get_local_linear_id(); }
inline std::uint64_t __ballot(int holds) {
    std::uint64_t bits;
    sycl::ext::oneapi::group_ballot(detail::wavefront(), holds).extract_bits(bits);
    return bits;
}

inline int __any(int holds) { return __ballot(holds) != 0; }
inline int __all(int holds) { return __ballot(!holds) == 0; }

// Each run of `width` lanes shuffles by itself. A lane whose source is beyond it keeps its value.
template <class T> T __shfl(T x, int lane, int width = 64) {
    return detail::wavefront().shuffle(x, (__lane_id() & -width) + (lane & (width - 1)));
}
template <class T> T __shfl_up(T x, unsigned delta, int width = 64) {
    const unsigned lane = __lane_id() & (width - 1);
    return __shfl(x, lane < delta ? lane : lane - delta, width);
}
template <class T> T __shfl_down(T x, unsigned delta, int width = 64) {
    const unsigned lane = __lane_id() & (width - 1);
    return __shfl(x, delta < width - lane ? lane + delta : lane, width);
}
template <class T> T __shfl_xor(T x, int mask, int width = 64) {
    const int lane = __lane_id(), source = lane ^ mask;
    return __shfl(x, source < (lane & -width) + width ? source : lane);
}

} // namespace hc
