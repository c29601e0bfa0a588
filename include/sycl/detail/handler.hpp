// The handler, through which a command group says what it needs and what it does.

#pragma once

#include "../ext/oneapi/device_global.hpp"
#include "command.hpp"
#include "hierarchical.hpp"
#include "opencl_command.hpp"

namespace sycl {

namespace detail {

// The name of a kernel that is named after its function object.
class unnamed;

struct handler_access;

// Kernel properties, which a launch is given or which its function object has. See
// kernel_properties/properties.hpp.
template <class T, class = void>
inline constexpr bool has_properties = ext::oneapi::experimental::is_property_list_v<T>;
template <class T>
inline constexpr bool has_properties<
    T, std::enable_if_t<ext::oneapi::experimental::is_property_list_v<std::decay_t<
           decltype(std::declval<T &>().get(std::declval<embedded_properties_tag>()))>>>> = true;
template <class Name, class Space, class First, class... Rest>
void launch_with_properties(handler &commands, const Space &space, const First &first,
                            const Rest &...rest);

// For a hierarchical launch that gives none: what the kernel requires, or else one work-item.
template <int Dims>
range<Dims> default_group_size(const lockstep_kernel *record, const device &where) {
    range<Dims> size;
    for (int i = 0; i < Dims; i++) {
        const std::uint64_t required =
            number_of(factory::make<kernel_id>(record), where, LOCKSTEP_KERNEL_REQUIRED_EXTENT + i);
        size[Dims - 1 - i] = required ? required : 1;
    }
    return size;
}

// What the kernel requires is at fault before the size that the launch gives.
[[noreturn]] inline void refuse_group(const lockstep_kernel *record, const device &where) {
    demand(number_of(factory::make<kernel_id>(record), where, LOCKSTEP_KERNEL_IS_COMPATIBLE),
           errc::kernel_not_supported, "the kernel requires what the device does not have");
    fail(errc::nd_range, "the work-group is empty, or larger than the device allows");
}

// The user's part of a function object.
template <class Functor> struct own_part {
    using type = Functor;
};

} // namespace detail

class handler {
    template <class T, int Dims, access_mode Mode>
    using storage = detail::buffer_storage<T, Dims, Mode, false>;
    template <class T, class Properties>
    using global = ext::oneapi::experimental::device_global<T, Properties>;

public:
    handler() = delete;
    handler(const handler &) = delete;
    handler &operator=(const handler &) = delete;

    template <class T, int Dims, access_mode Mode>
    void require(const storage<T, Dims, Mode> &wanted) {
        command_.require(wanted.state_);
    }

    void depends_on(detail::events events) {
        for (const event &earlier : events)
            command_.depend_on(earlier);
    }

    // Kernels

    template <class Name = detail::unnamed, class Functor>
    void single_task(const Functor &functor) {
        start<Name>(detail::one_task(), functor);
    }
    template <class Name = detail::unnamed, class Values, class Functor>
    void single_task(ext::oneapi::experimental::properties<Values> given, const Functor &functor) {
        start<Name>(detail::one_task(), given, functor);
    }

    // One for each number of dimensions, so that a number or a braced list can be the range.
    template <class Name = detail::unnamed, class... Rest>
    void parallel_for(range<1> space, Rest &&...rest) {
        start<Name>(space, rest...);
    }
    template <class Name = detail::unnamed, class... Rest>
    void parallel_for(range<2> space, Rest &&...rest) {
        start<Name>(space, rest...);
    }
    template <class Name = detail::unnamed, class... Rest>
    void parallel_for(range<3> space, Rest &&...rest) {
        start<Name>(space, rest...);
    }

    template <class Name = detail::unnamed, int Dims, class... Rest>
    void parallel_for(nd_range<Dims> space, Rest &&...rest) {
        detail::demand(space.get_local_range().size() != 0 || space.get_global_range().size() == 0,
                       errc::nd_range, "the local range is empty");
        command_.has_groups = true;
        start<Name>(space, rest...);
    }

    template <class Name = detail::unnamed, class Functor, int Dims>
    void parallel_for_work_group(range<Dims> groups, const Functor &functor) {
        const auto *record = record_of<Name, Functor, detail::work_group_body<Functor, Dims>>();
        const auto size = detail::default_group_size<Dims>(record, command_.queue.where);
        parallel_for_work_group<Name>(groups, size, functor);
    }

