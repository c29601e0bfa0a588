// Cooperative groups: the grid, the block, and parts of a warp.

#pragma once

#include "cuda_runtime.h"

#ifdef LOCKSTEP_CUDA_LANGUAGE

// The library says how many blocks are sure to run at once. It runs one cooperative launch at a
// time.
struct lockstep_grid {
    size_t resident_blocks;
    unsigned arrivals, departures;
};
extern "C" __device__ lockstep_grid __lockstep_cuda_grid;

namespace lockstep {

LOCKSTEP_DEVICE unsigned rank_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
LOCKSTEP_DEVICE unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
LOCKSTEP_DEVICE size_t rank_of_block() {
    return (size_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
LOCKSTEP_DEVICE size_t blocks_in_grid() { return size_t(gridDim.x) * gridDim.y * gridDim.z; }

LOCKSTEP_DEVICE bool is_resident() {
    return blocks_in_grid() <= __lockstep_cuda_grid.resident_blocks;
}

LOCKSTEP_DEVICE void wait_for_grid() {
    assert(is_resident() && "a grid's barrier needs cudaLaunchCooperativeKernel");
    if (!is_resident())
        __builtin_trap();
    __syncthreads();
    if (rank_in_block() == 0) {
        lockstep_grid &grid = __lockstep_cuda_grid;
        const unsigned before = __atomic_load_n(&grid.departures, __ATOMIC_ACQUIRE);
        if (__atomic_add_fetch(&grid.arrivals, 1, __ATOMIC_ACQ_REL) == blocks_in_grid()) {
            __atomic_store_n(&grid.arrivals, 0, __ATOMIC_RELAXED);
            __atomic_store_n(&grid.departures, before + 1, __ATOMIC_RELEASE);
        }
        while (__atomic_load_n(&grid.departures, __ATOMIC_ACQUIRE) == before) {
        }
    }
    __syncthreads();
}

// The lanes of a whole tile of `size` that this thread is in.
LOCKSTEP_DEVICE unsigned tile_mask(unsigned size) {
    return size >= 32 ? ~0u : ((1u << size) - 1) << (lane() & -size);
}

} // namespace lockstep

namespace cooperative_groups {

// Any group. Its kind is a constant once calls are inlined.
class thread_group {
public:
    __device__ void sync() const {
        if (kind_ == grid)
            lockstep::wait_for_grid();
        else if (kind_ == block)
            __syncthreads();
        else
            __syncwarp(mask_);
    }
    __device__ unsigned long long thread_rank() const { return rank_; }
    __device__ unsigned long long num_threads() const { return size_; }
    __device__ unsigned long long size() const { return size_; }

protected:
    enum kind { grid, block, lanes };

    __device__ thread_group(kind of, unsigned long long rank, unsigned long long size,
                            unsigned mask = 0)
        : kind_(of), mask_(mask), rank_(rank), size_(size) {}

    kind kind_;
    unsigned mask_;
    unsigned long long rank_, size_;

    friend __device__ thread_group tiled_partition(const thread_group &parent, unsigned size);
};

class grid_group : public thread_group {
public:
    __device__ grid_group()
        : thread_group(grid,
                       block_rank() * lockstep::threads_in_block() + lockstep::rank_in_block(),
                       num_blocks() * lockstep::threads_in_block()) {}

    static __device__ bool is_valid() { return lockstep::is_resident(); }
    static __device__ void sync() { lockstep::wait_for_grid(); }
    static __device__ unsigned long long block_rank() { return lockstep::rank_of_block(); }
    static __device__ unsigned long long num_blocks() { return lockstep::blocks_in_grid(); }
    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ dim3 dim_blocks() { return gridDim; }
    static __device__ dim3 group_dim() { return gridDim; }
};

class thread_block : public thread_group {
public:
    __device__ thread_block() : thread_group(block, thread_rank(), size()) {}

    static __device__ void sync() { __syncthreads(); }
    static __device__ unsigned thread_rank() { return lockstep::rank_in_block(); }
    static __device__ unsigned num_threads() { return lockstep::threads_in_block(); }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 dim_threads() { return blockDim; }
    static __device__ dim3 group_dim() { return blockDim; }
};

// Some lanes of a warp, which are ranked in their order.
class coalesced_group : public thread_group {
public:
    explicit __device__ coalesced_group(unsigned mask, unsigned meta_rank = 0,
                                        unsigned meta_size = 1)
        : coalesced_group(mask, __popc(mask & ((1u << lockstep::lane()) - 1)), __popc(mask),
                          meta_rank, meta_size) {}

    __device__ void sync() const { __syncwarp(mask_); }
    __device__ unsigned thread_rank() const { return unsigned(rank_); }
    __device__ unsigned num_threads() const { return unsigned(size_); }
    __device__ unsigned size() const { return unsigned(size_); }
    __device__ unsigned meta_group_rank() const { return meta_rank_; }
    __device__ unsigned meta_group_size() const { return meta_size_; }
    // Lockstep's own.
    __device__ unsigned lane_mask() const { return mask_; }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        return lockstep::shuffle<lockstep::shuffle_index>(mask_, value,
                                                          __fns(mask_, 0, rank % size() + 1));
    }
    template <class T> __device__ T shfl_up(T value, unsigned distance) const {
        return shfl(value, distance <= rank_ ? rank_ - distance : rank_);
    }
    template <class T> __device__ T shfl_down(T value, unsigned distance) const {
        return shfl(value, rank_ + distance < size_ ? rank_ + distance : rank_);
    }

    __device__ int any(int predicate) const { return __any_sync(mask_, predicate); }
    __device__ int all(int predicate) const { return __all_sync(mask_, predicate); }
    __device__ unsigned ballot(int predicate) const {
        return by_rank(__ballot_sync(mask_, predicate));
    }
    template <class T> __device__ unsigned match_any(T value) const {
        return by_rank(__match_any_sync(mask_, value));
    }
    template <class T> __device__ unsigned match_all(T value, int &are_same) const {
        return by_rank(__match_all_sync(mask_, value, &are_same));
    }

protected:
    __device__ coalesced_group(unsigned mask, unsigned rank, unsigned size, unsigned meta_rank,
                               unsigned meta_size)
        : thread_group(lanes, rank, size, mask), meta_rank_(meta_rank), meta_size_(meta_size) {}

private:
    __device__ unsigned by_rank(unsigned by_lane) const {
        unsigned packed = 0;
        for (int lane = 31; lane >= 0; lane--)
            packed = mask_ >> lane & 1 ? packed << 1 | (by_lane >> lane & 1) : packed;
        return packed;
    }

    unsigned meta_rank_, meta_size_;
};

template <unsigned Size, class Parent = void> class thread_block_tile : public coalesced_group {
    static_assert(Size && Size <= 32 && (Size & (Size - 1)) == 0,
                  "Lockstep's tiles are powers of two up to 32");

public:
    __device__ thread_block_tile(unsigned meta_rank, unsigned meta_size)
        : coalesced_group(lockstep::tile_mask(Size), thread_rank(), Size, meta_rank, meta_size) {}
    template <class Other>
    __device__ thread_block_tile(const thread_block_tile<Size, Other> &tile)
        : coalesced_group(tile) {}

    static __device__ unsigned thread_rank() { return lockstep::lane() % Size; }
    static constexpr __device__ unsigned num_threads() { return Size; }
    static constexpr __device__ unsigned size() { return Size; }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        return shuffle<lockstep::shuffle_index>(value, rank);
    }
    template <class T> __device__ T shfl_up(T value, unsigned distance) const {
        return shuffle<lockstep::shuffle_up>(value, distance);
    }
    template <class T> __device__ T shfl_down(T value, unsigned distance) const {
        return shuffle<lockstep::shuffle_down>(value, distance);
    }
    template <class T> __device__ T shfl_xor(T value, unsigned bits) const {
        return shuffle<lockstep::shuffle_xor>(value, bits);
    }

    __device__ unsigned ballot(int predicate) const {
        return __ballot_sync(mask_, predicate) >> (lockstep::lane() & -Size);
    }

private:
    template <lockstep::meeting Kind, class T>
    __device__ T shuffle(T value, unsigned operand) const {
        return lockstep::shuffle<Kind>(mask_, value, lockstep::source_of<Kind>(operand, Size));
    }
};

LOCKSTEP_DEVICE grid_group this_grid() { return {}; }
LOCKSTEP_DEVICE thread_block this_thread_block() { return {}; }
LOCKSTEP_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
LOCKSTEP_DEVICE thread_block_tile<1> this_thread() {
    return {lockstep::rank_in_block(), lockstep::threads_in_block()};
}

template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}

