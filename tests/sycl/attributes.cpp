// Kernel attributes, in each place and spelling. The source must draw no warning.
// flags: -O1 -Wall -Wextra -pedantic -Werror -DWHOLE=[[sycl::reqd_sub_group_size(4)]]

#include <sycl/sycl.hpp>

#include "expect.hpp"

using item = sycl::nd_item<1>;

#define NAME(size) sycl::reqd_sub_group_size(size)
#define BRACKETS(what) [[what]]
#define PASTED(first, second) first##second
#define STEPS(count) (2 * (count))
#define PAIRS 2

#if __has_cpp_attribute(sycl::reqd_sub_group_size)
#define IF_KNOWN [[sycl::reqd_sub_group_size(4)]]
#else
#define IF_KNOWN
#endif

sycl::queue queue;

void note(item it, int *size) {
#pragma unroll STEPS(PAIRS)
    for (int i = 0; i < 8; i++)
        if (it.get_global_id(0) == 0)
            *size = int(it.get_sub_group().get_max_local_range()[0]);
}

template <class Kernel> int size_in(int *size, const Kernel &kernel) {
    queue.parallel_for(sycl::nd_range<1>(64, 64), kernel).wait();
    return *size;
}

template <int First, int Second> constexpr int product = First * Second;

struct Before {
    int *size;
    [[sycl::reqd_sub_group_size(product<2, 2>)]] void operator()(item it) const { note(it, size); }
};

struct Declared {
    int *size;
    void operator()(item it) const noexcept [[intel::reqd_sub_group_size(4)]];
};
void Declared::operator()(item it) const noexcept { note(it, size); }

struct Derived : Before {};

template <std::size_t... Sizes> struct Shaped {
    void operator()(sycl::nd_item<sizeof...(Sizes)>) const
        [[sycl::reqd_work_group_size(Sizes...)]] {}
};

template <class Tag> int by_tag(int *size, Tag) {
    constexpr Tag tag{};
    return size_in(size, [=](item it) [[sycl::reqd_sub_group_size(tag)]] { note(it, size); });
}

template <class Kernel> bool runs_with(sycl::range<2> local, const Kernel &kernel) {
    try {
        queue.parallel_for(sycl::nd_range<2>({8, 8}, local), kernel).wait();
        return true;
    } catch (const sycl::exception &) {
        return false;
    }
}

void places(int *size) {
    constexpr int only_in_an_attribute = 4;
    // clang-format off
    expect(size_in(size, [=](item it) [[sycl::reqd_sub_group_size(only_in_an_attribute)]] { note(it, size); }) == 4);
    expect(size_in(size, [=] [[sycl::reqd_sub_group_size(4)]] (item it) { note(it, size); }) == 4);
    expect(size_in(size, [=](auto it) noexcept(true) [[sycl::reqd_sub_group_size(4)]] -> void { note(it, size); }) == 4);
    // clang-format on
    expect(size_in(size, Before{size}) == 4);
    expect(size_in(size, Declared{size}) == 4);
    expect(size_in(size, Derived{{size}}) == 4);
}

void spellings(int *size) {
    // clang-format off
    expect(size_in(size, [=](item it) [[NAME(4)]] { note(it, size); }) == 4);
    expect(size_in(size, [=](item it) BRACKETS(sycl::PASTED(reqd_sub, _group_size)(4)) { note(it, size); }) == 4);
    expect(size_in(size, [=](item it) WHOLE { note(it, size); }) == 4);
    expect(size_in(size, [=](item it) IF_KNOWN { note(it, size); }) == 4);
    expect(size_in(size, [=](item it) __attribute__((intel_reqd_sub_group_size(4))) { note(it, size); }) == 4);
    expect(size_in(size, [=](item it) [[intel::kernel_args_restrict]] [[using sycl: work_group_size_hint(64), reqd_sub_group_size(4)]] { note(it, size); }) == 4);
    // clang-format on
    expect(by_tag(size, std::integral_constant<int, 8>()) == 8);
    expect(runs_with({2, 4}, Shaped<2, 4>()) && !runs_with({4, 2}, Shaped<2, 4>()));
}

void default_size(int *size) {
    const auto sizes = queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
    expect(size_in(size, [=](item it) { note(it, size); }) == 32 && sizes.back() == 32);
    if (queue.get_device().is_cpu())
        expect(size_in(size, [=](item it) [[NAME(64)]] { note(it, size); }) == 64);
}

int main() {
    int *size = sycl::malloc_shared<int>(1, queue);
    places(size);
    spellings(size);
    default_size(size);
}
