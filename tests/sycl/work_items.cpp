// Ids and ranges, in kernels of each kind; pointers, atomics and local memory.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK

#include "each_item.hpp"

using namespace sycl;

static_assert(id(5, 8) * 2 - range(1, 2) == id(9, 14) && (3 < range(2, 4)) == range(0, 1));
static_assert(id(3) == 3 && id(3) * 0.5 == 1.5 && range(2, 3, 4).size() == 24);
static_assert(std::is_convertible_v<raw_global_ptr<int>, decorated_generic_ptr<const void>>);
static_assert(!std::is_convertible_v<raw_global_ptr<const int>, raw_global_ptr<int>>);
static_assert(!std::is_convertible_v<raw_global_ptr<int>, raw_local_ptr<int>>);

// It has external linkage, so the host compiles and links it too.
std::size_t position_after_barrier(nd_item<3> at) {
    at.barrier();
    return at.get_global_linear_id();
}

static void ranges(queue &q, Verdict check) {
    auto seen = shared_zeros<id<3>>(q, 2 * 3 * 37);
    q.submit([&, out = seen.data()](handler &h) {
         h.parallel_for(range(2, 3, 37), id(10, 20, 30), [=](item<3> at) {
             check(at.get_range() == range(2, 3, 37) && at.get_offset() == id(10, 20, 30));
             out[at.get_linear_id()] = at;
         });
     }).wait();
    for (std::size_t i = 0; i < seen.size(); i++)
        check(seen[i] == id(10 + i / 111, 20 + i / 37 % 3, 30 + i % 37));
}

static void nd_ranges(queue &q, Verdict check) {
    const nd_range<3> space({4, 6, 14}, {2, 3, 7});
    auto seen = shared_zeros<id<3>>(q, 4 * 6 * 14);
    q.parallel_for(space, [=, out = seen.data()](nd_item<3> at) {
         const group<3> g = at.get_group();
         const sub_group lanes = at.get_sub_group();
         const std::size_t me = at.get_local_linear_id(), full = lanes.get_max_local_range()[0];
         check(at.get_nd_range() == space && g.get_group_range() == range(2, 2, 2));
         check(g.get_group_id() * g.get_local_range() + g.get_local_id() == at.get_global_id());
         check(me == at.get_local_id(0) * 21 + at.get_local_id(1) * 7 + at.get_local_id(2));
         check(at.get_group_linear_id() == g[0] * 4 + g[1] * 2 + g[2]);
         check(lanes.get_group_id() == me / full && lanes.get_local_id() == me % full);
         check(lanes.get_local_range()[0] == std::min(full, 42 - me / full * full));
         check(ext::oneapi::this_work_item::get_work_group<3>() == g);
         out[position_after_barrier(at)] = at.get_global_id();
     }).wait();
    for (std::size_t i = 0; i < seen.size(); i++)
        check(seen[i] == id(i / 84, i / 14 % 6, i % 14));
}

