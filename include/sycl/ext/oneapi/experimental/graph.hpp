// sycl_ext_oneapi_graph: commands that are recorded once, and replayed.

#pragma once

#include "../../../detail/queue.hpp"

namespace sycl {

namespace detail {

// One reference to a graph.
class graph_reference {
public:
    graph_reference(adopt, lockstep_graph *owned) noexcept : handle_(owned) {}
    graph_reference(const graph_reference &other) noexcept : handle_(other.handle_) {
        lockstep_graph_retain(handle_);
    }
    graph_reference &operator=(graph_reference other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~graph_reference() { lockstep_graph_release(handle_); }

    operator lockstep_graph *() const noexcept { return handle_; }

    // A `lockstep_node_list`.
    template <class Node> std::vector<Node> nodes(std::uint32_t which, std::uint32_t of = 0) const {
        list<std::uint32_t> indices;
        const auto add = [](void *data, std::uint32_t index) noexcept {
            static_cast<list<std::uint32_t> *>(data)->add(index);
        };
        lockstep_graph_nodes(handle_, which, of, add, &indices);
        std::vector<Node> found;
        for (const std::uint32_t index : indices)
            found.push_back(factory::make<Node>(*this, index));
        return found;
    }

private:
    lockstep_graph *handle_;
};

struct node_state {
    graph_reference graph;
    std::uint32_t index;
};

} // namespace detail

namespace ext::oneapi::experimental {

// The library gives these numbers too.
enum class node_type {
    empty,
    subgraph,
    kernel,
    memcpy,
    memset,
    memfill,
    prefetch,
    memadvise,
    ext_oneapi_barrier,
    host_task
};

class node : public sycl::detail::by_reference<node> {
public:
    node() = delete;

    node_type get_type() const {
        return node_type(lockstep_graph_kind(state_.graph, state_.index));
    }
    template <class Node = node> std::vector<Node> get_predecessors() const {
        return state_.graph.nodes<Node>(LOCKSTEP_NODES_EARLIER, state_.index);
    }
    template <class Node = node> std::vector<Node> get_successors() const {
        return state_.graph.nodes<Node>(LOCKSTEP_NODES_LATER, state_.index);
    }

    static node get_node_from_event(const event &recorded) {
        lockstep_graph *graph = nullptr;
        std::uint32_t index = 0;
        sycl::detail::check(
            lockstep_event_node(sycl::detail::inside::state(recorded), &graph, &index));
        return {{sycl::detail::adopt(), graph}, index};
    }

    template <int Dims> void update_nd_range(nd_range<Dims> space) {
        resize(sycl::detail::shape_of(space));
    }
    template <int Dims> void update_range(range<Dims> space) {
        resize(sycl::detail::shape_of(space));
    }

private:
    friend sycl::detail::factory;
    friend sycl::detail::inside;
    node(const sycl::detail::graph_reference &graph, std::uint32_t index) : state_{graph, index} {}

    // A hash takes the lower half.
    unsigned __int128 identity() const noexcept {
        const auto address =
            reinterpret_cast<std::uintptr_t>(static_cast<lockstep_graph *>(state_.graph));
        return static_cast<unsigned __int128>(address) << 64 | (address + state_.index);
    }

    void resize(const sycl::detail::launch_shape &shape) {
        lockstep_launch sizes{};
        shape.write_to(sizes);
        sycl::detail::check(lockstep_graph_resize(state_.graph, state_.index, &sizes));
    }

    sycl::detail::node_state state_;
};

namespace property {

namespace graph {
LOCKSTEP_PROPERTY(no_cycle_check, graph){};
LOCKSTEP_PROPERTY(assume_buffer_outlives_graph, graph){};
LOCKSTEP_PROPERTY(updatable, graph){};
// A replay on a profiled queue always has times.
LOCKSTEP_KEYED_PROPERTY(enable_profiling, graph_enable_profiling, graph){};
} // namespace graph

namespace node {

LOCKSTEP_PROPERTY(depends_on_all_leaves, node){};
LOCKSTEP_PROPERTY(depends_on, node) {
    template <class... Nodes,
              sycl::detail::when<(std::is_same_v<Nodes, experimental::node> && ...)> = 0>
    depends_on(Nodes... earlier) : nodes_{earlier...} {}
    const std::vector<experimental::node> &get_dependencies() const { return nodes_; }

private:
    std::vector<experimental::node> nodes_;
};

} // namespace node
} // namespace property

} // namespace ext::oneapi::experimental

namespace detail {

namespace graph_property = ext::oneapi::experimental::property::graph;
namespace node_property = ext::oneapi::experimental::property::node;
using graph_kind = ext::oneapi::experimental::graph_state;

// Both kinds of graph are templates, so that only a file that uses them compiles them.
template <class Self, class Node, class Finished>
class modifiable_graph : public by_reference<Self> {
public:
    modifiable_graph(const context &owner, const device &where,
                     const property_list &properties = {})
        : modifiable_graph(queue(owner, where), properties) {}
    explicit modifiable_graph(const device &where, const property_list &properties = {})
        : modifiable_graph(queue(where), properties) {}
    explicit modifiable_graph(const queue &user, const property_list &properties = {})
        : modifiable_graph(adopt(), create(user, properties), user) {}
    modifiable_graph(adopt, lockstep_graph *owned, const queue &user)
        : state_(adopt(), present(owned)), user_(user) {}

    Finished finalize(const property_list &properties = {}) const {
        const bool is_updatable = properties.has_property<graph_property::updatable>();
        return factory::make<Finished>(state_, is_updatable);
    }

