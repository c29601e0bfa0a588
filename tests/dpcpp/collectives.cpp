// Collectives of work-groups, sub-groups and parts of sub-groups.
#include "expect.hpp"

namespace {

namespace experimental = sycl::ext::oneapi::experimental;

constexpr int group_size = 32, count = 3 * group_size;

class Launcher {
public:
    ~Launcher() { sycl::free(results, queue); }

    // Runs `compute` in sub-groups of `Lanes`, and compares each result with `wanted`.
    template <int Lanes, class Compute, class Wanted>
    void check(const char *what, Compute compute, Wanted wanted) {
        queue.parallel_for(
            sycl::nd_range<1>(count, group_size),
            [=, out = results](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Lanes)]] {
                out[item.get_global_id(0)] = compute(item, int(item.get_global_id(0)));
            });
        queue.wait();
        checks.expect(what, results, count, wanted);
    }

    Checks checks;

private:
    sycl::queue queue;
    int *results = sycl::malloc_shared<int>(count, queue);
};

// Each work-item holds a pile. In every round the group serves the first pile that is left, a
// token at a time, so the loops' trip counts come from collectives on `bool`.
int serve_piles(sycl::nd_item<1> item, int i) {
    auto group = item.get_group();
    int me = item.get_local_id(0), pile = i % 4, served = 0, finished_at = 0;
    while (sycl::any_of_group(group, pile > 0)) {
        int owner = 0;
        for (; owner < group_size; owner++) {
            if (sycl::group_broadcast(group, pile > 0, owner))
                break;
        }
        do {
            served++;
            if (me == owner && --pile == 0)
                finished_at = served;
        } while (!sycl::all_of_group(group, me != owner || pile == 0));
    }
    return finished_at;
}

int tokens_up_to(int i) {
    int tokens = 0;
    for (int j = i - i % group_size; j <= i; j++)
        tokens += j % 4;
    return tokens;
}

template <int Lanes> void check_sub_groups(Launcher &launcher) {
    launcher.check<Lanes>(
        "sub-group scan",
        [](sycl::nd_item<1> item, int) {
            return int(sycl::inclusive_scan_over_group(item.get_sub_group(), 2.0f, sycl::plus<>()));
        },
        [](int i) { return 2 * (i % Lanes + 1); });
    launcher.check<Lanes>(
        "shuffles",
        [](sycl::nd_item<1> item, int i) {
            auto lanes = item.get_sub_group();
            int mirrored = sycl::select_from_group(lanes, i, Lanes - 1 - i % Lanes);
            int next = sycl::shift_group_left(lanes, i), last = sycl::shift_group_right(lanes, i);
            bool inside = i % Lanes != 0 && i % Lanes != Lanes - 1;
            return sycl::permute_group_by_xor(lanes, mirrored, 1) + (inside ? next - last : 2);
        },
        [](int i) { return (i ^ 1 ^ (Lanes - 1)) + 2; });
    launcher.check<Lanes>(
        "ballot",
        [](sycl::nd_item<1> item, int i) {
            unsigned bits = 0;
            sycl::ext::oneapi::group_ballot(item.get_sub_group(), i % 4 == 1).extract_bits(bits);
            return int(bits);
        },
        [](int) { return 0x22222222 & ((1 << Lanes) - 1); });
}

} // namespace

int main() {
    Launcher launcher;
    launcher.check<16>(
        "collectives on bool in nested loops",
        [](sycl::nd_item<1> item, int i) { return serve_piles(item, i); },
        [](int i) { return i % 4 ? tokens_up_to(i) : 0; });
    launcher.check<16>(
        "group scan",
        [](sycl::nd_item<1> item, int i) {
            return sycl::exclusive_scan_over_group(item.get_group(), i % 4, sycl::plus<>());
        },
        [](int i) { return tokens_up_to(i) - i % 4; });
    check_sub_groups<4>(launcher);
    check_sub_groups<16>(launcher);
    launcher.check<16>(
        "reduction over fours",
        [](sycl::nd_item<1> item, int i) {
            auto four = experimental::get_fixed_size_group<4>(item.get_sub_group());
            return sycl::reduce_over_group(four, i, sycl::plus<>());
        },
        [](int i) { return i / 4 * 16 + 6; });
    launcher.check<16>(
        "scan over those who agree",
        [](sycl::nd_item<1> item, int i) {
            auto alike = experimental::get_ballot_group(item.get_sub_group(), i % 2 == 0);
            return sycl::inclusive_scan_over_group(alike, 1, sycl::plus<>());
        },
        [](int i) { return i % 16 / 2 + 1; });
    return launcher.checks.exit_status();
}
