// Graphs of commands, which are recorded once and replayed. The rules are those of runtime.h.

#pragma once

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// A graph that can still be changed. Its nodes are numbered from 0, in the order of their making.
struct lockstep_graph;
// A finished graph.
struct lockstep_executable;

enum lockstep_graph_bits {
    // Commands may use buffers, which the program keeps for as long as the graph.
    LOCKSTEP_GRAPH_HAS_BUFFERS = 1,
    // A cycle is refused only when the graph is finished.
    LOCKSTEP_GRAPH_TRUSTS_EDGES = 2,
};

// It takes the commands of queues with the context and the device of `queue`.
struct lockstep_error *lockstep_graph_create(struct lockstep_queue *queue, uint32_t flags,
                                             struct lockstep_graph **graph);
void lockstep_graph_retain(struct lockstep_graph *graph);
// The last release ends all recording.
void lockstep_graph_release(struct lockstep_graph *graph);

// While a queue records, `lockstep_submit` adds a node, and gives an event that only stands for it.
// A command that depends on such an event starts the recording of its own queue.
struct lockstep_error *lockstep_graph_record(struct lockstep_graph *graph,
                                             struct lockstep_queue *queue);
// A null queue stands for all.
struct lockstep_error *lockstep_graph_stop(struct lockstep_graph *graph,
                                           struct lockstep_queue *queue);
// A reference to the graph that it records, or null.
struct lockstep_graph *lockstep_queue_graph(struct lockstep_queue *queue);

// Adds a node for a command, as `lockstep_submit` takes it.
struct lockstep_error *lockstep_graph_add(struct lockstep_graph *graph,
                                          const struct lockstep_command *command,
                                          struct lockstep_event **event);
// The node that an event stands for, and a reference to its graph.
struct lockstep_error *lockstep_event_node(struct lockstep_event *event,
                                           struct lockstep_graph **graph, uint32_t *node);
struct lockstep_error *lockstep_graph_connect(struct lockstep_graph *graph, uint32_t earlier,
                                              uint32_t later);
// Gives the node's kernel the sizes of `shape`, whose other members are not read.
struct lockstep_error *lockstep_graph_resize(struct lockstep_graph *graph, uint32_t node,
                                             const struct lockstep_launch *shape);

enum lockstep_node_kind {
    LOCKSTEP_NODE_EMPTY = 0,
    LOCKSTEP_NODE_GRAPH = 1,
    LOCKSTEP_NODE_KERNEL = 2,
    LOCKSTEP_NODE_COPY = 3,
    LOCKSTEP_NODE_SET = 4,
    LOCKSTEP_NODE_FILL = 5,
    LOCKSTEP_NODE_PREFETCH = 6,
    LOCKSTEP_NODE_ADVISE = 7,
    LOCKSTEP_NODE_BARRIER = 8,
    LOCKSTEP_NODE_CALL = 9,
};

uint32_t lockstep_graph_kind(struct lockstep_graph *graph, uint32_t node);

enum lockstep_node_list {
    LOCKSTEP_NODES_ALL = 0,
    LOCKSTEP_NODES_ROOTS = 1,
    LOCKSTEP_NODES_LEAVES = 2,
    // The direct neighbours of `node`.
    LOCKSTEP_NODES_EARLIER = 3,
    LOCKSTEP_NODES_LATER = 4,
};

void lockstep_graph_nodes(struct lockstep_graph *graph, uint32_t list, uint32_t node,
                          void (*visit)(void *data, uint32_t node), void *data);
// Writes it to a file in Graphviz's language.
struct lockstep_error *lockstep_graph_print(struct lockstep_graph *graph, const char *path);

struct lockstep_error *lockstep_graph_finish(struct lockstep_graph *graph, uint32_t is_updatable,
                                             struct lockstep_executable **executable);
void lockstep_executable_release(struct lockstep_executable *executable);
// Later replays do what the nodes of `graph` do, which has the same kinds of node and edges.
struct lockstep_error *lockstep_executable_update(struct lockstep_executable *executable,
                                                  struct lockstep_graph *graph);
// The same for one node of the graph that it was made from.
struct lockstep_error *lockstep_executable_update_node(struct lockstep_executable *executable,
                                                       struct lockstep_graph *graph, uint32_t node);

// An operation that is alone in its command. The replays of a graph run one after the other.
struct lockstep_replay {
    struct lockstep_operation operation;
    struct lockstep_executable *executable;
};

#ifdef __cplusplus
}
#endif