    template <class Name = detail::unnamed, class Functor, int Dims>
    void parallel_for_work_group(range<Dims> groups, range<Dims> size, const Functor &functor) {
        begin();
        using body = detail::work_group_body<Functor, Dims>;
        if (groups.size() != 0 && (size.size() == 0 || size.size() > detail::max_group_size))
            detail::refuse_group(record_of<Name, Functor, body>(), command_.queue.where);
        command_.has_groups = true;
        launch<Name, Functor>(body{functor}, detail::shape_of(nd_range<Dims>(groups * size, size)));
    }

    // These are for OpenCL's kernels.
    template <class T> void set_arg(int index, const T &value) {
        detail::set_argument(command_, index, value);
    }
    template <class... Ts> void set_args(const Ts &...values) {
        [[maybe_unused]] int index = 0;
        ((index = detail::set_argument(command_, index, values)), ...);
    }

    void use_kernel_bundle(const kernel_bundle<bundle_state::executable> &bundle) {
        detail::demand(bundle.get_context() == command_.queue.owner, errc::invalid,
                       "the kernel bundle belongs to another context");
        detail::demand(command_.constants.records().empty(), errc::invalid,
                       "a command group that sets a specialization constant cannot use a bundle");
        command_.kernels = detail::inside::state(bundle);
    }

    template <auto &Id> void set_specialization_constant(detail::constant_type<Id> value) {
        own_constants().set<Id>(value);
    }
    template <auto &Id> detail::constant_type<Id> get_specialization_constant() {
        return own_constants().get<Id>();
    }

    template <class Function> void host_task(Function &&function) {
        using stored = std::decay_t<Function>;
        constexpr bool is_plain = std::is_invocable_v<stored &>;
        struct task {
            stored function;
            std::conditional_t<is_plain, char, detail::task_objects> objects = {};
        };
        const auto run = [](void *data) noexcept {
            try {
                task &own = *static_cast<task *>(data);
                if constexpr (is_plain)
                    own.function();
                else
                    own.function(interop_handle(&own.objects));
            } catch (...) {
                detail::fail_host_task();
            }
        };
        const std::shared_ptr<task> made(new task{std::forward<Function>(function)});
        begin().call(run, made);
        if constexpr (!is_plain)
            command_.completion = {detail::task_objects::gather, &made->objects};
    }
    // A host task ends only with the commands that it has given to its OpenCL queue.
    template <class Function> void ext_codeplay_enqueue_native_command(Function &&function) {
        host_task(std::forward<Function>(function));
    }

    // See graph.hpp.
    template <class Graph> void ext_oneapi_graph(const Graph &finished) {
        const auto &state = detail::inside::state(finished);
        begin().append<lockstep_replay>(LOCKSTEP_REPLAY).executable = state->executable;
        command_.keep(state);
    }

    // Unified shared memory

    void memcpy(void *to, const void *from, std::size_t size) {
        begin().copy(detail::linear_region(from, size), detail::linear_region(to, size));
    }
    template <class T> void copy(const T *from, T *to, std::size_t count) {
        memcpy(to, from, detail::bytes_of(range<1>(count), sizeof(T)));
    }
    void memset(void *to, int value, std::size_t size) {
        fill(to, static_cast<unsigned char>(value), size);
    }
    template <class T> void fill(void *to, const T &pattern, std::size_t count) {
        const std::size_t size = detail::bytes_of(range<1>(count), sizeof(T));
        begin().fill(detail::linear_region(to, size), std::addressof(pattern), sizeof(T));
    }
    void prefetch(const void *address, std::size_t size) {
        begin().hint(LOCKSTEP_PREFETCH, address, size);
    }
    void mem_advise(const void *address, std::size_t size, int advice) {
        begin().hint(LOCKSTEP_ADVISE, address, size, advice);
    }

    void ext_oneapi_memcpy2d(void *to, std::size_t to_pitch, const void *from,
                             std::size_t from_pitch, std::size_t width, std::size_t height) {
        detail::demand(width <= to_pitch && width <= from_pitch, errc::invalid,
                       "a row is wider than its pitch");
        begin().copy({from, {width, height, 1}, {from_pitch, 0}},
                     {to, {width, height, 1}, {to_pitch, 0}});
    }
    template <class T>
    void ext_oneapi_copy2d(const T *from, std::size_t from_pitch, T *to, std::size_t to_pitch,
                           std::size_t width, std::size_t height) {
        ext_oneapi_memcpy2d(to, to_pitch * sizeof(T), from, from_pitch * sizeof(T),
                            width * sizeof(T), height);
    }
    void ext_oneapi_memset2d(void *to, std::size_t pitch, int value, std::size_t width,
                             std::size_t height) {
        ext_oneapi_fill2d(to, pitch, static_cast<unsigned char>(value), width, height);
    }
    template <class T>
    void ext_oneapi_fill2d(void *to, std::size_t pitch, const T &pattern, std::size_t width,
                           std::size_t height) {
        detail::demand(width <= pitch, errc::invalid, "a row is wider than its pitch");
        begin().fill({to, {width * sizeof(T), height, 1}, {pitch * sizeof(T), 0}},
                     std::addressof(pattern), sizeof(T));
    }

