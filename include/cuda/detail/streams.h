// Streams and events.

#pragma once

#include "errors.h"

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef void (*cudaHostFn_t)(void *data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2
#define cudaEventWaitDefault 0

LOCKSTEP_API cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return LOCKSTEP_CALL(stream_create, (void **)stream, flags);
}
LOCKSTEP_API cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, 0); }
LOCKSTEP_API cudaStreamDestroy(cudaStream_t stream) {
    return LOCKSTEP_CALL(stream_destroy, stream);
}
LOCKSTEP_API cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
    return LOCKSTEP_CALL(stream_flags, stream, flags);
}
LOCKSTEP_API cudaStreamSynchronize(cudaStream_t stream) {
    return LOCKSTEP_CALL(stream_synchronize, stream);
}
LOCKSTEP_API cudaStreamQuery(cudaStream_t stream) { return LOCKSTEP_CALL(stream_query, stream); }

// There is one priority, to which every other is clamped.
LOCKSTEP_API cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return cudaSuccess;
}
LOCKSTEP_API cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    (void)priority;
    return cudaStreamCreateWithFlags(stream, flags);
}
LOCKSTEP_API cudaStreamGetPriority(cudaStream_t stream, int *priority) {
    LOCKSTEP_TRY(cudaStreamGetFlags(stream, (unsigned *)priority));
    return cudaDeviceGetStreamPriorityRange(priority, NULL);
}

LOCKSTEP_API cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                 unsigned flags LOCKSTEP_DEFAULT(0)) {
    LOCKSTEP_REQUIRE(flags == 0, cudaErrorNotSupported);
    return LOCKSTEP_CALL(stream_follow, stream, event);
}

LOCKSTEP_API cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    return LOCKSTEP_CALL(call, stream, function, NULL, data);
}
LOCKSTEP_API cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *data,
                                   unsigned flags) {
    LOCKSTEP_REQUIRE(flags == 0, cudaErrorInvalidValue);
    return LOCKSTEP_CALL(call, stream, NULL,
                         (void (*)(void *, int, void *))(void (*)(void))function, data);
}

LOCKSTEP_API cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    return LOCKSTEP_CALL(event_create, (void **)event, flags);
}
LOCKSTEP_API cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, 0); }
LOCKSTEP_API cudaEventDestroy(cudaEvent_t event) { return LOCKSTEP_CALL(event_destroy, event); }
LOCKSTEP_API cudaEventRecord(cudaEvent_t event, cudaStream_t stream LOCKSTEP_DEFAULT(0)) {
    return LOCKSTEP_CALL(event_record, event, stream);
}
LOCKSTEP_API cudaEventSynchronize(cudaEvent_t event) {
    return LOCKSTEP_CALL(event_synchronize, event);
}
LOCKSTEP_API cudaEventQuery(cudaEvent_t event) { return LOCKSTEP_CALL(event_query, event); }
LOCKSTEP_API cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return LOCKSTEP_CALL(event_elapsed, milliseconds, start, end);
}
