// Properties of kernels, local memory without accessors, root groups and commands as functions.

#include "each_item.hpp"
#include "expect.hpp"

using namespace sycl;
namespace extension = sycl::ext::oneapi::experimental;

namespace {

static_assert(
    std::is_same_v<
        decltype(extension::properties{extension::sub_group_size<8>, extension::use_root_sync}),
        decltype(extension::properties{extension::use_root_sync, extension::sub_group_size<8>})>);
static_assert(extension::work_group_size<2, 5>[1] == 5);

struct Narrow {
    Verdict check;
    void operator()(nd_item<1> item) const {
        check(item.get_sub_group().get_local_range()[0] == 8);
    }
    auto get(extension::properties_tag) const {
        return extension::properties{extension::sub_group_size<8>};
    }
};

void attributes(queue &q, const Verdict &check) {
    q.parallel_for(nd_range<1>(64, 32), Narrow{check});
    const extension::properties shaped{extension::work_group_size<2, 16>,
                                       extension::sub_group_size<4>};
    const auto launch = [&](range<2> local) {
        extension::nd_launch(
            q, extension::launch_config(nd_range<2>({4, 32}, local), shaped),
            [=](nd_item<2> item) { check(item.get_sub_group().get_group_range()[0] == 8); });
    };
    launch({2, 16});
    expect_error(errc::nd_range, [&] { launch({4, 8}); });
    expect_error(errc::nd_range, [&] {
        q.parallel_for(nd_range<1>(64, 64),
                       extension::properties{extension::max_linear_work_group_size<32>},
                       [](nd_item<1>) {});
    });
    expect_error(errc::kernel_not_supported, [&] {
        q.single_task(extension::properties{extension::device_has<aspect::accelerator>}, [] {});
    });

    auto sum = shared_zeros<std::size_t>(q, 1);
    extension::nd_launch(
        q,
        extension::launch_config(nd_range<1>(960, extension::auto_range<1>()),
                                 extension::properties{extension::sub_group_size<8>}),
        [](nd_item<1> item, auto &total) {
            total += item.get_sub_group().get_max_local_range()[0];
        },
        reduction(sum.data(), plus<>()));
    q.wait();
    expect(sum[0] == 960 * 8);
}

extension::work_group_static<int[32]> outside;

int mirrored(nd_item<1> item, int value) {
    extension::work_group_static<int[32]> inside;
    inside[item.get_local_id(0)] = value;
    group_barrier(item.get_group());
    return inside[31 - item.get_local_id(0)];
}

void local_memory(queue &q, const Verdict &check) {
    q.submit([&](handler &h) {
        const local_accessor<int> before(32, h);
        const extension::work_group_memory<int[]> run(32, h);
        const extension::work_group_memory<double> one(h);
        h.parallel_for(
            nd_range<1>(256, 32), extension::properties{extension::work_group_scratch_size(128)},
            [=](nd_item<1> item) {
                const int me = item.get_local_id(0), base = item.get_group(0) * 32;
                int *scratch = static_cast<int *>(extension::get_work_group_scratch_memory());
                outside[me] = base + me;
                before[me] = 1;
                run[me] = 2 * me;
                scratch[me] = 3 * me;
                if (me == 7)
                    one = base;
                check(mirrored(item, base + me) == base + 31 - me);
                check(outside[31 - me] == base + 31 - me && one == base);
                check(before[me ^ 1] + run[me ^ 1] + scratch[me ^ 1] == 1 + 5 * (me ^ 1));
            });
    });
}

// Each turn moves every value to another group.
void root_barrier(queue &q) {
    using most = extension::info::kernel_queue_specific::max_num_work_groups;
    const auto bundle = get_kernel_bundle<bundle_state::executable>(q.get_context());
    const std::size_t groups =
        bundle.get_kernel<class Rotate>().ext_oneapi_get_info<most>(q, range<1>(48), 0);
    auto values = shared_zeros<std::size_t>(q, groups * 48);
    const auto rotate = [all = values.data()](nd_item<1> item) {
        const auto root = item.ext_oneapi_get_root_group();
        const std::size_t me = root.get_local_linear_id();
        for (int turn = 0; turn < 100; turn++) {
            const std::size_t taken = all[(me + 49) % root.get_local_linear_range()];
            group_barrier(root);
            all[me] = taken + 1;
            group_barrier(root);
        }
    };
    const auto launch = [&](std::size_t count) {
        q.parallel_for<Rotate>(nd_range<1>(count * 48, 48),
                               extension::properties{extension::use_root_sync}, rotate)
            .wait();
    };
    std::iota(values.begin(), values.end(), 0);
    launch(groups);
    for (std::size_t i = 0; i < values.size(); i++)
        expect(values[i] == (i + 4900) % values.size() + 100);
    expect_error(errc::nd_range, [&] { launch(groups + 1); });
}

void commands_without_events(const device &where) {
    queue q(where, property::queue::in_order());
    auto cells = shared_zeros<short>(q, 12), copied = shared_zeros<short>(q, 4);
    const event start = extension::submit_profiling_tag(q);
    extension::memset(q, cells.data(), 1, 24);
    q.ext_oneapi_fill2d(cells.data() + 1, 4, short(7), 2, 3);
    extension::single_task(q, [at = cells.data()] { at[5]++; });
    q.ext_oneapi_copy2d(cells.data(), 4, copied.data(), 2, 2, 2);
    const event end = extension::submit_profiling_tag(q);
    if (const auto last = q.ext_oneapi_get_last_event())
        event(*last).wait();
    expect(copied[0] == 257 && copied[1] == 7 && copied[2] == 257 && copied[3] == 8 &&
           cells[11] == 257);
    expect(start.get_profiling_info<info::event_profiling::command_end>() <=
           end.get_profiling_info<info::event_profiling::command_start>());
}

} // namespace

int main() {
    queue q;
    const Verdict check(q);
    attributes(q, check);
    local_memory(q, check);
    root_barrier(q);
    commands_without_events(q.get_device());
    return check.exit_status(q);
}