LOCKSTEP_DEVICE coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) {
    const unsigned number = parent.thread_rank() / size;
    const unsigned mask = __match_any_sync(parent.lane_mask(), number);
    return coalesced_group(mask, number, (parent.size() + size - 1) / size);
}

LOCKSTEP_DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size) {
    if (parent.kind_ == thread_group::lanes)
        return tiled_partition(coalesced_group(parent.mask_), size);
    if (size == 0 || size > 32 || size & (size - 1))
        __builtin_trap();
    return {thread_group::lanes, lockstep::lane() % size, size, lockstep::tile_mask(size)};
}

template <class Label>
__device__ coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    const unsigned mask = __match_any_sync(parent.lane_mask(), label), first = __ffs(mask) - 1;
    const unsigned firsts = __ballot_sync(parent.lane_mask(), lockstep::lane() == first);
    return coalesced_group(mask, __popc(firsts & ((1u << first) - 1)), __popc(firsts));
}

LOCKSTEP_DEVICE coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    const unsigned all = parent.lane_mask(), chosen = __ballot_sync(all, side);
    const bool is_split = chosen != 0 && chosen != all;
    return coalesced_group(side ? chosen : all & ~chosen, is_split && side, 1 + is_split);
}

template <class Group> __device__ void sync(const Group &group) { group.sync(); }
template <class Group> __device__ void synchronize(const Group &group) { group.sync(); }
template <class Group> __device__ unsigned long long thread_rank(const Group &group) {
    return group.thread_rank();
}
template <class Group> __device__ unsigned long long group_size(const Group &group) {
    return group.size();
}

} // namespace cooperative_groups

#endif
