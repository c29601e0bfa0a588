// Runs the kernel `sum` of a program binary in one group, and prints its result.

#include <CL/cl.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

int main(int, char **argv) {
    std::ifstream file(argv[1], std::ios::binary);
    const std::vector<unsigned char> binary{std::istreambuf_iterator<char>(file), {}};
    const unsigned char *start = binary.data();
    const size_t size = binary.size(), items = 64;
    int total = 0;

    cl_device_id device;
    clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    auto context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    auto queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    auto program = clCreateProgramWithBinary(context, 1, &device, &size, &start, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    auto kernel = clCreateKernel(program, "sum", nullptr);
    auto buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof total, &total, nullptr);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof total, &total, 0, nullptr, nullptr);
    std::printf("%d\n", total);
}
