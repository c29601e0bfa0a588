// SYCL and OpenCL share queues, memory, events and kernels, in both directions.
// flags: -O1 -lOpenCL
// also with: LOCKSTEP_CHECK LOCKSTEP_SIMULATED_GPUS

#include <sycl/backend/opencl.hpp>

#include "expect.hpp"

namespace {

constexpr auto opencl = sycl::backend::opencl;
constexpr std::size_t count = 64;

const char *source = R"(
    kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }
    kernel void reverse(global int *a, local int *row) {
        row[get_local_id(0)] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_global_id(0)] = row[get_local_size(0) - 1 - get_local_id(0)];
    }
    kernel void peek(read_only image1d_t line, sampler_t how, global int *a) {
        a[0] = read_imagei(line, how, 9.f).y;
    })";

cl_program program_in(const sycl::context &owner, const char *text = source) {
    return clCreateProgramWithSource(sycl::get_native<opencl>(owner), 1, &text, nullptr, nullptr);
}

cl_kernel kernel_in(const sycl::context &owner, const char *name) {
    const auto input =
        sycl::make_kernel_bundle<opencl, sycl::bundle_state::input>(program_in(owner), owner);
    return clCreateKernel(sycl::get_native<opencl>(sycl::link(sycl::compile(input)))[0], name,
                          nullptr);
}

void enqueue_add(cl_command_queue line, cl_kernel add, cl_mem memory, int n,
                 cl_event *event = nullptr) {
    clSetKernelArg(add, 0, sizeof memory, &memory);
    clSetKernelArg(add, 1, sizeof n, &n);
    expect(clEnqueueNDRangeKernel(line, add, 1, nullptr, &count, nullptr, 0, nullptr, event) == 0);
}

void kernels_of_opencl(sycl::queue &q) {
    const sycl::context owner = q.get_context();
    const auto made = [&](const char *name) {
        return sycl::make_kernel<opencl>(kernel_in(owner, name), owner);
    };
    const sycl::kernel add = made("add");
    expect(add.get_info<sycl::info::kernel::num_args>() == 2);
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    {
        sycl::buffer<int> data(values);
        q.submit([&](sycl::handler &h) {
            h.parallel_for(sycl::nd_range<1>(count, 8), made("reverse"));
            h.set_args(sycl::accessor(data, h), sycl::local_accessor<int>(8, h));
        });
        const int pixel[] = {1, 42, 3, 4};
        sycl::sampled_image<1> line(pixel, sycl::image_format::r32b32g32a32_sint,
                                    {sycl::addressing_mode::clamp_to_edge,
                                     sycl::coordinate_normalization_mode::unnormalized,
                                     sycl::filtering_mode::nearest},
                                    1);
        q.submit([&](sycl::handler &h) {
            h.set_args(line.get_access<sycl::int4>(h), sycl::accessor(data, h));
            h.single_task(made("peek"));
        });
    }
    expect(values[0] == 42 && values[1] == 6 && values[63] == 56);

    int *shared = sycl::malloc_shared<int>(count, q);
    q.fill(shared, 1, count).wait();
    const int five = 5;
    sycl::ext::oneapi::experimental::parallel_for(
        q, sycl::range<1>(count), add, shared,
        sycl::ext::oneapi::experimental::raw_kernel_arg(&five, 4));
    q.wait();
    expect(shared[63] == 6);
    expect_error(sycl::errc::kernel_argument, [&] { q.parallel_for(count, add); });
    expect_error(sycl::errc::kernel_argument, [&] {
        q.submit([&](sycl::handler &h) {
            h.set_args(shared, 5.0);
            h.parallel_for(count, add);
        });
    });
    expect_error(sycl::errc::invalid, [&] {
        sycl::queue(sycl::context(q.get_device()), q.get_device()).parallel_for(count, add);
    });
    sycl::free(shared, q);
}

// The task does not wait, and what follows it sees the results all the same.
void host_task_enqueues(sycl::queue &q) {
    const cl_kernel add = kernel_in(q.get_context(), "add");
    sycl::buffer<int> data(count);
    q.submit([&](sycl::handler &h) { h.fill(sycl::accessor(data, h), 1); });
    q.submit([&](sycl::handler &h) {
        sycl::accessor all(data, h);
        h.host_task([=](sycl::interop_handle handle) {
            const cl_command_queue line = handle.get_native_queue<opencl>();
            for (int turn = 0; turn < 50; turn++) {
                enqueue_add(line, add, handle.get_native_mem<opencl>(all)[0], 2);
                clEnqueueBarrierWithWaitList(line, 0, nullptr, nullptr);
            }
        });
    });
    expect(sycl::host_accessor(data)[63] == 101);
}