    void begin_recording(const queue &user, const property_list & = {}) {
        check(lockstep_graph_record(state_, inside::state(user)->handle));
    }
    template <class Queue = queue>
    void begin_recording(const std::vector<Queue> &users, const property_list & = {}) {
        for (const queue &user : users)
            begin_recording(user);
    }
    void end_recording() { check(lockstep_graph_stop(state_, nullptr)); }
    void end_recording(const queue &user) {
        check(lockstep_graph_stop(state_, inside::state(user)->handle));
    }
    template <class Queue = queue> void end_recording(const std::vector<Queue> &users) {
        for (const queue &user : users)
            end_recording(user);
    }

    Node add(const property_list &properties = {}) {
        return add([](handler &) {}, properties);
    }
    template <class Group, when<std::is_invocable_v<Group &, handler &>> = 0>
    Node add(Group group, const property_list &properties = {}) {
        std::vector<Node> earlier;
        if (properties.has_property<node_property::depends_on_all_leaves>())
            earlier = state_.nodes<Node>(LOCKSTEP_NODES_LEAVES);
        using depends_on = std::conditional_t<true, node_property::depends_on, Node>;
        if (properties.has_property<depends_on>()) {
            const depends_on named = properties.get_property<depends_on>();
            earlier.insert(earlier.end(), named.get_dependencies().begin(),
                           named.get_dependencies().end());
        }
        for (const Node &one : earlier)
            index_of(one);
        const Node added = Node::get_node_from_event(
            handler_access::add_node(*inside::state(user_), state_, group));
        for (const Node &one : earlier)
            make_edge(one, added);
        return added;
    }

    void make_edge(const Node &earlier, const Node &later) {
        check(lockstep_graph_connect(state_, index_of(earlier), index_of(later)));
    }

    void print_graph(const std::string &path, bool = false) const {
        check(lockstep_graph_print(state_, path.c_str()));
    }
    std::vector<Node> get_nodes() const { return state_.nodes<Node>(LOCKSTEP_NODES_ALL); }
    std::vector<Node> get_root_nodes() const { return state_.nodes<Node>(LOCKSTEP_NODES_ROOTS); }

private:
    friend inside;
    const void *identity() const noexcept { return static_cast<lockstep_graph *>(state_); }

    static lockstep_graph *create(const queue &user, const property_list &properties) {
        const bool has_buffers =
            properties.has_property<graph_property::assume_buffer_outlives_graph>();
        const bool trusts_edges = properties.has_property<graph_property::no_cycle_check>();
        const std::uint32_t flags = (has_buffers ? LOCKSTEP_GRAPH_HAS_BUFFERS : 0) |
                                    (trusts_edges ? LOCKSTEP_GRAPH_TRUSTS_EDGES : 0);
        lockstep_graph *made = nullptr;
        check(lockstep_graph_create(inside::state(user)->handle, flags, &made));
        return made;
    }

    static lockstep_graph *present(lockstep_graph *graph) {
        demand(graph, errc::invalid, "the queue does not record a graph");
        return graph;
    }

    std::uint32_t index_of(const Node &member) const {
        demand(inside::state(member).graph == identity(), errc::invalid,
               "the node belongs to another graph");
        return inside::state(member).index;
    }

    graph_reference state_;
    // The handlers of its nodes have this queue's context and device.
    queue user_;
};

template <class Self, class Node, class Modifiable>
class executable_graph : public by_reference<Self> {
    struct state {
        lockstep_executable *executable = nullptr;
        ~state() { lockstep_executable_release(executable); }
    };

public:
    executable_graph(const graph_reference &from, bool is_updatable) : state_(new state) {
        check(lockstep_graph_finish(from, is_updatable, &state_->executable));
    }

    void update(const Modifiable &other) {
        check(lockstep_executable_update(state_->executable, inside::state(other)));
    }
    void update(const Node &changed) {
        const auto &[graph, index] = inside::state(changed);
        check(lockstep_executable_update_node(state_->executable, graph, index));
    }
    void update(const std::vector<Node> &changed) {
        for (const Node &one : changed)
            update(one);
    }

    // No node allocates memory.
    std::size_t get_required_mem_size() const noexcept { return 0; }

private:
    friend inside;
    const void *identity() const noexcept { return state_.get(); }

    std::shared_ptr<state> state_;
};

template <graph_kind State> using graph_in = ext::oneapi::experimental::command_graph<State>;
template <graph_kind State>
using graph_interface =
    std::conditional_t<State == graph_kind::modifiable,
                       modifiable_graph<graph_in<State>, ext::oneapi::experimental::node,
                                        graph_in<graph_kind::executable>>,
                       executable_graph<graph_in<State>, ext::oneapi::experimental::node,
                                        graph_in<graph_kind::modifiable>>>;

} // namespace detail

namespace ext::oneapi::experimental {

template <graph_state State> class command_graph : public sycl::detail::graph_interface<State> {
    using base = sycl::detail::graph_interface<State>;

public:
    using base::base;
};

command_graph(const context &, const device &, const property_list & = {})
    -> command_graph<graph_state::modifiable>;
command_graph(const device &, const property_list & = {}) -> command_graph<graph_state::modifiable>;
command_graph(const queue &, const property_list & = {}) -> command_graph<graph_state::modifiable>;

} // namespace ext::oneapi::experimental
} // namespace sycl

template <>
struct std::hash<sycl::ext::oneapi::experimental::node> : sycl::detail::identity_hash {};
template <sycl::ext::oneapi::experimental::graph_state State>
struct std::hash<sycl::ext::oneapi::experimental::command_graph<State>>
    : sycl::detail::identity_hash {};
