// Graphs of commands: recorded, made by hand, nested and updated.
// also with: LOCKSTEP_CHECK LOCKSTEP_SIMULATED_GPUS

#include "expect.hpp"

namespace ext = sycl::ext::oneapi::experimental;

namespace {

// Each step leaves a digit, so the number tells their order.
auto step(int *trace, int digit) {
    return [=](sycl::handler &h) { h.single_task([=] { *trace = *trace * 10 + digit; }); };
}

void recording_follows_events_and_queues(sycl::queue &q, int *trace) {
    sycl::queue ordered(q.get_context(), q.get_device(), sycl::property::queue::in_order());
    ext::command_graph graph(q);
    graph.begin_recording(ordered);
    expect(ordered.ext_oneapi_get_state() == ext::queue_state::recording &&
           ordered.ext_oneapi_get_graph() == graph);
    ordered.submit(step(trace, 1));
    const sycl::event second =
        ordered.submit([=](sycl::handler &h) { h.host_task([=] { *trace = *trace * 10 + 2; }); });
    // This starts the recording of the other queue.
    q.submit([&](sycl::handler &h) {
        h.depends_on(second);
        step(trace, 3)(h);
    });
    expect_error(sycl::errc::invalid, [&] { q.wait(); });
    expect_error(sycl::errc::invalid, [&] { sycl::event(second).wait(); });
    expect_error(sycl::errc::invalid, [&] { graph.add(); });
    graph.end_recording();
    expect(*trace == 0 &&
           ext::node::get_node_from_event(second).get_type() == ext::node_type::host_task);
    const auto ready = graph.finalize();
    q.ext_oneapi_graph(ready);
    q.ext_oneapi_graph(ready).wait();
    expect(*trace == 123123);
}

void edges_by_hand(sycl::queue &q, int *trace) {
    ext::command_graph inner(q.get_context(), q.get_device()),
        outer(q.get_context(), q.get_device());
    auto late = inner.add(step(trace, 2)), early = inner.add(step(trace, 1));
    inner.make_edge(early, late);
    expect_error(sycl::errc::invalid, [&] { inner.make_edge(late, early); });
    expect(inner.get_root_nodes() == std::vector{early} &&
           early.get_successors() == std::vector{late});
    auto nested = outer.add([&](sycl::handler &h) { h.ext_oneapi_graph(inner.finalize()); });
    expect_error(sycl::errc::invalid, [&] { outer.make_edge(nested, late); });
    outer.add(step(trace, 3), {ext::property::node::depends_on(nested)});
    outer.add(step(trace, 4), {ext::property::node::depends_on_all_leaves()});
    ext::execute_graph(q, outer.finalize());
    q.wait();
    expect(*trace == 1234);
}

void buffers_and_reductions(sycl::queue &q, int *sum) {
    sycl::buffer<int> data(5000);
    const auto count_up = [&](sycl::handler &h) {
        sycl::accessor all(data, h);
        h.parallel_for(all.size(), [=](sycl::id<1> i) { all[i] += 1; });
    };
    q.submit([&](sycl::handler &h) { h.fill(sycl::accessor(data, h), 0); });
    expect_error(sycl::errc::invalid, [&] { ext::command_graph(q).add(count_up); });
    ext::command_graph graph(q, {ext::property::graph::assume_buffer_outlives_graph()});
    graph.add(count_up);
    graph.add([&](sycl::handler &h) {
        sycl::accessor all(data, h, sycl::read_only);
        h.parallel_for(all.size(), sycl::reduction(sum, sycl::plus<>()),
                       [=](sycl::id<1> i, auto &total) { total += all[i]; });
    });
    const auto ready = graph.finalize();
    for (int turn = 0; turn < 3; turn++)
        q.ext_oneapi_graph(ready);
    q.wait();
    expect(*sum == 6 * 5000 && sycl::host_accessor(data)[4999] == 3);
}

void updates(sycl::queue &q, int *count) {
    const auto add = [=](int amount) {
        return [=](sycl::handler &h) {
            h.parallel_for(10, [=](sycl::id<1>) {
                sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(
                    *count) += amount;
            });
        };
    };
    ext::command_graph first(q), second(q);
    auto only = first.add(add(1));
    second.add(add(1000));
    expect_error(sycl::errc::invalid, [&] { first.finalize().update(second); });
    auto ready = first.finalize({ext::property::graph::updatable()});
    q.ext_oneapi_graph(ready).wait();
    only.update_range(sycl::range<1>(200));
    ready.update(only);
    q.ext_oneapi_graph(ready).wait();
    ready.update(second);
    q.ext_oneapi_graph(ready).wait();
    expect(*count == 10210);
    second.add();
    expect_error(sycl::errc::invalid, [&] { ready.update(second); });
}

} // namespace

int main() {
    sycl::queue q;
    int *number = sycl::malloc_shared<int>(1, q);
    for (const auto test :
         {recording_follows_events_and_queues, edges_by_hand, buffers_and_reductions, updates}) {
        *number = 0;
        test(q, number);
    }
    expect_error(sycl::errc::invalid, [&] { q.ext_oneapi_get_graph(); });
}
