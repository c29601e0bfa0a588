// The types of OpenCL's objects, for each of SYCL's classes.

#pragma once

#include <vector>

#include "access.hpp"
#include "object.hpp"

// As OpenCL's headers declare them, which may come before these or after.
typedef std::int32_t cl_int;
typedef std::uint32_t cl_bool, cl_uint;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_context *cl_context;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_event *cl_event;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_program *cl_program;
typedef struct _cl_sampler *cl_sampler;

namespace sycl {

class device;
class platform;
template <int Dims, class Allocator> class sampled_image;
template <int Dims, class Allocator> class unsampled_image;

namespace detail {

template <class Input, class Result = Input> struct opencl_types {
    using input = Input;
    using result = Result;
};
// One of SYCL's objects may stand for several.
template <class Handle> using opencl_list = opencl_types<Handle, std::vector<Handle>>;
template <class T, access_mode Mode>
using opencl_pointer = opencl_types<std::conditional_t<Mode == access_mode::read, const T, T> *>;

template <class T> struct in_opencl;
template <> struct in_opencl<platform> : opencl_types<cl_platform_id> {};
template <> struct in_opencl<device> : opencl_types<cl_device_id> {};
template <> struct in_opencl<context> : opencl_types<cl_context> {};
template <> struct in_opencl<queue> : opencl_types<cl_command_queue> {};
template <> struct in_opencl<event> : opencl_types<std::vector<cl_event>> {};
template <> struct in_opencl<kernel> : opencl_types<cl_kernel> {};
template <bundle_state State> struct in_opencl<kernel_bundle<State>> : opencl_list<cl_program> {};
template <class T, int Dims, class Allocator>
struct in_opencl<buffer<T, Dims, Allocator>> : opencl_list<cl_mem> {};
template <int Dims, class Allocator>
struct in_opencl<sampled_image<Dims, Allocator>> : opencl_list<cl_mem> {};
template <int Dims, class Allocator>
struct in_opencl<unsampled_image<Dims, Allocator>> : opencl_list<cl_mem> {};
template <class T, int Dims, access_mode Mode, target Target, access::placeholder Placeholder>
struct in_opencl<accessor<T, Dims, Mode, Target, Placeholder>> : opencl_pointer<T, Mode> {};
template <class T, int Dims> struct in_opencl<local_accessor<T, Dims>> : opencl_types<T *> {};

} // namespace detail

template <backend Backend>
struct is_backend_active : std::bool_constant<Backend == backend::opencl> {};

template <backend Backend> class backend_traits {
    static_assert(Backend == backend::opencl, "Lockstep has only the OpenCL backend");

public:
    template <class T> using input_type = typename detail::in_opencl<T>::input;
    template <class T> using return_type = typename detail::in_opencl<T>::result;
};

template <backend Backend, class T>
using backend_input_t = typename backend_traits<Backend>::template input_type<T>;
template <backend Backend, class T>
using backend_return_t = typename backend_traits<Backend>::template return_type<T>;

} // namespace sycl
