// A comment after code is the report that its line must get.

#include <sycl/sycl.hpp>

constexpr int count = 4096;

// clang-format off
int main() {
    sycl::queue q, other;
    const auto fresh = [&](sycl::usm::alloc kind) { return sycl::malloc<int>(count, q, kind); };
    const auto zeros = [&](sycl::usm::alloc kind) {
        int *memory = fresh(kind);
        q.fill(memory, 0, count).wait();
        return memory;
    };
    const auto device = sycl::usm::alloc::device, shared = sycl::usm::alloc::shared;
    std::vector<int> own(count);
    volatile int seen;

    int *a = zeros(device), *b = zeros(device);
    const auto first = q.parallel_for(count, [=](sycl::id<1> i) { b[i] = a[i]; }); // note: the other access is here
    other.parallel_for(count, [=](sycl::id<1> i) { a[i] = 1; }).wait(); // data race: reads with no dependency or wait between the two commands
    q.wait();

    q.parallel_for(count, [=](sycl::id<1> i) { a[i] = 2; }); // data race: a copy reads offset 0 of an allocation of 16384 bytes
    q.copy(a, own.data(), count, first).wait(); // note: the other access is here
    q.wait();

    q.fill(a, 3, count); // note: the other access is here
    q.single_task([=] { b[0] = a[9]; }); // data race: which a fill writes
    q.wait();

    q.copy(own.data(), a, count);
    q.fill(a + 5, 1, 1); // data race: a fill writes offset 20 of an allocation of 16384 bytes, which a copy writes
    q.wait();

    int *c = zeros(shared);
    q.parallel_for(count, [=](sycl::id<1> i) { c[i] = 4; }); // data race: the host accesses offset 8000
    seen = c[2000]; // note: the other access is here
    q.wait();

    q.parallel_for(count, [=](sycl::id<1> i) { b[i] = c[i]; }); // data race: the host writes offset 4
    seen = c[1];
    *(volatile int *)&c[1] = 0; // note: the other access is here
    q.wait();

    q.submit([&](sycl::handler &h) { h.host_task([=] { c[7] = 1; }); }); // note: the other access is here
    q.single_task([=] { b[0] = c[7]; }); // data race: the host writes offset 28
    q.wait();

    q.parallel_for(count, sycl::reduction(c, sycl::plus<>()), [=](sycl::id<1>, auto &sum) { sum += 1; }).wait();
    q.single_task([=, stray = own.data()] { stray[3] = 1; }).wait(); // host memory: neither USM nor a buffer
    seen = a[3]; // host memory: the host accesses offset 12 of a device's allocation

    int *unset = fresh(shared);
    std::fill(unset, unset + count / 2, 1);
    q.copy(unset, a, count).wait();
    q.parallel_for(count, [=](sycl::id<1> i) { b[i] = a[i]; }).wait(); // uninitialized: work-item 2048 stores a value that was never set (offset 8192
}
