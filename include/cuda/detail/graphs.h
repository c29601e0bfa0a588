// Graphs. A node that is added by hand is captured from a stream that is made for it.

#pragma once

#include "arrays.h"
#include "launches.h"

typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
// Nodes run in the order of their making, which keeps every dependency. So a node is only a token.
typedef struct CUgraphNode_st *cudaGraphNode_t;

typedef enum cudaStreamCaptureMode {
    cudaStreamCaptureModeGlobal,
    cudaStreamCaptureModeThreadLocal,
    cudaStreamCaptureModeRelaxed
} cudaStreamCaptureMode;
typedef enum cudaStreamCaptureStatus {
    cudaStreamCaptureStatusNone,
    cudaStreamCaptureStatusActive,
    cudaStreamCaptureStatusInvalidated
} cudaStreamCaptureStatus;
typedef enum cudaGraphExecUpdateResult {
    cudaGraphExecUpdateSuccess,
    cudaGraphExecUpdateError,
    cudaGraphExecUpdateErrorTopologyChanged
} cudaGraphExecUpdateResult;

typedef struct cudaGraphExecUpdateResultInfo {
    cudaGraphExecUpdateResult result;
    cudaGraphNode_t errorNode, errorFromNode;
} cudaGraphExecUpdateResultInfo;

typedef struct cudaKernelNodeParams {
    void *func;
    dim3 gridDim, blockDim;
    unsigned sharedMemBytes;
    void **kernelParams, **extra;
} cudaKernelNodeParams;

typedef struct cudaMemsetParams {
    void *dst;
    size_t pitch;
    unsigned value, elementSize;
    size_t width, height;
} cudaMemsetParams;

typedef struct cudaHostNodeParams {
    cudaHostFn_t fn;
    void *userData;
} cudaHostNodeParams;

LOCKSTEP_API cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    LOCKSTEP_REQUIRE(mode <= cudaStreamCaptureModeRelaxed, cudaErrorInvalidValue);
    return LOCKSTEP_CALL(capture_begin, stream, NULL);
}
LOCKSTEP_API cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    return LOCKSTEP_CALL(capture_end, stream, (void **)graph);
}
LOCKSTEP_API cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
    return LOCKSTEP_CALL(capture_status, stream, (int *)status);
}

LOCKSTEP_API cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
    LOCKSTEP_REQUIRE(flags == 0, cudaErrorInvalidValue);
    return LOCKSTEP_CALL(graph_create, (void **)graph);
}
LOCKSTEP_API cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph) {
    LOCKSTEP_TRY(cudaGraphCreate(clone, 0));
    return LOCKSTEP_CALL(graph_assign, *clone, graph);
}
LOCKSTEP_API cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                           unsigned long long flags LOCKSTEP_DEFAULT(0)) {
    LOCKSTEP_REQUIRE(flags == 0, cudaErrorNotSupported);
    return cudaGraphClone((cudaGraph_t *)executable, graph);
}
LOCKSTEP_API cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                  unsigned long long flags LOCKSTEP_DEFAULT(0)) {
    return cudaGraphInstantiateWithFlags(executable, graph, flags);
}
LOCKSTEP_API cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return LOCKSTEP_CALL(graph_launch, executable, stream);
}
LOCKSTEP_API cudaGraphDestroy(cudaGraph_t graph) { return LOCKSTEP_CALL(graph_destroy, graph); }
LOCKSTEP_API cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return LOCKSTEP_CALL(graph_destroy, executable);
}

LOCKSTEP_API cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                 cudaGraphExecUpdateResultInfo *outcome) {
    size_t before, after;
    LOCKSTEP_REQUIRE(outcome, cudaErrorInvalidValue);
    LOCKSTEP_TRY(LOCKSTEP_CALL(graph_size, executable, &before));
    LOCKSTEP_TRY(LOCKSTEP_CALL(graph_size, graph, &after));
    outcome->result =
        before == after ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged;
    outcome->errorNode = outcome->errorFromNode = NULL;
    LOCKSTEP_REQUIRE(before == after, cudaErrorGraphExecUpdateFailure);
    return LOCKSTEP_CALL(graph_assign, executable, graph);
}

