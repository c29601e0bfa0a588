// The functions of a warp, whose lanes meet by their masks wherever they are.

#include "expect.hpp"

constexpr unsigned full = ~0u;

template <class Device> __global__ void record(long long *got, Device on_device) {
    const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * blockIdx.x);
    got[thread] = on_device(thread);
}

// `on_device` and `wanted` both take the number of a thread.
template <class Device, class Host>
void compare(dim3 block, Device on_device, Host wanted, int line = __builtin_LINE()) {
    const int count = 2 * block.x * block.y;
    long long *got = zeros<long long>(count);
    record<<<2, block>>>(got, on_device);
    finish(line);
    for (int thread = 0; thread < count; thread++)
        expect(got[thread] == wanted(thread), line);
}

void shuffles() {
    for (const int width : {32, 8, 2}) {
        compare(
            64, [=] __device__(int t) -> int { return __shfl_sync(full, t, 37, width); },
            [=](int t) { return t / width * width + 37 % width; });
        compare(
            64, [=] __device__(int t) -> int { return __shfl_up_sync(full, t, 3, width); },
            [=](int t) { return t % width >= 3 ? t - 3 : t; });
        compare(
            64, [=] __device__(int t) -> int { return __shfl_down_sync(full, t, 1, width); },
            [=](int t) { return t % width + 1 < width ? t + 1 : t; });
        // A lane may read an earlier segment, and not a later one.
        compare(
            64, [=] __device__(int t) -> int { return __shfl_xor_sync(full, t, 9, width); },
            [=](int t) { return (t ^ 9) / width <= t / width ? t ^ 9 : t; });
    }
    compare(
        dim3(8, 8),
        [] __device__(int t) -> long long {
            return __shfl_xor_sync(full, (long long)t << 40 | t, 17);
        },
        [](int t) { return (long long)(t ^ 17) << 40 | (t ^ 17); });
    compare(
        32, [] __device__(int t) -> int { return 4 * __shfl_sync(full, t + 0.25, -1); },
        [](int t) { return 4 * (t | 31) + 1; });
}

void votes() {
    compare(
        64, [] __device__(int t) -> unsigned { return __ballot_sync(full, t % 4 == 1); },
        [](int) { return 0x22222222u; });
    compare(
        64, [] __device__(int t) -> unsigned { return __ballot_sync(0xffu << (t & 24), t & 1); },
        [](int t) { return 0xaau << (t & 24); });
    compare(
        64,
        [] __device__(int t) -> int {
            return __any_sync(full, t == 40) + 2 * __all_sync(full, t != 70);
        },
        [](int t) { return (t / 32 == 1) + 2 * (t / 32 != 2); });
    compare(
        32,
        [] __device__(int t) -> unsigned {
            return __match_any_sync(full, (long long)(t % 2) << 33);
        },
        [](int t) { return 0x55555555u << t % 2; });
    compare(
        32,
        [] __device__(int t) -> int {
            int are_same;
            const unsigned mask = __match_all_sync(full, t < 40, &are_same);
            return (mask == full) + 2 * are_same;
        },
        [](int t) { return t < 32 ? 3 : 0; });
    // The last warp of a block may be a part of one.
    compare(
        40, [] __device__(int) -> unsigned { return __ballot_sync(full, 1); },
        [](int t) { return t % 40 < 32 ? full : 0xffu; });
#if !defined(__CUDA_ARCH_LIST__) || __CUDA_ARCH_LIST__ >= 800 || defined(__LOCKSTEP__)
    compare(
        32,
        [] __device__(int t) -> int {
            return __reduce_add_sync(0xffffu << (t & 16), t) + __reduce_max_sync(full, -t);
        },
        [](int t) { return (t & ~15) * 16 + 120 - (t & ~31); });
#endif
}

void meetings_apart() {
    const auto neighbour = [](int t) { return t % 2 ? 10 * (t - 1) + 1 : 100 * (t + 1) + 2; };
    const auto in_two_arms = [] __device__(int t) -> int {
        if (t % 2)
            return __shfl_xor_sync(full, 100 * t, 1) + 1;
        return __shfl_xor_sync(full, 10 * t, 1) + 2;
    };
    compare(64, in_two_arms, neighbour);
    compare(dim3(4, 16), in_two_arms, neighbour);

    // One after the other, under opposite conditions.
    int *one = zeros<int>();
    *one = 1;
    compare(
        64,
        [=] __device__(int t) -> int {
            int got = 0;
            if (t % 2)
                got = __shfl_xor_sync(full, 100 * t, 1) + 1;
            if (t % 2 != *one)
                got = __shfl_xor_sync(full, 10 * t, 1) + 2;
            return got;
        },
        neighbour);

    // At the same call, in different turns of a loop.
    compare(
        64,
        [=] __device__(int t) -> int {
            int sum = 0;
            for (int turn = 0; turn < 6 * *one; turn++)
                if ((turn + t) % 2)
                    sum += __shfl_xor_sync(full, turn, 1);
            return sum;
        },
        [](int t) { return t % 2 ? 9 : 6; });

    // With barriers around, memory that is passed, and threads that have returned.
    compare(
        96,
        [] __device__(int t) -> int {
            __shared__ int given[96];
            const int own = threadIdx.x;
            if (own >= 80)
                return -1;
            int sum = 0;
            for (int turn = 0; turn < 3; turn++) {
                if (own % 2) {
                    given[own] = t + turn;
                    __syncwarp();
                    sum += __popc(__ballot_sync(full, 1));
                } else {
                    __syncwarp();
                    sum += given[own + 1] + __popc(__ballot_sync(full, 0));
                }
                __syncthreads();
            }
            return sum;
        },
        [](int t) {
            const int odd = t % 96 < 64 ? 48 : 24;
            return t % 96 >= 80 ? -1 : t % 2 ? odd : 3 * (t + 1) + 3 + odd;
        });

    // A part of the warp has a meeting of its own first.
    compare(
        32,
        [] __device__(int t) -> int {
            if (t % 32 < 8)
                return __shfl_sync(full, __shfl_xor_sync(0xff, t, 7), 31);
            return -__shfl_sync(full, t, 0);
        },
        [](int t) { return t % 32 < 8 ? t | 31 : -((t & 32) + 7); });
}

void progress() {
    int *lock = zeros<int>(), *count = zeros<int>();
    run(3, 64, [=] __device__(int) {
        while (atomicCAS(lock, 0, 1) != 0) {
        }
        __threadfence();
        *(volatile int *)count = *(volatile int *)count + 1;
        __threadfence();
        atomicExch(lock, 0);
    });
    expect(*count == 192);

    compare(
        100,
        [] __device__(int t) -> int {
            if (threadIdx.x >= 70)
                return 0;
            const int count = __syncthreads_count(t % 10 == 0), any = __syncthreads_or(t == 105);
            return count + 100 * any + 1000 * __syncthreads_and(t != 5);
        },
        [](int t) { return t % 100 >= 70 ? 0 : 7 + 1100 * (t >= 100); });
}

int main() {
    shuffles();
    votes();
    meetings_apart();
    progress();
    return failures();
}
