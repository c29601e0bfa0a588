// The untyped part of a command group: it gathers what one `lockstep_submit` takes.

#pragma once

#include <new>

#include "../../lockstep/graph.h"
#include "accessor.hpp"
#include "event.hpp"
#include "kernel_bundle.hpp"
#include "launch.hpp"
#include "list.hpp"

namespace sycl::detail {

struct queue_state {
    LOCKSTEP_APART queue_state(const context &group, const device &member,
                               const async_handler &handler, const property_list &given)
        : owner(group), where(member), properties(given) {
        demand_member(group, member);
        const std::uint32_t flags =
            (given.has_property<property::queue::in_order>() ? LOCKSTEP_IN_ORDER : 0) |
            (given.has_property<property::queue::enable_profiling>() ? LOCKSTEP_PROFILED : 0);
        const context_state &shared = *inside::state(group);
        const async_handler &chosen = handler ? handler : shared.handler;
        const lockstep_handler on_failure{
            give(new async_handler(chosen)),
            [](lockstep_failures *failures) noexcept { deliver(failures); }, shared.serial,
            !chosen};
        check(
            lockstep_queue_create_with_handler(inside::state(member), flags, on_failure, &handle));
    }
    queue_state(const queue_state &) = delete;
    queue_state &operator=(const queue_state &) = delete;
    LOCKSTEP_APART ~queue_state() { lockstep_queue_release(handle); }

    context owner;
    device where;
    property_list properties;
    lockstep_queue *handle = nullptr;
};

inline lockstep_region linear_region(const void *address, std::size_t size) noexcept {
    return {address, {size, 1, 1}, {size, size}};
}

class command {
public:
    explicit command(const queue_state &owner) noexcept : queue(owner) {}
    command(const command &) = delete;
    command &operator=(const command &) = delete;
    LOCKSTEP_APART ~command() {
        for (const lockstep_operation *next = first_; next;)
            ::operator delete(const_cast<lockstep_operation *>(std::exchange(next, next->next)));
        for (lockstep_event *earlier : events_)
            lockstep_event_release(earlier);
        for (const std::shared_ptr<buffer_state> &buffer : pinned_)
            buffer->unpin();
    }

    bool has_operation() const noexcept { return first_; }
    const list<std::shared_ptr<buffer_state>> &buffers() const noexcept { return pinned_; }

    // Whether it becomes a node of a graph.
    bool is_recorded() const noexcept {
        lockstep_graph *recording = lockstep_queue_graph(queue.handle);
        if (recording)
            lockstep_graph_release(recording);
        return graph || recording;
    }

    void depend_on(const event &earlier) {
        if (!inside::state(earlier))
            return;
        events_.add(inside::state(earlier));
        lockstep_event_retain(inside::state(earlier));
    }

    LOCKSTEP_APART void require(const binding &wanted) {
        if (!wanted.buffer)
            return;
        if (const std::size_t offset = wanted.buffer->offset())
            demand(offset % number_of(queue.where, LOCKSTEP_DEVICE_BUFFER_ALIGN_BYTES) == 0,
                   errc::invalid, "a sub-buffer must start at a multiple of mem_base_addr_align");
        pinned_.add(wanted.buffer->shared_from_this());
        wanted.buffer->pin();
        if (wanted.placeholder)
            placeholders_.add(wanted.placeholder);
        accesses_.add({wanted.buffer->handle(), std::uint32_t(wanted.bits)});
    }

    // Keeps an object alive until the command has ended.
    void keep(std::shared_ptr<const void> object) { kept_.add(std::move(object)); }

    std::size_t allocate_local(std::size_t size, std::size_t align) {
        // Code that was written for CUDA casts an array of bytes to any type.
        align = align < 64 ? 64 : align;
        const std::size_t offset = (local_bytes_ + align - 1) / align * align;
        demand(size <= UINT32_MAX && offset + size <= UINT32_MAX, errc::memory_allocation,
               "the local accessors are larger than any device's local memory");
        local_bytes_ = offset + size;
        return offset;
    }

    template <class Memory> Memory *allocate_temporary(std::size_t size, std::size_t align) {
        const lockstep_origin origin{LOCKSTEP_MEMORY_TEMPORARY, inside::state(queue.where),
                                     nullptr};
        auto *memory = static_cast<Memory *>(lockstep_allocate(&origin, size ? size : 1, align));
        demand(memory, errc::memory_allocation, "there is no memory for the command's own use");
        keep({memory, [](void *address) { lockstep_error_free(lockstep_free(address)); }});
        return memory;
    }