LOCKSTEP_API cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    size_t size, index;
    LOCKSTEP_REQUIRE(count, cudaErrorInvalidValue);
    LOCKSTEP_TRY(LOCKSTEP_CALL(graph_size, graph, &size));
    for (index = 0; nodes && index < *count; index++)
        nodes[index] = (cudaGraphNode_t)(index < size ? index + 1 : 0);
    *count = nodes && *count < size ? *count : size;
    return cudaSuccess;
}

LOCKSTEP_API lockstep_end_node(cudaGraphNode_t *node, cudaGraph_t graph, cudaStream_t stream,
                               cudaError_t result) {
    size_t size;
    LOCKSTEP_TRY(cudaStreamEndCapture(stream, &graph));
    LOCKSTEP_TRY(cudaStreamDestroy(stream));
    LOCKSTEP_TRY(LOCKSTEP_CALL(graph_size, graph, &size));
    *node = (cudaGraphNode_t)size;
    return result;
}

LOCKSTEP_API lockstep_fill_node(const cudaMemsetParams *fill, cudaStream_t stream) {
    const struct lockstep_region to =
        lockstep_rows(fill->dst, fill->pitch, fill->width * fill->elementSize, fill->height);
    LOCKSTEP_REQUIRE(fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4,
                     cudaErrorInvalidValue);
    return LOCKSTEP_CALL(fill, &to, &fill->value, fill->elementSize, stream, 1);
}

LOCKSTEP_INLINE void lockstep_empty_node(void *data) { (void)data; }

#define LOCKSTEP_NODE_PLACE                                                                        \
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *earlier, size_t count
// `work` puts the node's work into `stream`.
#define LOCKSTEP_NODE(is_valid, work)                                                              \
    {                                                                                              \
        cudaStream_t stream;                                                                       \
        LOCKSTEP_REQUIRE(node && graph && (earlier || !count) && (is_valid),                       \
                         cudaErrorInvalidValue);                                                   \
        LOCKSTEP_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));                   \
        LOCKSTEP_TRY(LOCKSTEP_CALL(capture_begin, stream, graph));                                 \
        return lockstep_end_node(node, graph, stream, work);                                       \
    }

// clang-format off
LOCKSTEP_API cudaGraphAddEmptyNode(LOCKSTEP_NODE_PLACE)
    LOCKSTEP_NODE(1, cudaLaunchHostFunc(stream, lockstep_empty_node, NULL))
LOCKSTEP_API cudaGraphAddKernelNode(LOCKSTEP_NODE_PLACE, const cudaKernelNodeParams *launch)
    LOCKSTEP_NODE(launch && !launch->extra,
                  cudaLaunchKernel(launch->func, launch->gridDim, launch->blockDim,
                                   launch->kernelParams, launch->sharedMemBytes, stream))
LOCKSTEP_API cudaGraphAddMemcpyNode(LOCKSTEP_NODE_PLACE, const cudaMemcpy3DParms *copy)
    LOCKSTEP_NODE(copy, cudaMemcpy3DAsync(copy, stream))
LOCKSTEP_API cudaGraphAddMemcpyNode1D(LOCKSTEP_NODE_PLACE, void *to, const void *from, size_t size,
                                      cudaMemcpyKind kind)
    LOCKSTEP_NODE(size, cudaMemcpyAsync(to, from, size, kind, stream))
LOCKSTEP_API cudaGraphAddMemsetNode(LOCKSTEP_NODE_PLACE, const cudaMemsetParams *fill)
    LOCKSTEP_NODE(fill, lockstep_fill_node(fill, stream))
LOCKSTEP_API cudaGraphAddHostNode(LOCKSTEP_NODE_PLACE, const cudaHostNodeParams *call)
    LOCKSTEP_NODE(call, cudaLaunchHostFunc(stream, call->fn, call->userData))
LOCKSTEP_API cudaGraphAddChildGraphNode(LOCKSTEP_NODE_PLACE, cudaGraph_t child)
    LOCKSTEP_NODE(child, cudaGraphLaunch((cudaGraphExec_t)child, stream))
// clang-format on

#undef LOCKSTEP_NODE
#undef LOCKSTEP_NODE_PLACE
