// ESIMD's memory functions, and the legal uses of shared local memory.
// flags: -O0
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK

#include <sycl/ext/intel/esimd.hpp>

#include "expect.hpp"

using namespace sycl::ext::intel::esimd;
using Ints = std::vector<int>;

constexpr sycl::specialization_id<unsigned> slm_bytes(16);
const sycl::nd_range<1> pair(2, 2);

// Turns 0, 1, 2... into `moved`, in any kind of memory.
template <class Memory> void move_about(const Memory &memory) {
    const simd<unsigned, 4> offsets(0, 8);
    const simd_mask<4> mask({1, 0, 1, 1});
    simd<int, 4> v = gather<int, 4>(memory, offsets, mask, simd<int, 4>(-1));
    scatter<int, 4>(memory, offsets + 4, v + 100, !mask);
    block_store(memory, 32, v, properties{alignment<16>});
    block_store(memory, v, simd_mask<1>(0));
    block_store(memory, 48, gather<int, 4, 2>(memory, offsets.select<2, 1>()));
    v = block_load<int, 4>(memory, 1 << 30, simd_mask<1>(0), simd<int, 4>(7));
    v = atomic_update<atomic_op::add, int, 4>(memory, simd<unsigned, 4>(16), v, mask);
    atomic_update<atomic_op::cmpxchg, int, 2>(memory, simd<unsigned, 2>(20, 4), v[3], 5);
    atomic_update<atomic_op::inc, int, 1>(memory, simd<unsigned, 1>(28));
}
const Ints moved = {0, 1, 2, 99, 25, 18, 6, 8, 0, -1, 4, 6, 0, 2, 1, 99};

// A vector stays whole across the barrier.
__attribute__((noinline)) void swap(int *data, unsigned me) {
    slm_init<64>();
    const simd<int, 8> own(data + 8 * me);
    slm_block_store(32 * me, own);
    barrier();
    block_store(data + 8 * me, 100 * own + slm_block_load<int, 8>(32 - 32 * me));
}

int nested_offset() {
    slm_allocator<8> inner;
    return inner.get_offset();
}

int main() {
    sycl::queue q{sycl::property::queue::in_order()};
    int *data = sycl::malloc_shared<int>(16, q);
    const auto count_up = [&] { std::iota(data, data + 16, 0); };
    const auto holds = [&](const Ints &expected) {
        q.wait();
        const bool is_equal = std::equal(expected.begin(), expected.end(), data);
        count_up();
        return is_equal;
    };
    count_up();

    q.single_task([=]() SYCL_ESIMD_KERNEL { move_about(data); });
    expect(holds(moved));
    {
        sycl::buffer buffer(data, sycl::range(16));
        q.submit([&](sycl::handler &h) {
            sycl::accessor memory(buffer, h);
            h.single_task([=]() [[intel::sycl_explicit_simd]] { move_about(memory); });
        });
    }
    expect(holds(moved));
    q.submit([&](sycl::handler &h) {
        sycl::local_accessor<int> unused(5, h), memory(16, h);
        h.parallel_for(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
            simd<int, 16>(data).copy_to(memory, 0);
            move_about(memory);
            const auto offset = std::uint32_t(std::uintptr_t(memory.get_pointer().get()));
            block_store(data, slm_block_load<int, 8>(offset));
            block_store(data + 8, slm_gather<int, 8>(simd<unsigned, 8>(offset + 32, 4)));
        });
    });
    expect(holds(moved));

    q.parallel_for(pair,
                   [=](sycl::nd_item<1> it) SYCL_ESIMD_KERNEL { swap(data, it.get_local_id(0)); });
    expect(holds({8, 109, 210, 311, 412, 513, 614, 715, 800, 901}));
    q.parallel_for(pair, [=](sycl::nd_item<1> it) SYCL_ESIMD_KERNEL {
        swap(data, 1 - it.get_local_id(0));
        data[8 - 8 * it.get_local_id(0)] = it.get_sub_group().get_max_local_range()[0];
    });
    expect(holds({1, 109, 210, 311, 412, 513, 614, 715, 1, 901}));

    q.single_task([=]() SYCL_ESIMD_KERNEL {
        slm_init<32>();
        for (int i = 0; i < data[15]; i++) {
            slm_allocator<16> outer;
            data[0] = outer.get_offset();
            data[1] = nested_offset();
            if (i == data[3])
                break;
        }
        data[2] = nested_offset();
    });
    expect(holds({32, 48, 32}));

    const auto with_bytes = [&](unsigned bytes) {
        q.submit([&](sycl::handler &h) {
            h.set_specialization_constant<slm_bytes>(bytes);
            h.parallel_for(
                pair, [=](sycl::nd_item<1> it, sycl::kernel_handler k) SYCL_ESIMD_KERNEL {
                    slm_init(2 * k.get_specialization_constant<slm_bytes>());
                    const simd<unsigned, 2> last(2 * bytes - 8, 4);
                    if (it.get_local_id(0) == 0)
                        slm_scatter(last, simd<float, 2>(1, 1));
                    barrier();
                    slm_atomic_update<atomic_op::fadd>(last, simd<float, 2>(10));
                    barrier();
                    data[it.get_local_id(0)] = slm_gather<float, 2>(last)[it.get_local_id(0)];
                });
        });
    };
    with_bytes(4096);
    expect(holds({21, 22}));
    expect_error(sycl::errc::memory_allocation, [&] { with_bytes(1 << 20); });
    expect_error(sycl::errc::build,
                 [&] { q.single_task([=]() SYCL_ESIMD_KERNEL { slm_init(data[1]); }); });
    expect_error(sycl::errc::feature_not_supported, [] { slm_init<64>(); });
}
