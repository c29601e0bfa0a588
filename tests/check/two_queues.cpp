// A comment after code is the report that its line must get.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

// clang-format off
const char *source = R"(#line 8 "two_queues.cpp"
kernel void fill(global int *x) { x[get_global_id(0)] = 1; } // data race: a copy reads offset 0
kernel void add(global int *x) { x[get_global_id(0)]++; } // uninitialized: work-item 32 stores
)";

int main() {
    cl_context context = clCreateContextFromType(0, CL_DEVICE_TYPE_CPU, 0, 0, 0);
    cl_device_id device;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, 0);
    cl_command_queue one = clCreateCommandQueueWithProperties(context, device, 0, 0);
    cl_command_queue other = clCreateCommandQueueWithProperties(context, device, 0, 0);
    cl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);
    clBuildProgram(program, 0, 0, "", 0, 0);
    cl_kernel fill = clCreateKernel(program, "fill", 0), add = clCreateKernel(program, "add", 0);
    int seen[64];
    const size_t items = 64;
    cl_mem buffer = clCreateBuffer(context, 0, sizeof seen, 0, 0);
    clSetKernelArg(fill, 0, sizeof buffer, &buffer);
    clSetKernelArg(add, 0, sizeof buffer, &buffer);

    // A map sets what the host writes, and no more.
    int *mapped = (int *)clEnqueueMapBuffer(one, buffer, CL_TRUE, CL_MAP_WRITE, 0, sizeof seen, 0, 0, 0, 0);
    __builtin_memset(mapped, 0, sizeof seen / 2);
    clEnqueueUnmapMemObject(one, buffer, mapped, 0, 0, 0);
    cl_event added;
    clEnqueueNDRangeKernel(one, add, 1, 0, &items, 0, 0, 0, &added);
    clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, sizeof seen, seen, 1, &added, 0);

    clEnqueueNDRangeKernel(one, fill, 1, 0, &items, 0, 0, 0, 0);
    clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, sizeof seen, seen, 0, 0, 0); // note: the other access is here
    return clFinish(one);
}
