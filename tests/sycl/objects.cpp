// Objects that kernels capture, make and share.
// also with: LOCKSTEP_DEBUG

// flags: -O2

#include <array>

#include "expect.hpp"

using namespace sycl;

// Enough work-items for a launch to be specialized.
constexpr int count = 2048;

template <class T> static T *zeros(queue &q, std::size_t size) {
    T *memory = malloc_shared<T>(size, q);
    q.memset(memory, 0, size * sizeof(T)).wait();
    return memory;
}

static void captured_pointers_alias(queue &q) {
    int *sums = zeros<int>(q, count);
    const std::array<std::pair<char, const int *>, 3> terms{{{1, sums}, {2, sums}, {3, sums}}};
    q.parallel_for(count, [=](std::size_t i) {
         for (int k = 0; k < 3; k++)
             sums[i] += terms[k].first + terms[k].second[i];
     }).wait();
    expect(std::count(sums, sums + count, 11) == count);
}

static void captured_distance_leads_elsewhere(queue &q) {
    int *small = zeros<int>(q, 4), *large = zeros<int>(q, 1 << 20);
    const std::array<std::ptrdiff_t, 2> starts{large - small, large - small + count};
    q.parallel_for(count, [=](std::size_t i) { small[starts[i % 2] + i * 3 % count] = 1; }).wait();
    expect(std::count(large, large + 2 * count, 1) == count);
}

static void capture_keeps_its_alignment(queue &q) {
    struct alignas(1024) Page {
        short values[8] = {9, 8, 7, 6, 5, 4, 3, 2};
    } page;
    int *out = zeros<int>(q, count);
    q.parallel_for(count, [=](std::size_t i) {
         const volatile std::uintptr_t address = reinterpret_cast<std::uintptr_t>(&page);
         out[i] = page.values[i % 8] + int(address % 1024);
     }).wait();
    for (int i = 0; i < count; i++)
        expect(out[i] == 9 - i % 8);
}

struct Root {
    int common = 1;
};
struct Left : virtual Root {
    long left = 20;
    Left() { common += 2; }
};
struct Right : virtual Root {
    char right = 30;
};
struct Diamond : Left, Right {
    int own = 400;
};

static int total(const Left &left, const Right &right) {
    return left.common + right.common + int(left.left) + right.right;
}

static void virtual_bases_are_found(queue &q) {
    Diamond *made = zeros<Diamond>(q, count);
    for (int i = 0; i < count; i++)
        (new (made + i) Diamond)->common = i;
    int *out = zeros<int>(q, count);
    q.parallel_for(count, [=](std::size_t i) {
         const Diamond copy = made[i], fresh;
         out[i] = total(made[i], copy) + total(fresh, fresh) + copy.own;
     }).wait();
    for (int i = 0; i < count; i++)
        expect(out[i] == 2 * i + 50 + 56 + 400);
}

struct Counter {
    int value = 7;
};

struct Workspace {
    int everyones[16];
    private_memory<Counter> counter;
    private_memory<int[2]> pair;

    explicit Workspace(const group<1> &owner) : counter(owner), pair(owner) {}
};

static void private_memory_is_a_member(queue &q) {
    int *out = zeros<int>(q, 48);
    q.submit([&](handler &commands) {
         commands.parallel_for_work_group(range(3), range(16), [=](group<1> owner) {
             Workspace first(owner), second(owner);
             Workspace &chosen = owner.get_group_id(0) % 2 ? first : second;
             owner.parallel_for_work_item([&](h_item<1> at) {
                 const int me = at.get_local_id(0);
                 chosen.counter(at).value += me;
                 first.pair(at)[me % 2] = 100 * me;
                 chosen.everyones[me] = 10000 * me;
             });
             owner.parallel_for_work_item([&](h_item<1> at) {
                 const int me = at.get_local_id(0);
                 out[at.get_global_id(0)] =
                     chosen.counter(at).value + first.pair(at)[me % 2] + chosen.everyones[15 - me];
             });
         });
     }).wait();
    for (int i = 0; i < 48; i++)
        expect(out[i] == 7 + 101 * (i % 16) + 10000 * (15 - i % 16));
}

// The cursor is shared, since work-items write it. It must lead all of them to the same captures.
static void shared_pointer_leads_into_captures(queue &q) {
    int *out = zeros<int>(q, 8);
    const std::array<int, 4> terms{1, 20, 300, 4000};
    q.submit([&](handler &commands) {
         commands.parallel_for_work_group(range(1), range(8), [=](group<1> owner) {
             const int *cursor = terms.data();
             owner.parallel_for_work_item([&](h_item<1> at) {
                 if (at.get_local_id(0) == 3)
                     cursor++;
             });
             owner.parallel_for_work_item([&](h_item<1> at) {
                 out[at.get_local_id(0)] = *cursor + int(terms.data() + 4 - cursor);
             });
         });
     }).wait();
    expect(std::count(out, out + 8, 23) == 8);
}

int main() {
    queue q;
    captured_pointers_alias(q);
    captured_distance_leads_elsewhere(q);
    capture_keeps_its_alignment(q);
    if (q.get_device().is_cpu())
        virtual_bases_are_found(q);
    private_memory_is_a_member(q);
    shared_pointer_leads_into_captures(q);
}