void objects_of_opencl(const sycl::device &where) {
    const cl_device_id device = sycl::get_native<opencl>(where);
    const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const cl_command_queue line =
        clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    std::vector<int> values(count, 1);
    const cl_mem memory =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * 4, values.data(), nullptr);
    {
        const sycl::context owner = sycl::make_context<opencl>(context);
        expect(owner == sycl::make_context<opencl>(context) &&
               sycl::make_device<opencl>(device) == where);
        sycl::queue q = sycl::make_queue<opencl>(line, owner);
        expect(q.is_in_order() && sycl::opencl::get_reference_count(line) == 2);

        // Both interfaces wait in one line, behind an event of OpenCL's.
        const cl_event gate = clCreateUserEvent(context, nullptr);
        auto data =
            sycl::make_buffer<opencl, int>(memory, owner, sycl::make_event<opencl>({gate}, owner));
        const sycl::event tripled = q.submit([&](sycl::handler &h) {
            sycl::accessor all(data, h);
            h.parallel_for(count, [=](sycl::id<1> i) { all[i] *= 3; });
        });
        cl_event added = nullptr;
        enqueue_add(line, kernel_in(owner, "add"), memory, 4, &added);
        const sycl::event back = sycl::make_event<opencl>(added, owner);
        expect(!has_completed(back) && sycl::get_native<opencl>(back)[0] == added);
        clSetUserEventStatus(gate, CL_COMPLETE);
        const cl_event both[] = {sycl::get_native<opencl>(tripled)[0], added};
        expect(clWaitForEvents(2, both) == 0);
        expect(sycl::get_native<opencl>(data) == std::vector{memory});
        clReleaseMemObject(memory);
        expect_error(sycl::errc::invalid,
                     [&] { sycl::make_queue<opencl>(line, sycl::context(where)); });

        void *shared = clSVMAlloc(context, 0, 16, 0);
        expect(sycl::get_pointer_type(shared, owner) != sycl::usm::alloc::unknown);
    }
    clEnqueueReadBuffer(line, memory, CL_TRUE, 0, count * 4, values.data(), 0, nullptr, nullptr);
    expect(values[63] == 7 && sycl::opencl::get_reference_count(memory) == 1);
    expect(sycl::opencl::get_reference_count(line) == 1);
}

void images_cross_over(sycl::queue &q) {
    sycl::unsampled_image<2> plane(sycl::image_format::r16g16b16a16_sint, {3, 2});
    plane.get_host_access<sycl::int4>().write(sycl::int2(2, 1), sycl::int4(-5));
    const cl_mem memory = sycl::get_native<opencl>(plane)[0];
    std::size_t height = 0;
    clGetImageInfo(memory, CL_IMAGE_HEIGHT, sizeof height, &height, nullptr);
    auto again = sycl::make_unsampled_image<opencl, 2>(memory, q.get_context());
    expect(height == 2 && again.get_host_access<sycl::int4>().read(sycl::int2(2, 1))[0] == -5);
    expect_error(sycl::errc::invalid,
                 [&] { sycl::make_unsampled_image<opencl, 3>(memory, q.get_context()); });
}

// A kernel of C++ takes its function object, and then its local memory.
void kernel_of_sycl(sycl::queue &q) {
    int *out = sycl::malloc_shared<int>(count, q);
    const auto number = [=](sycl::id<1> i) { out[i] = int(i); };
    q.parallel_for<class Number>(1, number).wait();
    const auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(q.get_context());
    const cl_kernel native = sycl::get_native<opencl>(bundle.get_kernel<Number>());
    expect(sycl::get_native<opencl>(bundle.get_kernel<Number>()) == native);
    expect(clSetKernelArg(native, 0, sizeof number, &number) == 0 &&
           clSetKernelArg(native, 1, 1, nullptr) == 0);
    clEnqueueNDRangeKernel(sycl::get_native<opencl>(q), native, 1, nullptr, &count, nullptr, 0,
                           nullptr, nullptr);
    q.wait();
    expect(out[63] == 63);
}

void build_errors_have_the_log(const sycl::context &owner) {
    try {
        sycl::opencl::create_bundle<sycl::bundle_state::executable>(
            owner, owner.get_devices(), {program_in(owner, "int f() { return absent; }")});
        expect(false);
    } catch (const sycl::exception &error) {
        expect(error.code() == sycl::errc::build && std::strstr(error.what(), "absent"));
        expect(sycl::opencl::get_error_code(error) == CL_BUILD_PROGRAM_FAILURE);
    }
}

} // namespace

int main() {
    sycl::queue q(sycl::cpu_selector_v),
        ordered(sycl::cpu_selector_v, sycl::property::queue::in_order());
    expect(q.get_backend() == opencl && sycl::opencl::has_extension(q.get_device(), "cl_khr_fp64"));
    expect(!q.get_device().has_extension("cl_khr_fp"));
    kernels_of_opencl(q);
    host_task_enqueues(q);
    host_task_enqueues(ordered);
    objects_of_opencl(q.get_device());
    images_cross_over(q);
    kernel_of_sycl(q);
    build_errors_have_the_log(q.get_context());
    expect_error(sycl::errc::invalid, [] { sycl::make_context<opencl>(nullptr); });
}
