// Commands and a host that keep their order in each valid way, or stay out of each other's bytes.

#include <future>

#include <sycl/sycl.hpp>

constexpr int count = 4096;

int main() {
    sycl::queue q, ordered(sycl::property::queue::in_order{});
    int *a = sycl::malloc_shared<int>(count, q), *b = sycl::malloc_device<int>(count, q);
    const auto add = [=](sycl::id<1> i) { a[i]++; };
    int sum = 0;

    // The host sets memory, and then uses bytes between those of two launches.
    std::fill(a, a + count, 0);
    q.parallel_for(count / 4, [=](sycl::id<1> i) { a[4 * i] = 1; });
    q.parallel_for(count / 4, [=](sycl::id<1> i) { a[4 * i + 1] = a[4 * i + 2]; });
    a[3] = a[2];
    q.wait();

    const auto first = q.parallel_for(count, add), second = q.fill(b, 5, count);
    const auto both = q.parallel_for(count, {first, second}, [=](sycl::id<1> i) { a[i] += b[i]; });
    ordered.parallel_for(count, both, add);
    ordered.parallel_for(count, add);
    ordered.wait();
    sum += a[0];

    const auto polled = q.parallel_for(count, add);
    while (polled.get_info<sycl::info::event::command_execution_status>() !=
           sycl::info::event_command_status::complete) {
    }
    sum += a[0];

    std::promise<void> told;
    ordered.parallel_for(count, add);
    ordered.submit([&](sycl::handler &h) { h.host_task([&] { told.set_value(); }); });
    told.get_future().wait();
    sum += a[0];
    ordered.wait();

    q.parallel_for(count, add);
    q.ext_oneapi_submit_barrier();
    q.parallel_for(count, add);
    while (!q.khr_empty()) {
    }
    sum += a[0];

    // A buffer orders two commands, and so their uses of other memory.
    sycl::buffer<int> token(1);
    for (int turn = 0; turn < 2; turn++)
        q.submit([&](sycl::handler &h) {
            const sycl::accessor own(token, h, sycl::write_only);
            const sycl::stream out(64, 64, h);
            h.single_task([=] { own[0] = ++a[0], out << ""; });
        });
    sycl::host_accessor{token};
    sum += a[0];

    using flag = sycl::atomic_ref<int, sycl::memory_order::acq_rel, sycl::memory_scope::system>;
    q.single_task([=] { a[0] = 100, flag(a[1]).store(-1); });
    while (flag(a[1]).load() != -1) {
    }
    sum += a[0];
    q.wait();

    for (int turn = 0; turn < 2; turn++)
        q.parallel_for(count, [=](sycl::id<1>) {
            sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(b[0])++;
        });
    q.wait();

    q.parallel_for(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> item) {
         const int me = item.get_local_id(0);
         b[me] = me;
         const int leader = sycl::group_broadcast(item.get_sub_group(), me);
         b[16 + me] = b[15 - me] + leader;
     }).wait();
    return sum == 9 + 10 + 11 + 13 + 15 + 100 ? 0 : 2;
}
