// OpenCL's objects for SYCL's, and the other way. Both have the same queues, memory and kernels.
//
// The functions are templates, so that only a file that uses them compiles them.

#pragma once

#include "bundle_functions.hpp"
#include "image.hpp"
#include "queue.hpp"

namespace sycl {

namespace detail {

template <class Handle, class List = std::vector<Handle>>
List give_all(const list<opencl_object> &objects) {
    List handles;
    for (const opencl_object &object : objects)
        handles.push_back(object.give<Handle>());
    return handles;
}

// One that OpenCL has not seen gets an object in its bound context, or else in the default one.
template <class Bound, class Memory>
list<opencl_object> opencl_memories(const Memory &whole, buffer_state &bytes) {
    list<opencl_object> found;
    const auto add = [](void *data, void *handle) noexcept {
        static_cast<list<opencl_object> *>(data)->add(opencl_object(handle));
    };
    lockstep_opencl_memories(bytes.handle(), add, &found);
    if (found.empty())
        found.add(opencl_memory(bytes, whole.template has_property<Bound>()
                                           ? whole.template get_property<Bound>().get_context()
                                           : platform().khr_get_default_context()));
    return found;
}

template <bundle_state State>
opencl_object opencl_program(bundle_with_images<State> &whole, const lockstep_kernel *record) {
    return whole.given.find_or(record->module, [&] {
        const list<lockstep_constant> &values = whole.constants.records();
        return opencl_object::from(lockstep_opencl_program, record,
                                   opencl_context(whole.owner).get(), std::uint32_t(State),
                                   values.begin(), values.size());
    });
}

// One for each file that its kernels come from.
template <bundle_state State>
list<opencl_object> opencl_programs(const kernel_bundle<State> &given) {
    auto &whole = *inside::state(given);
    list<opencl_object> programs = whole.programs;
    list<const lockstep_module *> files;
    for (const kernel_id &member : whole.kernels) {
        const lockstep_kernel *record = inside::state(member);
        if (!contains(files, record->module)) {
            files.add(record->module);
            programs.add(opencl_program(whole, record));
        }
    }
    return programs;
}

template <class Kernel> opencl_object opencl_kernel(const Kernel &subject) {
    const kernel_source &source = inside::state(subject);
    if (!source.record)
        return source.opencl;
    const auto whole = inside::state(subject.get_kernel_bundle());
    const opencl_object program = opencl_program(*whole, source.record);
    return whole->given.find_or(source.record, [&] {
        return opencl_object::from(lockstep_opencl_kernel, source.record, program.get());
    });
}

template <class Devices = std::vector<device>> Devices devices_of(void *handle) {
    std::uint64_t bits = 0;
    check_opencl(lockstep_opencl_devices(handle, &bits));
    Devices found;
    for (const device &candidate : Devices::value_type::get_devices())
        if (bits >> inside::state(candidate) & 1)
            found.push_back(candidate);
    return found;
}

// `owner_query` asks an object for its context.
template <class Handle> void demand_within(const context &owner, Handle handle, query owner_query) {
    demand(opencl_info<void *>(handle, owner_query) == opencl_context(owner).get(), errc::invalid,
           "the OpenCL object belongs to another context");
}

template <class T, class Allocator>
buffer<T, 1, Allocator> adopt_memory(cl_mem handle, const context &owner, const event &ready,
                                     lockstep_opencl_contents &contents) {
    check_opencl(lockstep_opencl_locate(handle, &contents));
    demand_within(owner, handle, query::memory_context);
    const std::size_t count = contents.size / sizeof(T);
    using state = std::conditional_t<true, buffer_state, T>;
    const auto bytes =
        std::make_shared<state>(state::source::opencl, contents.address,
                                std::shared_ptr<const void>(new opencl_object(handle)),
                                count * sizeof(T), alignof(T), property_list());
    bytes->pin();
    check_opencl(lockstep_opencl_adopt_memory(handle, bytes->handle(), inside::state(ready)));
    return factory::make<buffer<T, 1, Allocator>>(bytes, range<1>(count), Allocator(), 0);
}

template <class Image, int Dims, class Byte, class Allocator>
Image adopt_image(cl_mem handle, const context &owner, image_sampler sampler, const event &ready) {
    lockstep_opencl_contents contents{};
    const auto bytes = adopt_memory<Byte, Allocator>(handle, owner, ready, contents);
    demand(contents.dims == Dims, errc::invalid,
           "the memory object is no image of that many dimensions");
    return factory::make<Image>(bytes, contents.image, sampler);
}

template <bundle_state State, class Programs>
kernel_bundle<State> adopt_programs(const context &owner, const std::vector<device> &devices,
                                    const Programs &programs) {
    bundle made = bundle_for(owner, devices, owner.get_devices());
    for (const cl_program program : programs) {
        demand_within(owner, program, query::program_context);
        made.add_program(opencl_object(program));
    }
    made.advance(State);
    return factory::make<kernel_bundle<State>>(made);
}

} // namespace detail

// Each handle comes with a reference.
template <backend Backend, class T> backend_return_t<Backend, T> get_native(const T &object) {
    using namespace detail;
    using result = backend_return_t<Backend, T>;
    if constexpr (std::is_same_v<T, platform>) {
        return static_cast<result>(lockstep_opencl_platform());
    } else if constexpr (std::is_same_v<T, device>) {
        return static_cast<result>(opencl_device(inside::state(object)));
    } else if constexpr (std::is_same_v<T, context>) {
        return opencl_context(object).template give<result>();
    } else if constexpr (std::is_same_v<T, queue>) {
        return opencl_queue(*inside::state(object)).template give<result>();
    } else if constexpr (std::is_same_v<T, event>) {
        return {opencl_object::from(lockstep_opencl_event, inside::state(object))
                    .template give<cl_event>()};
    } else if constexpr (std::is_same_v<T, kernel>) {
        return opencl_kernel(object).template give<result>();
    } else if constexpr (std::is_pointer_v<result>) {
        return object.template get_multi_ptr<access::decorated::no>().get();
    } else if constexpr (owner_kind<T> == property_owner::buffer) {
        return give_all<cl_mem, result>(
            opencl_memories<property::buffer::context_bound>(object, *inside::state(object)));
    } else if constexpr (owner_kind<T> == property_owner::image) {
        return give_all<cl_mem, result>(opencl_memories<property::image::context_bound>(
            object, inside::state(object)->untyped()));
    } else {
        return give_all<cl_program, result>(opencl_programs(object));
    }
}

template <backend Backend>
platform make_platform(const backend_input_t<Backend, platform> &handle) {
    detail::demand(handle == lockstep_opencl_platform(), errc::invalid,
                   "the platform is not this copy of Lockstep");
    return {};
}

// A sub-device gives the whole.
template <backend Backend> device make_device(const backend_input_t<Backend, device> &handle) {
    return detail::devices_of(handle)[0];
}

template <backend Backend>
context make_context(const backend_input_t<Backend, context> &handle,
                     const async_handler &on_error = {}) {
    const auto members = detail::devices_of(handle);
    std::uint64_t serial = 0;
    detail::check_opencl(lockstep_opencl_adopt_context(handle, &serial));
    return detail::factory::make<context>(members, on_error, property_list(), serial);
}

template <backend Backend>
queue make_queue(const backend_input_t<Backend, queue> &handle, const context &owner,
                 const async_handler &on_error = {}) {
    detail::demand_within(owner, handle, detail::query::queue_context);
    const auto flags = detail::opencl_info<std::uint64_t>(handle, detail::query::queue_properties);
    const property::queue::in_order ordered;
    const property::queue::enable_profiling profiled;
    // OpenCL has a bit for a queue that is out of order, and then one for profiling.
    const property_list by_flags[] = {{ordered}, {}, {ordered, profiled}, {profiled}};
    const queue made(owner, detail::devices_of(handle)[0], on_error, by_flags[flags % 4]);
    detail::check_opencl(lockstep_opencl_adopt_queue(handle, detail::inside::state(made)->handle));
    return made;
}

template <backend Backend>
event make_event(const backend_input_t<Backend, event> &handles, const context &) {
    lockstep_event *all = nullptr;
    detail::check_opencl(lockstep_opencl_adopt_events(
        reinterpret_cast<void *const *>(handles.data()), handles.size(), &all));
    return detail::factory::make<event>(detail::adopt(), all);
}
template <backend Backend, class Handle, detail::when<std::is_same_v<Handle, cl_event>> = 0>
event make_event(Handle handle, const context &owner) {
    return make_event<Backend>(backend_input_t<Backend, event>(1, handle), owner);
}

template <backend Backend, class T, int Dims = 1,
          class Allocator = buffer_allocator<std::remove_const_t<T>>>
buffer<T, Dims, Allocator>
make_buffer(const backend_input_t<Backend, buffer<T, Dims, Allocator>> &handle,
            const context &owner, const event &ready = {}) {
    static_assert(Dims == 1, "a buffer that comes from OpenCL has one dimension");
    lockstep_opencl_contents contents{};
    const auto made = detail::adopt_memory<T, Allocator>(handle, owner, ready, contents);
    detail::demand(contents.dims == 0, errc::invalid, "the memory object is an image");
    return made;
}

template <backend Backend, int Dims = 1, class Allocator = image_allocator>
sampled_image<Dims, Allocator>
make_sampled_image(const backend_input_t<Backend, sampled_image<Dims, Allocator>> &handle,
                   const context &owner, image_sampler sampler, const event &ready = {}) {
    return detail::adopt_image<sampled_image<Dims, Allocator>, Dims, const std::byte, Allocator>(
        handle, owner, sampler, ready);
}

template <backend Backend, int Dims = 1, class Allocator = image_allocator>
unsampled_image<Dims, Allocator>
make_unsampled_image(const backend_input_t<Backend, unsampled_image<Dims, Allocator>> &handle,
                     const context &owner, const event &ready = {}) {
    return detail::adopt_image<unsampled_image<Dims, Allocator>, Dims, std::byte, Allocator>(
        handle, owner, {}, ready);
}

template <backend Backend, bundle_state State>
kernel_bundle<State>
make_kernel_bundle(const backend_input_t<Backend, kernel_bundle<State>> &handle,
                   const context &owner) {
    const decltype(+handle) programs[] = {handle};
    return detail::adopt_programs<State>(owner, detail::devices_of(handle), programs);
}

template <backend Backend>
kernel make_kernel(const backend_input_t<Backend, kernel> &handle, const context &owner) {
    const auto program = detail::opencl_info<cl_program>(handle, detail::query::kernel_program);
    const auto whole = make_kernel_bundle<Backend, bundle_state::executable>(program, owner);
    return detail::factory::make<kernel>(
        detail::kernel_source{nullptr, detail::opencl_object(handle)},
        detail::inside::state(whole));
}

namespace opencl {

template <bundle_state State>
kernel_bundle<State>
create_bundle(const context &owner, const std::vector<device> &devices,
              const backend_return_t<backend::opencl, kernel_bundle<State>> &programs) {
    return detail::adopt_programs<State>(owner, devices, programs);
}

template <class Kernel = cl_kernel, bundle_state State = bundle_state::executable>
kernel_bundle<State> create_bundle(const context &owner, const std::vector<device> &devices,
                                   const std::vector<std::common_type_t<Kernel>> &kernels) {
    detail::list<cl_program> programs;
    for (const Kernel handle : kernels)
        programs.add(detail::opencl_info<cl_program>(handle, detail::query::kernel_program));
    return detail::adopt_programs<State>(owner, devices, programs);
}

// Of a platform or a device.
template <class Subject> bool has_extension(const Subject &subject, const std::string &name) {
    return subject.has_extension(name);
}

template <class Handle> std::uint32_t get_reference_count(Handle handle) {
    using detail::query;
    constexpr query name = std::is_same_v<Handle, cl_device_id>       ? query::device_references
                           : std::is_same_v<Handle, cl_context>       ? query::context_references
                           : std::is_same_v<Handle, cl_command_queue> ? query::queue_references
                           : std::is_same_v<Handle, cl_mem>           ? query::memory_references
                           : std::is_same_v<Handle, cl_sampler>       ? query::sampler_references
                           : std::is_same_v<Handle, cl_program>       ? query::program_references
                           : std::is_same_v<Handle, cl_kernel>        ? query::kernel_references
                                                                      : query::event_references;
    return detail::opencl_info<std::uint32_t>(handle, name);
}

template <class Error = detail::opencl_error> std::int32_t get_error_code(const exception &thrown) {
    const auto *known = dynamic_cast<const Error *>(&thrown);
    return known ? known->opencl_code : 0;
}

} // namespace opencl
} // namespace sycl
