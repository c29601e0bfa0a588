// An OpenCL context with both devices, in which a buffer goes back and forth.
// flags: -lOpenCL

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <vector>

int main() {
    const char *source = "kernel void k(global int *x) { x[get_global_id(0)] += 1; }";
    const size_t count = 4096, half = count / 2;
    cl_platform_id platform;
    cl_device_id devices[2];
    cl_uint found = 0;
    cl_int error = clGetPlatformIDs(1, &platform, nullptr);
    error |= clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &found);
    if (error || found < 2)
        return 1;

    cl_context context = clCreateContext(nullptr, 2, devices, nullptr, nullptr, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    error |= clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "k", nullptr);
    std::vector<int> values(count, 5);
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * count, values.data(), nullptr);
    error |= clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    cl_command_queue queues[2];
    for (int side : {0, 1})
        queues[side] = clCreateCommandQueueWithProperties(context, devices[side], nullptr, nullptr);

    // The CPU takes all of it, and the GPU the upper half.
    cl_event events[9];
    const int zero = 0;
    error |= clEnqueueFillBuffer(queues[1], buffer, &zero, 4, 0, 4, 0, nullptr, events);
    for (int turn = 0; turn < 8; turn++) {
        const int side = turn % 2;
        error |= clEnqueueNDRangeKernel(queues[side], kernel, 1, side ? &half : nullptr,
                                        side ? &half : &count, nullptr, 1, events + turn,
                                        events + turn + 1);
    }
    const int *mapped = static_cast<int *>(clEnqueueMapBuffer(
        queues[0], buffer, CL_TRUE, CL_MAP_READ, 0, 4 * count, 1, events + 8, nullptr, nullptr));
    return error || !mapped || mapped[0] != 4 || mapped[half - 1] != 9 || mapped[half] != 13;
}