    // Global variables

    template <class T, class Properties>
    void memcpy(global<T, Properties> &to, const void *from, std::size_t size = sizeof(T),
                std::size_t offset = 0) {
        memcpy(to.part_on(command_.queue.where, offset, size), from, size);
    }
    template <class T, class Properties>
    void memcpy(void *to, const global<T, Properties> &from, std::size_t size = sizeof(T),
                std::size_t offset = 0) {
        memcpy(to, from.part_on(command_.queue.where, offset, size), size);
    }
    template <class T, class Properties>
    void copy(const std::remove_all_extents_t<T> *from, global<T, Properties> &to,
              std::size_t count = sizeof(T) / sizeof(std::remove_all_extents_t<T>),
              std::size_t start = 0) {
        memcpy(to, from, count * sizeof *from, start * sizeof *from);
    }
    template <class T, class Properties>
    void copy(const global<T, Properties> &from, std::remove_all_extents_t<T> *to,
              std::size_t count = sizeof(T) / sizeof(std::remove_all_extents_t<T>),
              std::size_t start = 0) {
        memcpy(to, from, count * sizeof *to, start * sizeof *to);
    }

    // Accessors

    template <class T, int Dims, access_mode Mode, class U>
    void copy(const storage<T, Dims, Mode> &from, U *to) {
        // A buffer may lie in the very memory that it is copied to.
        if (static_cast<void *>(to) == from.start() && from.extent() == from.whole())
            return update_host(from);
        begin().copy(use(from), detail::linear_region(to, bytes(from)));
    }
    template <class U, class T, int Dims, access_mode Mode>
    void copy(const U *from, const storage<T, Dims, Mode> &to) {
        begin().copy(detail::linear_region(from, bytes(to)), use_to_write(to));
    }
    template <class T, int Dims, access_mode Mode, class U>
    void copy(const storage<T, Dims, Mode> &from, std::shared_ptr<U> to) {
        copy(from, to.get());
        command_.keep(std::move(to));
    }
    template <class U, class T, int Dims, access_mode Mode>
    void copy(std::shared_ptr<U> from, const storage<T, Dims, Mode> &to) {
        copy(from.get(), to);
        command_.keep(std::move(from));
    }
    template <class T, int Dims, access_mode Mode, class U, int ToDims, access_mode ToMode>
    void copy(const storage<T, Dims, Mode> &from, const storage<U, ToDims, ToMode> &to) {
        detail::demand(bytes(from) <= bytes(to), errc::invalid,
                       "the destination of a copy is smaller than the source");
        begin().copy(use(from), use_to_write(to));
    }

    template <class T, int Dims, access_mode Mode>
    void fill(const storage<T, Dims, Mode> &to, const std::remove_const_t<T> &pattern) {
        begin().fill(use_to_write(to), std::addressof(pattern), sizeof(T));
    }

    template <class T, int Dims, access_mode Mode>
    void update_host(const storage<T, Dims, Mode> &stale) {
        require(stale);
        begin().hint(LOCKSTEP_UPDATE_HOST, stale.start(), stale.whole().size() * sizeof(T));
    }

    // Later commands of the queue wait for all earlier ones, or for `events`.
    void ext_oneapi_barrier() { begin().order = LOCKSTEP_AFTER_EARLIER | LOCKSTEP_BEFORE_LATER; }
    void ext_oneapi_barrier(detail::events events) {
        depends_on(events);
        begin().order = LOCKSTEP_BEFORE_LATER;
    }

private:
    friend queue;
    friend detail::handler_access;

    explicit handler(const detail::queue_state &owner) noexcept : command_(owner) {}

    event submit() { return {detail::adopt(), command_.submit()}; }

    detail::command &begin() {
        detail::demand(!command_.has_operation(), errc::invalid,
                       "a command group can have only one kernel, copy or host task");
        return command_;
    }

    detail::constant_values &own_constants() {
        detail::demand(!command_.kernels, errc::invalid,
                       "the specialization constants belong to the command group's kernel bundle");
        return command_.constants;
    }

