// The C interface that the headers of CUDA and HIP are written over.
//
// Executables carry these calls, so nothing that is released here ever changes. A function answers
// with the number of a `cudaError_t`, which also becomes the thread's last error unless it is 0.
// Streams, events and graphs are known by numbers that are never given out twice.

#pragma once

#include <stddef.h>

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// What `lockstep c++` writes for a kernel. An offset and a size for each argument follow it.
struct lockstep_cuda_kernel {
    // The function that stands for it on the host.
    const void *stub;
    // From `__launch_bounds__`, or 0.
    uint32_t most_threads;
    // The compute capability that it was compiled for, 70 for 7.0.
    uint32_t architecture;
    // The shared memory that a launch may take without asking first.
    uint32_t shared_bytes;
    uint32_t argument_count;
};

// Each object file calls these as it is loaded and unloaded.
void lockstep_cuda_register_module(const struct lockstep_module *module);
void lockstep_cuda_unregister_module(const struct lockstep_module *module);

// Errors

int lockstep_cuda_last_error(int clears);
// For what a header refuses by itself.
int lockstep_cuda_fail(int error);

// Devices: the cards, or the CPU if there are none. Other calls mean the thread's current one.

int lockstep_cuda_device_count(int *count);
int lockstep_cuda_get_device(int *device);
int lockstep_cuda_set_device(int device);
// `attribute` is a `cudaDeviceAttr`.
int lockstep_cuda_attribute(int *value, int attribute, int device);
// The name is never freed.
int lockstep_cuda_identify(const char **name, size_t *memory_bytes, int device);
int lockstep_cuda_memory_bytes(size_t *free_bytes, size_t *all_bytes);
// `limit` is a `cudaLimit`.
int lockstep_cuda_get_limit(size_t *value, int limit);
int lockstep_cuda_set_limit(int limit, size_t value);
int lockstep_cuda_synchronize(void);
int lockstep_cuda_reset(void);

// Memory. A kind is a `cudaMemoryType`.

int lockstep_cuda_allocate(void **address, size_t size, int kind);
// Waits for the device.
int lockstep_cuda_free(void *address, int is_host);
int lockstep_cuda_free_after(void *address, void *stream);
int lockstep_cuda_register_memory(void *address, size_t size);
int lockstep_cuda_unregister_memory(void *address);
// `is_reached` says whether kernels may use the address.
int lockstep_cuda_describe(const void *address, int *kind, int *device, int *is_reached);
int lockstep_cuda_symbol(void **address, size_t *size, const void *symbol);
// The regions have the same extent. A copy with memory that is not pinned always waits.
int lockstep_cuda_copy(const struct lockstep_region *to, const struct lockstep_region *from,
                       void *stream, int is_async);
int lockstep_cuda_fill(const struct lockstep_region *to, const void *pattern, size_t pattern_size,
                       void *stream, int is_async);
int lockstep_cuda_prefetch(const void *address, size_t size, int device, void *stream);

// Streams. 0 and 1 are the legacy stream, and 2 is the thread's own.

int lockstep_cuda_stream_create(void **stream, unsigned flags);
int lockstep_cuda_stream_destroy(void *stream);
int lockstep_cuda_stream_flags(void *stream, unsigned *flags);
int lockstep_cuda_stream_synchronize(void *stream);
int lockstep_cuda_stream_query(void *stream);
int lockstep_cuda_stream_follow(void *stream, void *event);
// One of the two functions is called, with `data`.
int lockstep_cuda_call(void *stream, void (*plain)(void *data),
                       void (*with_status)(void *stream, int status, void *data), void *data);

// Events

int lockstep_cuda_event_create(void **event, unsigned flags);
int lockstep_cuda_event_destroy(void *event);
int lockstep_cuda_event_record(void *event, void *stream);
int lockstep_cuda_event_synchronize(void *event);
int lockstep_cuda_event_query(void *event);
int lockstep_cuda_event_elapsed(float *milliseconds, void *start, void *end);

// Kernels

struct lockstep_cuda_size {
    uint32_t x, y, z;
};

// What `<<<...>>>` leaves for the function that stands for the kernel.
int lockstep_cuda_push_configuration(struct lockstep_cuda_size grid,
                                     struct lockstep_cuda_size block, size_t shared_bytes,
                                     void *stream);
int lockstep_cuda_pop_configuration(struct lockstep_cuda_size *grid,
                                    struct lockstep_cuda_size *block, size_t *shared_bytes,
                                    void **stream);
int lockstep_cuda_launch(const void *kernel, struct lockstep_cuda_size grid,
                         struct lockstep_cuda_size block, void **arguments, size_t shared_bytes,
                         void *stream);
int lockstep_cuda_launch_cooperative(const void *kernel, struct lockstep_cuda_size grid,
                                     struct lockstep_cuda_size block, void **arguments,
                                     size_t shared_bytes, void *stream);

struct lockstep_cuda_limits {
    uint32_t most_threads, architecture, static_shared_bytes, most_dynamic_shared_bytes;
    uint64_t private_bytes;
};

int lockstep_cuda_kernel_limits(struct lockstep_cuda_limits *limits, const void *kernel);
int lockstep_cuda_allow_shared(const void *kernel, int bytes);

// Graphs. Their nodes run one after the other, in the order of their making.

int lockstep_cuda_graph_create(void **graph);
int lockstep_cuda_graph_destroy(void *graph);
// Gives one graph the nodes of another.
int lockstep_cuda_graph_assign(void *graph, void *from);
int lockstep_cuda_graph_size(void *graph, size_t *nodes);
int lockstep_cuda_graph_launch(void *graph, void *stream);
// A null graph stands for a new one.
int lockstep_cuda_capture_begin(void *stream, void *graph);
int lockstep_cuda_capture_end(void *stream, void **graph);
// `status` is a `cudaStreamCaptureStatus`.
int lockstep_cuda_capture_status(void *stream, int *status);

#ifdef __cplusplus
}
#endif
