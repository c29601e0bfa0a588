// Recursion, calls through pointers and virtual functions, which SYCL 2020 does not have.
// prints: ran out of its stack
// prints: leads to no function for devices
// also with: LOCKSTEP_DEBUG

#include <new>

#include "expect.hpp"

constexpr int count = 100;

int paths(int steps) { return steps < 2 ? 1 : paths(steps - 1) + paths(steps - 2); }

void sort(int *first, int *last) {
    if (last - first < 2)
        return;
    const int pivot = first[(last - first) / 2];
    int *middle = std::partition(first, last, [=](int x) { return x < pivot; });
    int *upper = std::partition(middle, last, [=](int x) { return x == pivot; });
    sort(first, middle);
    sort(upper, last);
}

void recursion(sycl::queue &queue, int *out) {
    queue
        .parallel_for(count,
                      [=](std::size_t i) {
                          int row[9];
                          for (int k = 0; k < 9; k++)
                              row[k] = (k * 4 + i) % 9;
                          sort(row, row + 9);
                          out[i] = paths(i % 13) * std::is_sorted(row, row + 9);
                      })
        .wait();
    for (int i = 0; i < count; i++)
        expect(out[i] == paths(i % 13));
}

struct Shape {
    virtual ~Shape() = default;
    virtual int area(int scale) const = 0;
    virtual void describe() const { std::cout << "only the host can say this"; }
};
struct Square : Shape {
    int area(int scale) const override { return scale * scale; }
};
struct Doubled : Shape {
    const Shape *inner;
    explicit Doubled(const Shape *inner) : inner(inner) {}
    int area(int scale) const override { return 2 * inner->area(scale); }
};
struct Slot {
    alignas(Doubled) char bytes[sizeof(Doubled)];
};

// Every fourth is a square, and the others double the one before.
void make(Slot *slots, std::size_t i) {
    if (i % 4)
        new (slots + i) Doubled(reinterpret_cast<Shape *>(slots + i - 1));
    else
        new (slots + i) Square;
}

void virtual_functions(sycl::queue &queue, int *out) {
    Slot *slots = sycl::malloc_shared<Slot>(count, queue);
    const auto check = [&] {
        queue
            .parallel_for(count,
                          [=](std::size_t i) {
                              out[i] = std::launder(reinterpret_cast<Shape *>(slots + i))->area(i);
                          })
            .wait();
        for (int i = 0; i < count; i++)
            expect(out[i] == i * i << i % 4);
    };
    queue.parallel_for(count, [=](std::size_t i) { make(slots, i); }).wait();
    check();
    if (queue.get_device().is_cpu()) {
        for (int i = 0; i < count; i += 3)
            make(slots, i);
        check();
    }
}

long twice(long x) { return 2 * x; }
long negated(long x) { return -x; }
long known_to_the_host(long x) { return x + 1000; }
constexpr long (*steps[])(long) = {twice, negated, [](long x) { return x + 1; }};

struct Pair {
    int first = 1, second = 2;
    int get_first() const { return first; }
    int get_second() const { return second; }
};

void pointers(sycl::queue &queue, int *out) {
    long (*last)(long) = known_to_the_host;
    queue
        .parallel_for(count,
                      [=](std::size_t i) {
                          const auto member = i % 2 ? &Pair::get_first : &Pair::get_second;
                          out[i] = last(steps[i % 3](i)) + (Pair().*member)();
                      })
        .wait();
    for (int i = 0; i < count; i++)
        expect(out[i] == steps[i % 3](i) + 1002 - i % 2);
}

int depth_of(volatile int *limit, int depth) {
    return depth == *limit ? 0 : 1 + depth_of(limit, depth + 1);
}

long only_for_the_host(long x) { return std::cout << x ? 1 : 0; }

void failures_are_reported(int *out) {
    int failures = 0;
    sycl::queue queue([&](const sycl::exception_list &errors) { failures += errors.size(); });
    for (int limit : {100, 1000000}) {
        out[0] = limit;
        queue.single_task([=] { out[1] = depth_of(out, 0); });
        queue.wait_and_throw();
        expect(failures == (limit > 100) && out[1] == 100);
    }
    long (*volatile chosen)(long) = only_for_the_host;
    queue.single_task([out, function = chosen] { *out = function(1); });
    queue.wait_and_throw();
    expect(failures == 2);
}

int main() {
    sycl::queue queue;
    int *out = sycl::malloc_shared<int>(count, queue);
    recursion(queue, out);
    virtual_functions(queue, out);
    pointers(queue, out);
    failures_are_reported(out);
}
