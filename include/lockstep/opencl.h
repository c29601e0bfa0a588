// What SYCL programs have of the OpenCL driver: its images, and its objects, which share queues,
// memory and kernels with SYCL's. The rules are those of runtime.h.

#pragma once

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// The OpenCL error code behind an error, or 0.
int32_t lockstep_error_opencl_code(const struct lockstep_error *error);

// Images

// How the bytes of a buffer hold pixels. It is a kernel's descriptor, without the address.
struct lockstep_image {
    // Only the library reads this.
    uint64_t format;
    uint64_t row_pitch, slice_pitch;
    // Width first, and 1 in unused dimensions.
    int32_t size[3];
    // OpenCL's numbers.
    uint16_t channel_order, channel_type;
};

// A pitch of 0 stands for the least.
struct lockstep_error *lockstep_image_describe(uint32_t channel_order, uint32_t channel_type,
                                               uint32_t dims, const uint64_t size[3],
                                               const uint64_t pitch[2],
                                               struct lockstep_image *image);

// The functions of a kernel, for the host. `descriptor` is the address of the first pixel and then
// a `lockstep_image`. `mode` has OpenCL C's flags for a sampler.
void lockstep_image_read(const void *descriptor, const int32_t at[3], void *colour);
void lockstep_image_sample(const void *descriptor, uint32_t mode, int32_t dims, const float at[3],
                           void *colour);
void lockstep_image_write(const void *descriptor, const int32_t at[3], const void *colour);

// Objects. A handle is a `cl_context`, a `cl_mem` or the like. Each one that a function gives comes
// with a reference, and one that it is given is checked.

struct lockstep_error *lockstep_opencl_retain(void *handle);
void lockstep_opencl_release(void *handle);
// Lends `visit` the answer of `clGetDeviceInfo`, `clGetMemObjectInfo` or their kin.
struct lockstep_error *
lockstep_opencl_info(void *handle, uint32_t name,
                     void (*visit)(void *data, const void *answer, uint64_t size), void *data);

void *lockstep_opencl_platform(void);
struct lockstep_error *lockstep_opencl_device(uint32_t device, void **handle);
// `devices` has a bit for each. A context with this serial number always gets the same handle.
struct lockstep_error *lockstep_opencl_context(uint64_t serial, uint64_t devices, void **handle);
// Commands that a call enqueues to the queue of that call are a part of it.
struct lockstep_error *lockstep_opencl_queue(struct lockstep_queue *queue, void *context,
                                             void **handle);
struct lockstep_error *lockstep_opencl_event(struct lockstep_event *event, void **handle);
// An image if `image` is not null. The buffer must not move afterwards.
struct lockstep_error *lockstep_opencl_memory(struct lockstep_buffer *buffer, void *context,
                                              const struct lockstep_image *image, uint32_t dims,
                                              void **handle);
// Lends `visit` each handle that a buffer has.
void lockstep_opencl_memories(struct lockstep_buffer *buffer,
                              void (*visit)(void *data, void *handle), void *data);

enum lockstep_stage { LOCKSTEP_INPUT = 0, LOCKSTEP_OBJECT = 1, LOCKSTEP_EXECUTABLE = 2 };

// The program that has this kernel, with these specialization constants.
struct lockstep_error *lockstep_opencl_program(const struct lockstep_kernel *kernel, void *context,
                                               uint32_t stage,
                                               const struct lockstep_constant *constants,
                                               uint64_t constant_count, void **handle);
struct lockstep_error *lockstep_opencl_kernel(const struct lockstep_kernel *kernel, void *program,
                                              void **handle);

// The other way

// A bit for each device of a device, a context, a queue or a program.
struct lockstep_error *lockstep_opencl_devices(void *handle, uint64_t *devices);
// The serial number of a context, which the caller passes to `lockstep_context_release` in the end.
struct lockstep_error *lockstep_opencl_adopt_context(void *handle, uint64_t *serial);
// Makes a new queue one with the OpenCL queue, before its first use.
struct lockstep_error *lockstep_opencl_adopt_queue(void *handle, struct lockstep_queue *queue);
// An event that ends when all of these have.
struct lockstep_error *lockstep_opencl_adopt_events(void *const *handles, uint64_t count,
                                                    struct lockstep_event **event);

struct lockstep_opencl_contents {
    void *address;
    uint64_t size;
    // 0 for a buffer.
    uint32_t dims;
    struct lockstep_image image;
};

struct lockstep_error *lockstep_opencl_locate(void *handle,
                                              struct lockstep_opencl_contents *contents);
// Makes a new buffer at that address one with the memory object. Its first use waits for `ready`.
struct lockstep_error *lockstep_opencl_adopt_memory(void *handle, struct lockstep_buffer *buffer,
                                                    struct lockstep_event *ready);
// Lends `visit` each program that is at `stage`, and new ones for the rest: an object for each, or
// one executable for all.
struct lockstep_error *lockstep_opencl_advance(void *const *programs, uint64_t count,
                                               uint32_t stage,
                                               void (*visit)(void *data, void *program),
                                               void *data);
// As `lockstep_kernel_number`.
struct lockstep_error *lockstep_opencl_kernel_number(void *kernel, uint32_t device, uint32_t query,
                                                     uint64_t *number);

// Launches of OpenCL's kernels

enum lockstep_argument_kind {
    // The bytes of a value, or a pointer to unified shared memory.
    LOCKSTEP_ARGUMENT_VALUE = 0,
    // A handle of a memory object.
    LOCKSTEP_ARGUMENT_MEMORY = 1,
    // Only its size counts.
    LOCKSTEP_ARGUMENT_LOCAL = 2,
    // A `uint64_t` of OpenCL C's flags.
    LOCKSTEP_ARGUMENT_SAMPLER = 3,
};

struct lockstep_argument {
    const struct lockstep_argument *earlier;
    uint32_t index, kind;
    const void *value;
    uint64_t size;
};

// Readies a launch with the sizes of `shape`, whose other members are not read. Arguments that the
// list lacks are those that the kernel has now.
struct lockstep_error *lockstep_opencl_bind(void *kernel, uint32_t device,
                                            const struct lockstep_argument *last,
                                            const struct lockstep_launch *shape,
                                            struct lockstep_kept *bound);

struct lockstep_opencl_launch {
    struct lockstep_operation operation;
    // The data of what `lockstep_opencl_bind` gave.
    const void *bound;
};

#ifdef __cplusplus
}
#endif
