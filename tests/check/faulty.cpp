// One fault in each kernel. A comment after code gives the report that its line must get.

#include <sycl/sycl.hpp>

using item = sycl::nd_item<1>;
const sycl::nd_range<1> all(64, 32);

int main() {
    sycl::queue queue{sycl::property::queue::in_order()};
    int *x = sycl::malloc_shared<int>(64, queue), *freed = sycl::malloc_shared<int>(64, queue);
    sycl::free(freed, queue);

    queue.parallel_for(sycl::range<2>(8, 8), [=](sycl::id<2> at) {
        x[at[0]] = at[1]; // data race: writes 4 bytes at offset 0
    });
    queue.submit([&](sycl::handler &commands) {
        sycl::local_accessor<int> tile(32, commands);
        commands.parallel_for(all, [=](item it) {
            const int me = it.get_local_id(0);
            tile[me] = me;                             // note: the other access
            x[it.get_global_id(0)] = tile[me ^ 1] + 1; // data race: with no barrier between
        });
    });

    queue.parallel_for(all, [=](item it) {
        if (it.get_local_id(0) < 5)
            sycl::group_barrier(it.get_group()); // barrier divergence: only 5 of the 32
    });
    queue.parallel_for(all, [=](item it) {
        const auto few = it.get_sub_group();
        if (it.get_local_id(0) == 1)
            sycl::reduce_over_group(few, 1, sycl::plus<>()); // barrier divergence: sub-group
    });

    queue.single_task([=] {
        freed[3] = 1; // out of bounds: which has been freed
    });
    std::vector<int> values(63);
    sycl::buffer<int> buffer(values);
    queue.submit([&](sycl::handler &commands) {
        sycl::accessor data(buffer, commands);
        commands.parallel_for(64, [=](sycl::id<1> i) {
            data[i] = 1; // out of bounds: work-item 63 writes 4 bytes at offset 252
        });
    });
    queue.submit([&](sycl::handler &commands) {
        sycl::local_accessor<int> first(32, commands), second(32, commands);
        commands.parallel_for(all, [=](item it) {
            second[it.get_local_id(0)] = 1;
            first[it.get_local_id(0) + 1] = 2; // out of bounds: which has 128 bytes
        });
    });

    queue.single_task([=] {
        struct {
            int set, unset;
        } pair;
        pair.set = 1;
        x[0] = pair.set;
        x[1] = pair.unset; // uninitialized: stores
    });
    queue.wait();
}