    LOCKSTEP_APART void launch(const lockstep_kernel *kernel, const void *body, std::size_t size,
                               const launch_shape &shape) {
        auto &launch = append<lockstep_launch>(LOCKSTEP_LAUNCH, body, size);
        has_kernel_ = true;
        launch.kernel = kernel;
        launch.body = &launch + 1;
        shape.write_to(launch);
    }

    void copy(const lockstep_region &from, const lockstep_region &to) {
        auto &copy = append<lockstep_copy>(LOCKSTEP_COPY);
        copy.from = from;
        copy.to = to;
    }

    void fill(const lockstep_region &to, const void *pattern, std::size_t size) {
        auto &fill = append<lockstep_fill>(LOCKSTEP_FILL, pattern, size);
        fill.to = to;
        fill.pattern = &fill + 1;
        fill.pattern_size = size;
    }

    void call(void (*function)(void *), std::shared_ptr<void> data) {
        auto &call = append<lockstep_call>(LOCKSTEP_CALL);
        call.function = function;
        call.data = data.get();
        keep(std::move(data));
    }

    void hint(lockstep_hint_kind what, const void *address, std::size_t size, int advice = 0) {
        auto &hint = append<lockstep_hint>(LOCKSTEP_HINT);
        hint = {hint.operation, std::uint32_t(what), advice, address, size};
    }

    // Adds an operation, which is followed in memory by a copy of `bytes`.
    template <class Operation>
    Operation &append(std::uint32_t kind, const void *bytes = "", std::size_t size = 0) {
        auto *added = ::new (::operator new(sizeof(Operation) + size)) Operation{};
        std::memcpy(added + 1, bytes, size);
        added->operation.kind = kind;
        if (last_)
            last_->next = &added->operation;
        else
            first_ = &added->operation;
        last_ = &added->operation;
        return *added;
    }

    LOCKSTEP_APART lockstep_event *submit() {
        if (completion.function)
            completion.function(*this, completion.data);
        demand(!last_argument || !has_kernel_, errc::invalid,
               "a kernel that is written in C++ takes no arguments from set_arg");
        const list<lockstep_constant> &values =
            (kernels ? kernels->constants : constants).records();
        for (auto *next = first_; next; next = const_cast<lockstep_operation *>(next->next))
            if (next->kind == LOCKSTEP_LAUNCH)
                finish(*reinterpret_cast<lockstep_launch *>(next), values);
        demand(!kernels || !has_kernel_ || has_bundled_kernel_, errc::kernel_not_supported,
               "the kernel is not in the bundle");
        using objects = decltype(kept_);
        const lockstep_allowed allowed{
            {LOCKSTEP_ALLOW, first_}, placeholders_.begin(), placeholders_.size(), has_groups};
        const lockstep_command whole{&allowed.operation,
                                     events_.begin(),
                                     events_.size(),
                                     accesses_.begin(),
                                     accesses_.size(),
                                     order,
                                     kept_.empty() ? lockstep_kept{}
                                                   : give(new objects(std::move(kept_)))};
        lockstep_event *submitted = nullptr;
        check(graph ? lockstep_graph_add(graph, &whole, &submitted)
                    : lockstep_submit(queue.handle, &whole, &submitted));
        // A node has the addresses of its buffers for good.
        if (!pinned_.empty() && is_recorded())
            for (const std::shared_ptr<buffer_state> &buffer : pinned_)
                buffer->pin();
        return submitted;
    }

    const queue_state &queue;
    constant_values constants;
    std::shared_ptr<const bundle> kernels;
    // Of `lockstep_order_bits`.
    std::uint32_t order = 0;
    // Whether the user's kernel is of a kind that has local memory.
    bool has_groups = false;
    // Where it goes instead of the queue.
    lockstep_graph *graph = nullptr;
    const lockstep_argument *last_argument = nullptr;
    // For an operation that needs all that the command group says, also after naming it.
    struct {
        void (*function)(command &, void *data);
        void *data;
    } completion = {};

private:
    // Adds what the command group may have said after it named the kernel.
    void finish(lockstep_launch &launch, const list<lockstep_constant> &values) {
        launch.local_bytes = local_bytes_;
        launch.constants = values.begin();
        launch.constant_count = values.size();
        has_bundled_kernel_ |=
            kernels && find_named(kernels->kernels, launch.kernel->name, launch.kernel);
    }

    lockstep_operation *first_ = nullptr, *last_ = nullptr;
    list<lockstep_event *> events_;
    list<lockstep_access> accesses_;
    list<std::shared_ptr<buffer_state>> pinned_;
    list<std::shared_ptr<const void>> kept_;
    list<std::uint64_t> placeholders_;
    std::size_t local_bytes_ = 0;
    bool has_kernel_ = false, has_bundled_kernel_ = false;
};

} // namespace sycl::detail