static void hierarchy(queue &q, Verdict check) {
    auto sums = shared_zeros<std::size_t>(q, 6);
    q.submit([&, out = sums.data()](handler &h) {
         h.parallel_for_work_group(range(2, 3), range(2, 4), [=](group<2> g) {
             private_memory<int, 2> visits(g);
             g.parallel_for_work_item([&](h_item<2> at) { visits(at) = 0; });
             g.parallel_for_work_item(range(3, 8), [&](h_item<2> at) {
                 check(at.get_physical_local_id() == at.get_logical_local_id() % range(2, 4));
                 visits(at)++;
             });
             std::size_t columns[8];
             g.parallel_for_work_item([&](h_item<2> at) {
                 check(visits(at) == (at.get_local_id(0) == 0 ? 4 : 2));
                 columns[at.get_local().get_linear_id()] = at.get_global_id(1);
             });
             for (std::size_t column : columns)
                 out[g.get_group_linear_id()] += column;
         });
     }).wait();
    for (std::size_t i = 0; i < sums.size(); i++)
        check(sums[i] == 32 * (i % 3) + 12);

    // Group scope has its effects once, and sees what the work-items have done.
    auto counts = shared_zeros<int>(q, 2 + 5 * 40);
    q.submit([&, out = counts.data()](handler &h) {
         h.parallel_for_work_group(range(5), range(40), [=](group<1> g) {
             const int ticket =
                 atomic_ref<int, memory_order::relaxed, memory_scope::device>(out[0])++;
             int total = 0, winner = -1, sevens[20] = {7, 7};
             for (int round = 0; round < 3; round++) {
                 g.parallel_for_work_item([&](h_item<1> at) {
                     if (int(at.get_local_id(0)) == 17 + round)
                         winner = 17 + round, sevens[winner] = sevens[0];
                 });
                 total += winner + sevens[winner] - sevens[1] + sevens[2];
                 winner = 0;
                 out[2 + 40 * ticket] += 1;
             }
             g.parallel_for_work_item([&](h_item<1> at) {
                 out[2 + 40 * ticket + at.get_local_id(0)] += total + winner;
             });
         });
     }).wait();
    check(counts[0] == 5);
    for (std::size_t i = 0; i < 5 * 40; i++)
        check(counts[2 + i] == (i % 40 == 0 ? 57 : 54));

    // A launch that gives no size gets the required one, or else one work-item.
    auto sizes = shared_zeros<std::size_t>(q, 2);
    q.submit([out = sizes.data()](handler &h) {
         h.parallel_for_work_group(range(1), [=](group<1> g) { out[0] = g.get_local_range(0); });
     }).wait();
    q.submit([out = sizes.data()](handler &h) {
         h.parallel_for_work_group(range(1, 1),
                                   [=](group<2> g) [[sycl::reqd_work_group_size(2, 4)]] {
                                       out[1] = g.get_local_range(0) * 10 + g.get_local_range(1);
                                   });
     }).wait();
    check(sizes[0] == 1 && sizes[1] == 24);
}

static void local_memory(queue &q, Verdict check) {
    auto values = shared_zeros<int>(q, 150);
    std::iota(values.begin(), values.end(), 0);
    q.parallel_for(nd_range<1>(20, 20), [=, data = values.data()](nd_item<1> at) {
         const auto g = at.get_group();
         int *tile = *ext::oneapi::group_local_memory_for_overwrite<int[50]>(g);
         int *other = *ext::oneapi::group_local_memory<int[50]>(g, 7);
         int mine = 0;
         constexpr auto plain = access::decorated::no;
         check(address_space_cast<addrspace_local, plain>(tile) == tile);
         check(address_space_cast<addrspace_global, plain>(tile) == nullptr);
         check(address_space_cast<addrspace_global, plain>(data) == data);
         check(address_space_cast<addrspace_private, plain>(&mine) == &mine);
         g.async_work_group_copy(local_ptr<int>(tile), global_ptr<int>(data), 50, 3).wait();
         check(other[0] == 7 && other[49] == 0);
         at.wait_for(at.async_work_group_copy(global_ptr<int>(data), local_ptr<int>(tile), 50));
     }).wait();
    for (int i = 0; i < 150; i++)
        check(values[i] == (i < 50 ? 3 * i : i));
}

template <class T> auto shared(T &object) {
    return atomic_ref<T, memory_order::acq_rel, memory_scope::device>(object);
}

static void atomics(queue &q, Verdict check) {
    struct Totals {
        long sum, largest;
        unsigned bits, swaps;
        float least;
        double halves;
        half ones;
        const int *cursor;
    };
    const int path[1000] = {};
    auto totals = shared_zeros<Totals>(q, 1);
    totals[0].cursor = path;
    q.parallel_for(range(1000), [t = totals.data()](int i) {
         shared(t->sum) -= i;
         shared(t->largest).fetch_max(i - 500);
         shared(t->bits) |= 1u << i % 20;
         shared(t->least).fetch_min(float(-i));
         shared(t->halves) += 0.5;
         shared(t->ones) += half(1);
         shared(t->cursor)++;
         for (unsigned old = 0; !shared(t->swaps).compare_exchange_weak(old, old + 1);) {
         }
     }).wait();
    const Totals &t = totals[0];
    check(t.sum == -499500 && t.largest == 499 && t.bits == 0xfffff && t.swaps == 1000);
    check(t.least == -999 && t.halves == 500 && t.ones == 1000 && t.cursor == path + 1000);
}

int main() {
    queue q;
    const Verdict check(q);
    for (auto part : {ranges, nd_ranges, hierarchy, local_memory, atomics})
        part(q, check);
    return check.exit_status(q);
}
