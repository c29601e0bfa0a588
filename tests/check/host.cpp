// Launches each kernel of an OpenCL C or SPIR-V file twice, on 128 work-items in groups of 32. A
// pointer gets 128 ints of zero; one called `part` the first half of those, `given` 32 local
// ones, and `fresh` 128 of which only the first half is set.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <fstream>
#include <string>
#include <vector>

int main(int, char **argv) {
    std::ifstream file(argv[1], std::ios::binary);
    const std::string text{std::istreambuf_iterator<char>(file), {}};
    const char *source = text.c_str();
    cl_context context =
        clCreateContextFromType(nullptr, CL_DEVICE_TYPE_CPU, nullptr, nullptr, nullptr);
    cl_device_id device;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, nullptr);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    cl_program program = text[0] == 3
                             ? clCreateProgramWithIL(context, source, text.size(), nullptr)
                             : clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    cl_kernel kernels[64];
    cl_uint count = 0;
    if (clBuildProgram(program, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr) ||
        clCreateKernelsInProgram(program, 64, kernels, &count))
        return 70;

    for (cl_kernel kernel : std::vector(kernels, kernels + count)) {
        cl_uint arguments;
        clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, nullptr);
        for (cl_uint index = 0; index < arguments; index++) {
            char name[64] = "";
            clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name, name, nullptr);
            int zeros[128] = {};
            cl_mem buffer =
                clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, nullptr);
            const cl_buffer_region half{0, sizeof zeros / 2};
            if (name == std::string("part"))
                buffer = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr);
            if (name == std::string("fresh")) {
                buffer = clCreateBuffer(context, 0, sizeof zeros, nullptr, nullptr);
                clEnqueueFillBuffer(queue, buffer, zeros, 4, 0, half.size, 0, nullptr, nullptr);
            }
            if (name == std::string("given"))
                clSetKernelArg(kernel, index, 32 * sizeof(int), nullptr);
            else
                clSetKernelArg(kernel, index, sizeof buffer, &buffer);
        }
        const size_t items = 128, group = 32;
        for (int launch = 0; launch < 2; launch++)
            if (clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group, 0, nullptr,
                                       nullptr))
                return 71;
    }
    return clFinish(queue);
}
