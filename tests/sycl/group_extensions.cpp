// Parts of sub-groups, loads and stores by a group, and sorts.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK

#include <bitset>

#include "each_item.hpp"
#include "expect.hpp"

using namespace sycl;
namespace extension = sycl::ext::oneapi::experimental;

namespace {

// `lane_at` gives the lane of each of the `size` members.
template <class Part, class LaneAt>
void check_part(Part part, unsigned lane, unsigned size, LaneAt lane_at, const Verdict &check) {
    const unsigned rank = part.get_local_linear_id();
    check(part.get_local_linear_range() == size && lane_at(rank) == lane);
    check(group_broadcast(part, lane, size - 1) == lane_at(size - 1));
    const unsigned next = shift_group_left(part, lane);
    check(rank + 1 == size || next == lane_at(rank + 1));
    check(all_of_group(part, lane >= lane_at(0)) && !any_of_group(part, lane > lane_at(size - 1)));
    unsigned before = 0, all = 0;
    for (unsigned i = 0; i < size; i++) {
        all += lane_at(i);
        before += i < rank ? lane_at(i) : 0;
    }
    check(reduce_over_group(part, lane, plus<>()) == all);
    check(exclusive_scan_over_group(part, lane, plus<>()) == before);
    group_barrier(part);
}

void parts(queue &q, const Verdict &check) {
    q.parallel_for(nd_range<1>(96, 48), [=](nd_item<1> item) {
        const sub_group lanes = item.get_sub_group();
        const unsigned lane = lanes.get_local_linear_id(), width = lanes.get_local_linear_range();
        check_part(
            extension::get_fixed_size_group<4>(lanes), lane, 4,
            [=](unsigned i) { return lane / 4 * 4 + i; }, check);
        check_part(
            extension::get_ballot_group(lanes, lane % 2), lane, width / 2,
            [=](unsigned i) { return 2 * i + lane % 2; }, check);
        if (lane % 3 == 1)
            check_part(
                extension::get_tangle_group(lanes), lane, (width + 1) / 3,
                [](unsigned i) { return 3 * i + 1; }, check);
    });
}

void loads_and_stores(queue &q) {
    auto values = shared_zeros<int>(q, 2 * 60);
    std::iota(values.begin(), values.end(), 0);
    q.parallel_for(nd_range<1>(40, 20), [all = values.data()](nd_item<1> item) {
         int own[3], *block = all + 60 * item.get_group(0);
         extension::group_load(item.get_group(), block, span(own));
         extension::group_store(item.get_group(), span(own), block,
                                extension::properties{extension::data_placement_striped});
     }).wait();
    for (int i = 0; i < 120; i++)
        expect(values[i] == i / 60 * 60 + i % 20 * 3 + i % 60 / 20);
}

// Runs `sort(group, scratch, keys)` in one group, and compares with a stable sort by `less`.
template <class Less, class Sort>
void check_sort(queue &q, std::size_t items, std::size_t count, std::size_t bytes, Less less,
                Sort sort) {
    auto keys = shared_zeros<float>(q, count);
    for (std::size_t i = 0; i < count; i++)
        keys[i] = float(i * 7919 % 101) - 50.25f;
    std::vector<float> wanted(keys.begin(), keys.end());
    std::stable_sort(wanted.begin(), wanted.end(), less);
    q.submit([&](handler &h) {
         const local_accessor<std::byte> scratch(bytes, h);
         h.parallel_for(nd_range<1>(items, items), [=, all = keys.data()](nd_item<1> item) {
             sort(item.get_group(), span(&scratch[0], bytes), all);
         });
     }).wait();
    expect(std::equal(wanted.begin(), wanted.end(), keys.begin()));
}

void sorts(queue &q) {
    constexpr auto scope = memory_scope::work_group;
    // It has ties, whose order shows.
    const auto by_tens = [](float a, float b) { return int(a + 100) / 10 < int(b + 100) / 10; };
    using joint = extension::default_sorters::joint_sorter<>;
    check_sort(q, 24, 333, joint::memory_required<float>(scope, 333), by_tens,
               [=](auto g, auto scratch, float *all) {
                   extension::joint_sort(extension::group_with_scratchpad(g, scratch), all,
                                         all + 333, by_tens);
               });

    using falling =
        extension::radix_sorters::group_sorter<float, extension::sorting_order::descending>;
    check_sort(q, 37, 37, falling::memory_required(scope, 37), std::greater<>(),
               [](auto g, auto scratch, float *all) {
                   float &own = all[g.get_local_linear_id()];
                   own = extension::sort_over_group(g, own, falling(scratch));
               });

    using pairs = extension::default_sorters::group_key_value_sorter<int, float, std::less<>, 3>;
    check_sort(q, 40, 120, pairs::memory_required(scope, 40), by_tens,
               [](auto g, auto scratch, float *all) {
                   float values[3];
                   extension::group_load(g, all, span(values));
                   int keys[3];
                   for (int i = 0; i < 3; i++)
                       keys[i] = int(values[i] + 100) / 10;
                   constexpr auto striped = extension::group_algorithm_data_placement::striped;
                   extension::sort_key_value_over_group(
                       g, span(keys), span(values), pairs(scratch),
                       extension::properties{extension::output_data_placement<striped>});
                   extension::group_store(g, span(values), all,
                                          extension::properties{extension::data_placement_striped});
               });

    using low_bits = extension::radix_sorters::joint_sorter<unsigned>;
    const auto by_exponent = [](float a, float b) {
        return (bit_cast<unsigned>(a) & 0x7f800000) < (bit_cast<unsigned>(b) & 0x7f800000);
    };
    check_sort(q, 16, 70, low_bits::memory_required(scope, 70), by_exponent,
               [](auto g, auto scratch, float *all) {
                   auto *words = reinterpret_cast<unsigned *>(all);
                   extension::joint_sort(g, words, words + 70,
                                         low_bits(scratch, std::bitset<32>(0x7f800000)));
               });
}

} // namespace

int main() {
    queue q;
    const Verdict check(q);
    parts(q, check);
    loads_and_stores(q);
    sorts(q);
    return check.exit_status(q);
}
