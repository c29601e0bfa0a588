// The commands that use OpenCL's objects: launches of its kernels, and host tasks that call it.

#pragma once

#include "backend_traits.hpp"
#include "command.hpp"
#include "local_accessor.hpp"

namespace sycl {

namespace ext::oneapi::experimental {

class raw_kernel_arg {
public:
    raw_kernel_arg(const void *bytes, std::size_t size) : state_{bytes, size} {}

private:
    friend sycl::detail::inside;
    std::pair<const void *, std::size_t> state_;
};

} // namespace ext::oneapi::experimental

namespace detail {

inline opencl_object opencl_context(const context &owner) {
    const context_state &state = *inside::state(owner);
    std::uint64_t devices = 0;
    for (const device &member : state.devices)
        devices |= 1ull << inside::state(member);
    return opencl_object::from(lockstep_opencl_context, state.serial, devices);
}

inline opencl_object opencl_queue(const queue_state &state) {
    return opencl_object::from(lockstep_opencl_queue, state.handle,
                               opencl_context(state.owner).get());
}

inline opencl_object opencl_memory(buffer_state &buffer, const context &owner) {
    // OpenCL has its address from now on.
    buffer.pin();
    const lockstep_image *pixels = buffer.image_dims ? &buffer.pixels : nullptr;
    return opencl_object::from(lockstep_opencl_memory, buffer.handle(), opencl_context(owner).get(),
                               pixels, buffer.image_dims);
}

template <class Command>
void add_argument(Command &group, int index, lockstep_argument_kind kind, const void *value,
                  std::size_t size) {
    const std::size_t copied = value ? size : 0;
    auto *added =
        static_cast<lockstep_argument *>(::operator new(sizeof(lockstep_argument) + copied));
    group.keep({added, [](void *memory) { ::operator delete(memory); }});
    std::memcpy(added + 1, value ? value : "", copied);
    *added = {group.last_argument, std::uint32_t(index), kind, added + 1, size};
    group.last_argument = added;
}

// Overloads tell whether a class is derived from any instance of a template.
template <class T, int Dims> std::true_type has_local_storage(const local_storage<T, Dims> *);
std::false_type has_local_storage(const void *);
template <class Self> std::true_type has_binding(const with_no_init<Self> *);
std::false_type has_binding(const void *);

template <class T>
inline constexpr bool is_local_accessor = decltype(has_local_storage(std::declval<T *>()))::value;
template <class T>
inline constexpr bool is_bound_accessor = decltype(has_binding(std::declval<T *>()))::value;
template <class T, class = void> inline constexpr bool has_sampler = false;
template <class T> inline constexpr bool has_sampler<T, std::void_t<typename T::sampling>> = true;

// Gives the index of the next argument.
template <class T> int set_argument(command &group, int index, const T &value) {
    if constexpr (is_bound_accessor<T>) {
        const binding &bound = inside::state(value);
        if (bound.placeholder)
            group.require(bound);
        // The buffer keeps its object.
        void *memory =
            bound.buffer ? opencl_memory(*bound.buffer, group.queue.owner).get() : nullptr;
        add_argument(group, index++, LOCKSTEP_ARGUMENT_MEMORY, &memory, sizeof memory);
    } else if constexpr (is_local_accessor<T>) {
        add_argument(group, index++, LOCKSTEP_ARGUMENT_LOCAL, nullptr, value.byte_size());
    } else if constexpr (std::is_same_v<T, cl_mem>) {
        add_argument(group, index++, LOCKSTEP_ARGUMENT_MEMORY, &value, sizeof value);
    } else if constexpr (std::is_same_v<T, ext::oneapi::experimental::raw_kernel_arg>) {
        const auto [bytes, size] = inside::state(value);
        add_argument(group, index++, LOCKSTEP_ARGUMENT_VALUE, bytes, size);
    } else if constexpr (!has_sampler<T>) {
        static_assert(std::is_trivially_copyable_v<T>, "an argument must be trivially copyable");
        add_argument(group, index++, LOCKSTEP_ARGUMENT_VALUE, std::addressof(value), sizeof value);
    }
    if constexpr (has_sampler<T>) {
        const std::uint64_t flags = T::sampling::flags_of(value);
        add_argument(group, index++, LOCKSTEP_ARGUMENT_SAMPLER, &flags, sizeof flags);
    }
    return index;
}

template <class Kernel>
void launch_opencl(command &group, const Kernel &chosen, const launch_shape &shape) {
    struct launch {
        std::conditional_t<true, opencl_object, Kernel> code;
        lockstep_opencl_launch &operation;
        lockstep_launch sizes = {};
        lockstep_kept bound = {};

        ~launch() {
            if (bound.release)
                bound.release(bound.data);
        }
    };
    demand(inside::state(chosen).opencl.get(), errc::invalid,
           "a kernel that is written in C++ needs its function object");
    demand(chosen.get_context() == group.queue.owner, errc::invalid,
           "the kernel belongs to another context");
    auto *made = new launch{inside::state(chosen).opencl,
                            group.append<lockstep_opencl_launch>(LOCKSTEP_LAUNCH_OPENCL)};
    group.keep(std::shared_ptr<launch>(made));
    shape.write_to(made->sizes);
    const auto bind = [](command &whole, void *data) {
        launch &own = *static_cast<launch *>(data);
        check_opencl(lockstep_opencl_bind(own.code.get(), inside::state(whole.queue.where),
                                          whole.last_argument, &own.sizes, &own.bound));
        own.operation.bound = own.bound.data;
    };
    group.completion = {bind, made};
}

// What a host task may ask for. It is gathered at once, since the task may outlive its queue.
struct task_objects {
    struct memory {
        const buffer_state *buffer;
        opencl_object object;
    };

    void *where;
    opencl_object owner, line;
    list<memory> memories;

    static void gather(command &group, void *data) {
        task_objects &objects = *static_cast<task_objects *>(data);
        objects.where = opencl_device(inside::state(group.queue.where));
        objects.owner = opencl_context(group.queue.owner);
        objects.line = opencl_queue(group.queue);
        for (const std::shared_ptr<buffer_state> &buffer : group.buffers())
            objects.memories.add({buffer.get(), opencl_memory(*buffer, group.queue.owner)});
    }
};

} // namespace detail

class interop_handle {
public:
    interop_handle() = delete;

    backend get_backend() const noexcept { return backend::opencl; }

    // The objects last as long as the task.
    template <backend Backend = backend::opencl, class Accessor>
    backend_return_t<Backend, buffer<char>> get_native_mem(const Accessor &used) const {
        for (const auto &[buffer, object] : objects_->memories)
            if (buffer == detail::inside::state(used).buffer)
                return {static_cast<cl_mem>(object.get())};
        detail::fail(errc::invalid, "the accessor is not one of the host task's command group");
    }

    // These come with a reference, as they do in DPC++.
    template <backend Backend = backend::opencl>
    backend_return_t<Backend, queue> get_native_queue() const {
        return objects_->line.give<cl_command_queue>();
    }
    template <backend Backend = backend::opencl>
    backend_return_t<Backend, context> get_native_context() const {
        return objects_->owner.give<cl_context>();
    }
    template <backend Backend = backend::opencl>
    backend_return_t<Backend, device> get_native_device() const {
        return static_cast<cl_device_id>(objects_->where);
    }

private:
    friend handler;
    explicit interop_handle(const detail::task_objects *objects) : objects_(objects) {}

    const detail::task_objects *objects_;
};

} // namespace sycl
