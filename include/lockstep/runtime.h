// The C interface that the SYCL headers are written over. docs/c-interface.md gives its rules.
//
// Executables carry these calls, so nothing that is released here ever changes: a later version
// only adds functions, constants and kinds of operation.

#pragma once

#include "image.h"

#define LOCKSTEP_INTERFACE_VERSION 2

#ifdef __cplusplus
extern "C" {
#endif

// Errors

// A function that can fail returns null, or an error that the caller frees.
struct lockstep_error {
    // The number of a `sycl::errc`.
    int32_t code;
    const char *message;
};

void lockstep_error_free(struct lockstep_error *error);

// Something of the caller's that the library keeps. It calls `release` once, on any thread, even
// if the call that it was given to fails. A null `release` is not called.
struct lockstep_kept {
    void *data;
    void (*release)(void *data);
};

// What there is one of in a process, however many libraries include the headers

// A number that nothing else has. It is neither 0 nor that of the default context.
uint64_t lockstep_serial(void);
enum { LOCKSTEP_DEFAULT_CONTEXT = 1 };
// The `own` of the first call: a `std::error_category`, whose library is then never unloaded.
const void *lockstep_error_category(const void *own);

// Devices, which are numbered from 0

// The first call. It fails if the library is older than `version`.
struct lockstep_error *lockstep_device_count(uint32_t version, uint32_t *count);

enum lockstep_device_number_query {
    // A bit for each `sycl::aspect`.
    LOCKSTEP_DEVICE_ASPECTS = 0,
    // The default device is the one with the most.
    LOCKSTEP_DEVICE_PREFERENCE = 1,
    LOCKSTEP_DEVICE_VENDOR_ID = 2,
    LOCKSTEP_DEVICE_COMPUTE_UNITS = 3,
    LOCKSTEP_DEVICE_MEGAHERTZ = 4,
    LOCKSTEP_DEVICE_GROUP_SIZE = 5,
    // In each dimension, fastest first: this and the next two.
    LOCKSTEP_DEVICE_GROUP_EXTENT = 6,
    // The sum of the sizes, which are powers of two.
    LOCKSTEP_DEVICE_SUB_GROUP_SIZES = 9,
    LOCKSTEP_DEVICE_VECTOR_BYTES = 10,
    LOCKSTEP_DEVICE_MEMORY_BYTES = 11,
    LOCKSTEP_DEVICE_ALLOCATION_BYTES = 12,
    LOCKSTEP_DEVICE_CACHE_BYTES = 13,
    LOCKSTEP_DEVICE_CACHE_LINE_BYTES = 14,
    LOCKSTEP_DEVICE_LOCAL_BYTES = 15,
    LOCKSTEP_DEVICE_ARGUMENT_BYTES = 16,
    // What the start of a sub-buffer must be a multiple of.
    LOCKSTEP_DEVICE_BUFFER_ALIGN_BYTES = 17,
    // 1 if its memory, local memory included, is the host's.
    LOCKSTEP_DEVICE_IS_HOST_MEMORY = 18,
    // A CPU's family and model, a byte each; or a GPU's compute capability, 90 for 9.0.
    LOCKSTEP_DEVICE_MODEL = 19,
    LOCKSTEP_DEVICE_FREE_BYTES = 20,
    // How many groups are sure to run at once.
    LOCKSTEP_DEVICE_RESIDENT_GROUPS = 21,
};

enum lockstep_device_text_query {
    LOCKSTEP_DEVICE_NAME = 0,
    LOCKSTEP_DEVICE_VENDOR = 1,
    LOCKSTEP_DEVICE_VERSION = 2,
};

// An unknown device or query gives 0, or an empty text. Texts are never freed.
uint64_t lockstep_device_number(uint32_t device, uint32_t query);
const char *lockstep_device_text(uint32_t device, uint32_t query);

// The device that this thread has last chosen, or else the default one.
uint32_t lockstep_current_device(void);
void lockstep_set_current_device(uint32_t device);

// How a reduction over a range is cut: `groups` groups of `items`, each for `block` points.
struct lockstep_reduction_plan {
    uint64_t items, groups, block;
};

// `values` counts the elements of all its variables. The plan is the same on every machine with
// that kind of device, so floats round alike.
struct lockstep_reduction_plan lockstep_plan_reduction(uint32_t device, uint64_t points,
                                                       uint64_t values);

// Events. A null event has completed.

struct lockstep_event;

enum lockstep_status { LOCKSTEP_SUBMITTED = 0, LOCKSTEP_RUNNING = 1, LOCKSTEP_COMPLETE = 2 };

void lockstep_event_retain(struct lockstep_event *event);
void lockstep_event_release(struct lockstep_event *event);
uint32_t lockstep_event_status(struct lockstep_event *event);
struct lockstep_error *lockstep_event_wait(struct lockstep_event *event);
// When it reached a status, in nanoseconds. It waits until that is known.
struct lockstep_error *lockstep_event_time(struct lockstep_event *event, uint32_t status,
                                           uint64_t *time);
// Lends `visit` each event that this one still waits for.
void lockstep_event_waits(struct lockstep_event *event,
                          void (*visit)(void *data, struct lockstep_event *earlier), void *data);

// Unified shared memory

enum lockstep_memory_kind {
    LOCKSTEP_MEMORY_HOST = 0,
    LOCKSTEP_MEMORY_DEVICE = 1,
    LOCKSTEP_MEMORY_SHARED = 2,
    // Device memory that its owner frees only when it is unused.
    LOCKSTEP_MEMORY_TEMPORARY = 3,
};

struct lockstep_origin {
    uint32_t kind;
    uint32_t device;
    // The caller's, and only given back.
    const void *context;
};

// Null if there is no memory, if `size` is 0, or if `align` is neither 0 nor a power of two.
void *lockstep_allocate(const struct lockstep_origin *origin, uint64_t size, uint64_t align);
// The memory stays until the commands that may use it have ended: of those submitted in its
// lifetime, the kernels, the copies and fills that name it, and, unless it is the device's, the
// calls.
struct lockstep_error *lockstep_free(void *address);
// 1 if `address` is within an allocation, else 0.
uint32_t lockstep_origin_of(const void *address, struct lockstep_origin *origin);
// Where a device keeps a global variable.
struct lockstep_error *
lockstep_global_address(uint32_t device, const struct lockstep_global *global, void **address);

// Buffers

struct lockstep_buffer;

enum lockstep_access_bits { LOCKSTEP_READS = 1, LOCKSTEP_WRITES = 2, LOCKSTEP_DISCARDS = 4 };

// The host's copy lies at `*address`. If that is null, the library allocates it and sets it, and
// the caller may fill it before the first use. `owner` is released after the last use.
struct lockstep_error *lockstep_buffer_create(uint64_t size, uint64_t align, void **address,
                                              struct lockstep_kept owner,
                                              struct lockstep_buffer **buffer);
// A buffer over a part of another.
struct lockstep_error *lockstep_buffer_part(struct lockstep_buffer *whole, uint64_t offset,
                                            uint64_t size, struct lockstep_kept owner,
                                            struct lockstep_buffer **buffer);
// With `settle`, the host's copy is up to date when the owner is released, and the call waits for
// that unless it is made from the release of something kept.
void lockstep_buffer_release(struct lockstep_buffer *buffer, uint32_t settle);

// What happens to a buffer's contents after its last use.
struct lockstep_ending {
    // 1 leaves them in the memory that it was made with. With 0, borrowed memory gets back what it
    // held at first, or at the last update of the host.
    uint32_t writes_back;
    // If it is not null, it is then lent the contents.
    void (*write)(void *destination, const void *contents);
    struct lockstep_kept destination;
};

// As a release with `settle`, but with a choice of ending. It also delivers the failures of
// released queues.
void lockstep_buffer_close(struct lockstep_buffer *buffer, struct lockstep_ending ending);

// Says, before the first use, that the buffer was made with memory that the program will read.
void lockstep_buffer_borrow(struct lockstep_buffer *buffer);
// From now on, what borrowed memory holds is saved before a command or the host first writes it.
void lockstep_keep_originals(void);
// 0 if borrowed memory was written before that call, else 1.
uint32_t lockstep_buffer_can_restore(struct lockstep_buffer *buffer);
// Moves the host's copy of a whole buffer to memory of the library's, unless it has moved before.
// Later uses must name the new address. There may be no hold.
struct lockstep_error *lockstep_buffer_move(struct lockstep_buffer *buffer, uint64_t align,
                                            void **address);

struct lockstep_mutex {
    void *address;
    void (*lock)(void *address);
    void (*unlock)(void *address);
};

// Names, before the first use, a mutex to hold while a command or the ending uses the buffer. What
// the program has seen under it is never undone.
void lockstep_buffer_guard(struct lockstep_buffer *buffer, struct lockstep_mutex mutex);

// Waits until the host may use its copy. Commands that conflict wait until the hold is ended.
struct lockstep_error *lockstep_buffer_hold(struct lockstep_buffer *buffer, uint32_t access,
                                            struct lockstep_event **hold);
// Also releases the event.
void lockstep_hold_end(struct lockstep_event *hold);

// Kernels

// The value of the specialization constant whose default value lies at `key`.
struct lockstep_constant {
    const void *key;
    const void *value;
    uint64_t size;
};

enum lockstep_kernel_query {
    // 1 if the device can run it, else 0.
    LOCKSTEP_KERNEL_IS_COMPATIBLE = 0,
    LOCKSTEP_KERNEL_GROUP_SIZE = 1,
    // What it requires in each dimension, fastest first, or 0: this and the next two.
    LOCKSTEP_KERNEL_REQUIRED_EXTENT = 2,
    LOCKSTEP_KERNEL_SUB_GROUP_SIZE = 5,
    LOCKSTEP_KERNEL_REQUIRED_SUB_GROUP_SIZE = 6,
};

// Calls `visit` for each kernel that is loaded.
void lockstep_kernels(void (*visit)(void *data, const struct lockstep_kernel *kernel), void *data);
struct lockstep_error *lockstep_kernel_number(const struct lockstep_kernel *kernel, uint32_t device,
                                              uint32_t query, uint64_t *number);
// Lends `visit` the kernel's attributes, as OpenCL C spells them.
struct lockstep_error *
lockstep_kernel_attributes(const struct lockstep_kernel *kernel, uint32_t device,
                           void (*visit)(void *data, const char *text, uint64_t size), void *data);
// 1 if the kernel's program has the constant at `key`, or any constant if `key` is null.
uint32_t lockstep_kernel_has_constant(const struct lockstep_kernel *kernel, const void *key);

// Queues and operations

struct lockstep_queue;

enum lockstep_queue_bits { LOCKSTEP_IN_ORDER = 1, LOCKSTEP_PROFILED = 2 };

// `report` is lent the error of a command that fails after it was submitted, before it ends. The
// error is printed too.
struct lockstep_error *
lockstep_queue_create(uint32_t device, uint32_t flags,
                      void (*report)(void *data, const struct lockstep_error *error),
                      struct lockstep_kept listener, struct lockstep_queue **queue);

// Why a command failed: an error of the library's, or else what `lockstep_call_fail` was given.
struct lockstep_failure {
    const struct lockstep_error *error;
    struct lockstep_kept thrown;
};

// Some failures of one queue, oldest first.
struct lockstep_failures {
    // The data of its handler's `function`.
    void *function;
    const struct lockstep_failure *first;
    uint64_t count;
};

struct lockstep_handler {
    struct lockstep_kept function;
    // Is given the failures that are left as the queue, its context or the process ends.
    void (*deliver)(struct lockstep_failures *failures);
    // A serial number, or LOCKSTEP_DEFAULT_CONTEXT.
    uint64_t context;
    // 1 if the program gave no handler. Each failure is then also printed as it happens.
    uint32_t is_default;
};

// A queue whose failures the library keeps until they are taken or delivered.
struct lockstep_error *lockstep_queue_create_with_handler(uint32_t device, uint32_t flags,
                                                          struct lockstep_handler handler,
                                                          struct lockstep_queue **queue);
// Those of a queue, or of any one if that is null. Null if there are none.
struct lockstep_failures *lockstep_failures_take(struct lockstep_queue *queue);
// For those that were taken or delivered.
void lockstep_failures_free(struct lockstep_failures *failures);
// Delivers the failures that came after the release of a context's queues.
void lockstep_context_release(uint64_t context);
// Within the function of a `lockstep_call`, adds a failure to its queue. Later commands still run.
void lockstep_call_fail(const char *message, struct lockstep_kept thrown);

// Delivers its failures. Its commands go on, and the process waits for them as it exits.
void lockstep_queue_release(struct lockstep_queue *queue);
struct lockstep_error *lockstep_queue_wait(struct lockstep_queue *queue);
uint32_t lockstep_queue_is_empty(struct lockstep_queue *queue);

enum lockstep_operation_kind {
    LOCKSTEP_LAUNCH = 0,
    LOCKSTEP_COPY = 1,
    LOCKSTEP_FILL = 2,
    LOCKSTEP_CALL = 3,
    LOCKSTEP_HINT = 4,
    LOCKSTEP_ALLOW = 5,
    // See opencl.h.
    LOCKSTEP_LAUNCH_OPENCL = 6,
    // See graph.h.
    LOCKSTEP_REPLAY = 7,
};

// The start of each of the structures below.
struct lockstep_operation {
    uint32_t kind;
    const struct lockstep_operation *next;
};

// Sizes are given fastest first, and are 1 in unused dimensions.
struct lockstep_launch {
    struct lockstep_operation operation;
    const struct lockstep_kernel *kernel;
    // The function object. Its accessors hold the host addresses of their buffers.
    const void *body;
    uint32_t dims;
    // 0 leaves the size of a group to the device.
    uint32_t has_local;
    uint64_t global[3], local[3], offset[3];
    uint64_t local_bytes;
    const struct lockstep_constant *constants;
    uint64_t constant_count;
};

// Says which accessors the launches after it may have. The compiler's map of a function object
// locates them, and each starts with a serial number, or with 0 if it needs no permission.
struct lockstep_allowed {
    struct lockstep_operation operation;
    const uint64_t *placeholders;
    uint64_t placeholder_count;
    uint32_t local_accessors;
};

// `extent[2]` slices of `extent[1]` rows of `extent[0]` bytes; rows and slices are a pitch apart.
struct lockstep_region {
    const void *address;
    uint64_t extent[3];
    uint64_t pitch[2];
};

// Copies all of `from`, in order, to the first bytes of `to`.
struct lockstep_copy {
    struct lockstep_operation operation;
    struct lockstep_region from, to;
};

struct lockstep_fill {
    struct lockstep_operation operation;
    struct lockstep_region to;
    const void *pattern;
    uint64_t pattern_size;
};

// Calls a function on a thread where it may block, with the buffers in the host's memory.
struct lockstep_call {
    struct lockstep_operation operation;
    void (*function)(void *data);
    void *data;
};

enum lockstep_hint_kind { LOCKSTEP_PREFETCH = 0, LOCKSTEP_ADVISE = 1, LOCKSTEP_UPDATE_HOST = 2 };

// Says where memory should be. An update of the host names a buffer, and also reaches the memory
// that it has borrowed.
struct lockstep_hint {
    struct lockstep_operation operation;
    uint32_t what;
    int32_t advice;
    const void *address;
    uint64_t size;
};

struct lockstep_access {
    struct lockstep_buffer *buffer;
    uint32_t bits;
};

enum lockstep_order_bits {
    LOCKSTEP_AFTER_EARLIER = 1,
    LOCKSTEP_BEFORE_LATER = 2,
    // Its event has times even if its queue is not profiled.
    LOCKSTEP_TIMED = 4,
};

// A command group. Only `kept`, and the data of a call, need outlive its submission.
struct lockstep_command {
    // They run one after the other. There may be none.
    const struct lockstep_operation *operations;
    struct lockstep_event *const *events;
    uint64_t event_count;
    const struct lockstep_access *accesses;
    uint64_t access_count;
    // Its place among the other commands of an out-of-order queue.
    uint32_t order;
    // Released before the command ends.
    struct lockstep_kept kept;
};

struct lockstep_error *lockstep_submit(struct lockstep_queue *queue,
                                       const struct lockstep_command *command,
                                       struct lockstep_event **event);

#ifdef __cplusplus
}
#endif