    template <class Name, class Given, class Body> static const lockstep_kernel *record_of() {
        using Functor = typename detail::own_part<Given>::type;
        using name = std::conditional_t<std::is_same_v<Name, detail::unnamed>, Functor, Name>;
        if constexpr (detail::may_be_local(__builtin_sycl_unique_stable_name(name)))
            detail::note_record<name, Body, Functor>();
        return lockstep::kernel_of<name, Body, Functor>();
    }

    template <class Name, class Given, class Body>
    void launch(const Body &body, const detail::launch_shape &shape) {
        command_.launch(record_of<Name, Given, Body>(), std::addressof(body), sizeof(Body), shape);
    }

    template <class Name, class Space, class... Rest>
    void start(const Space &space, const Rest &...rest) {
        begin();
        if constexpr ((detail::has_properties<Rest> || ...))
            detail::launch_with_properties<Name>(*this, space, rest...);
        else
            over<Name>(space, rest...);
    }

    template <class Name, class Functor> void over(detail::one_task, const Functor &functor) {
        if constexpr (std::is_same_v<Functor, kernel>)
            detail::launch_opencl(command_, functor, detail::shape_of(nd_range<1>(1, 1)));
        else
            launch<Name, Functor>(detail::single_task_body<Functor>{functor}, {});
    }

    template <class Name, int Dims, class Functor>
    void over(const range<Dims> &space, const Functor &functor) {
        over<Name>(space, id<Dims>(), functor);
    }

    template <class Name, int Dims, class Functor>
    void over(const range<Dims> &space, const id<Dims> &offset, const Functor &functor) {
        if constexpr (std::is_same_v<Functor, kernel>)
            detail::launch_opencl(command_, functor, detail::shape_of(space, offset));
        else
            launch<Name, Functor>(detail::range_body<Functor, Dims>{functor},
                                  detail::shape_of(space, offset));
    }

    template <class Name, int Dims, class Functor>
    void over(const nd_range<Dims> &space, const Functor &functor) {
        if constexpr (std::is_same_v<Functor, kernel>)
            detail::launch_opencl(command_, functor, detail::shape_of(space));
        else
            launch<Name, Functor>(detail::nd_range_body<Functor, Dims>{functor},
                                  detail::shape_of(space));
    }

    template <class Name, class Space, class First, class Second, class... Rest>
    void over(const Space &space, const First &first, const Second &second, const Rest &...rest) {
        detail::launch_reductions<Name>(*this, space, first, second, rest...);
    }

    template <class Storage> static std::size_t bytes(const Storage &memory) noexcept {
        return memory.extent().size() * sizeof(*memory.start());
    }

    template <class Storage> lockstep_region use(const Storage &memory) {
        if (memory.is_placeholder())
            require(memory);
        return memory.region();
    }

    template <class T, int Dims, access_mode Mode>
    lockstep_region use_to_write(const storage<T, Dims, Mode> &memory) {
        static_assert(Mode != access_mode::read, "the destination's accessor can only read");
        return use(memory);
    }

    detail::command command_;
};

namespace detail {

// For the parts of the library that add to a command group. Launches run one after the other.
struct handler_access {
    template <class Name, class Functor, class Body>
    static void launch(handler &commands, const Body &body, const launch_shape &shape) {
        commands.launch<Name, Functor>(body, shape);
    }
    template <class Name, class Space, class... Rest>
    static void over(handler &commands, const Space &space, const Rest &...rest) {
        commands.over<Name>(space, rest...);
    }
    template <class Group>
    static event add_node(const queue_state &owner, lockstep_graph *graph, Group &group) {
        handler commands(owner);
        commands.command_.graph = graph;
        group(commands);
        return commands.submit();
    }
    static command &command_of(handler &commands) noexcept { return commands.command_; }
    static sycl::device device(const handler &commands) noexcept {
        return commands.command_.queue.where;
    }
    static std::size_t allocate_local(handler &commands, std::size_t size, std::size_t align) {
        return commands.command_.allocate_local(size, align);
    }
    // Device memory, which is freed when the command has ended.
    template <class Memory>
    static Memory *allocate_temporary(handler &commands, std::size_t size, std::size_t align) {
        return commands.command_.allocate_temporary<Memory>(size, align);
    }
};

inline void require(handler &commands, const binding &wanted) {
    handler_access::command_of(commands).require(wanted);
}

inline std::size_t reserve_local(handler &commands, std::size_t size, std::size_t align) {
    return handler_access::allocate_local(commands, size, align);
}

} // namespace detail
} // namespace sycl
