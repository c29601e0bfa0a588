//! What the loader sees: the exported symbols, the dispatch table and the extension functions.

use opencl_sys::cl_int;

use crate::boundary::entry::{Entry, code_of, command, create, mapping, query, status, value};
use crate::boundary::{ArrayOut, Handle, Out, Text};
use crate::error::Result;
use crate::platform::Platform;
use crate::{
    absent, buffer, build, context, device, device_info, enqueue, event, image, kernel, sampler,
};
use crate::{kernel_info, launch, platform, program, queue, rect, svm, transfer, usm};

// Nothing here refers to the exported symbols: the loader has functions of the same names.

#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR(
    room: u32,
    platforms: ArrayOut<Handle<Platform>>,
    count: Out<u32>,
) -> cl_int {
    code_of("clIcdGetPlatformIDsKHR", || platform::clGetPlatformIDs(room, platforms, count))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: u32,
    size: usize,
    value: ArrayOut<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    let info = || platform::clGetPlatformInfo(platform, name);
    // SAFETY: the caller passes the room at `value` as `size`.
    code_of("clGetPlatformInfo", || unsafe { info()?.reply(size, value, size_ret) })
}

#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: Text) -> usize {
    find(name).unwrap_or(0)
}

fn find_for_platform(platform: Handle<Platform>, name: Text) -> Result<usize> {
    platform.get()?;
    find(name)
}

/// The address of an extension function, or 0: asking for one that is absent is no error.
fn find(name: Text) -> Result<usize> {
    let entry = match name.get().as_deref().unwrap_or_default() {
        "clIcdGetPlatformIDsKHR" => status(platform::clGetPlatformIDs),
        "clGetPlatformInfo" => query(platform::clGetPlatformInfo),
        "clCreateCommandQueueWithPropertiesKHR" => {
            create(queue::clCreateCommandQueueWithProperties)
        }
        "clCreateProgramWithILKHR" => create(program::clCreateProgramWithIL),
        "clGetKernelSubGroupInfoKHR" => status(kernel_info::clGetKernelSubGroupInfo),
        "clGetKernelSuggestedLocalWorkSizeKHR" => {
            status(launch::clGetKernelSuggestedLocalWorkSizeKHR)
        }
        "clSetKernelArgMemPointerINTEL" => status(kernel::clSetKernelArgSVMPointer),
        "clHostMemAllocINTEL" => create(usm::clHostMemAllocINTEL),
        "clDeviceMemAllocINTEL" => create(usm::clDeviceMemAllocINTEL),
        "clSharedMemAllocINTEL" => create(usm::clSharedMemAllocINTEL),
        "clMemFreeINTEL" => status(usm::clMemFreeINTEL),
        "clMemBlockingFreeINTEL" => status(usm::clMemBlockingFreeINTEL),
        "clGetMemAllocInfoINTEL" => query(usm::clGetMemAllocInfoINTEL),
        "clEnqueueMemcpyINTEL" => command(usm::clEnqueueMemcpyINTEL),
        "clEnqueueMemFillINTEL" => command(usm::clEnqueueMemFillINTEL),
        "clEnqueueMemsetINTEL" => command(usm::clEnqueueMemsetINTEL),
        "clEnqueueMigrateMemINTEL" => command(usm::clEnqueueMigrateMemINTEL),
        "clEnqueueMemAdviseINTEL" => command(usm::clEnqueueMemAdviseINTEL),
        "clEnqueueReadGlobalVariableINTEL" => command(usm::clEnqueueReadGlobalVariableINTEL),
        "clEnqueueWriteGlobalVariableINTEL" => command(usm::clEnqueueWriteGlobalVariableINTEL),
        _ => Entry::NULL,
    };
    Ok(entry.address())
}

/// `cl_icd_dispatch`, whose order is fixed for good.
pub type Dispatch = [Entry; size_of::<opencl_sys::cl_icd::cl_icd_dispatch>() / size_of::<Entry>()];

/// The entries that are null exist only on Windows.
pub static DISPATCH: Dispatch = [
    status(platform::clGetPlatformIDs),
    query(platform::clGetPlatformInfo),
    status(device::clGetDeviceIDs),
    query(device_info::clGetDeviceInfo),
    create(context::clCreateContext),
    create(context::clCreateContextFromType),
    status(context::clRetainContext),
    status(context::clReleaseContext),
    query(context::clGetContextInfo),
    create(queue::clCreateCommandQueue),
    status(queue::clRetainCommandQueue),
    status(queue::clReleaseCommandQueue),
    query(queue::clGetCommandQueueInfo),
    status(queue::clSetCommandQueueProperty),
    create(buffer::clCreateBuffer),
    create(image::create::clCreateImage2D),
    create(image::create::clCreateImage3D),
    status(buffer::clRetainMemObject),
    status(buffer::clReleaseMemObject),
    status(image::format::clGetSupportedImageFormats),
    query(buffer::clGetMemObjectInfo),
    query(image::clGetImageInfo),
    create(sampler::clCreateSampler),
    status(sampler::clRetainSampler),
    status(sampler::clReleaseSampler),
    query(sampler::clGetSamplerInfo),
    create(program::clCreateProgramWithSource),
    create(program::clCreateProgramWithBinary),
    status(program::clRetainProgram),
    status(program::clReleaseProgram),
    status(build::clBuildProgram),
    status(platform::clUnloadCompiler),
    status(program::clGetProgramInfo),
    query(program::clGetProgramBuildInfo),
    create(kernel::clCreateKernel),
    status(kernel::clCreateKernelsInProgram),
    status(kernel::clRetainKernel),
    status(kernel::clReleaseKernel),
    status(kernel::clSetKernelArg),
    query(kernel_info::clGetKernelInfo),
    query(kernel_info::clGetKernelWorkGroupInfo),
    status(event::clWaitForEvents),
    query(event::clGetEventInfo),
    status(event::clRetainEvent),
    status(event::clReleaseEvent),
    query(event::clGetEventProfilingInfo),
    status(queue::clFlush),
    status(queue::clFinish),
    command(transfer::clEnqueueReadBuffer),
    command(transfer::clEnqueueWriteBuffer),
    command(transfer::clEnqueueCopyBuffer),
    command(image::transfer::clEnqueueReadImage),
    command(image::transfer::clEnqueueWriteImage),
    command(image::transfer::clEnqueueCopyImage),
    command(image::transfer::clEnqueueCopyImageToBuffer),
    command(image::transfer::clEnqueueCopyBufferToImage),
    mapping(transfer::clEnqueueMapBuffer),
    mapping(image::transfer::clEnqueueMapImage),
    command(transfer::clEnqueueUnmapMemObject),
    command(launch::clEnqueueNDRangeKernel),
    command(launch::clEnqueueTask),
    command(launch::clEnqueueNativeKernel),
    status(enqueue::clEnqueueMarker),
    status(enqueue::clEnqueueWaitForEvents),
    status(enqueue::clEnqueueBarrier),
    value(find),
    create(absent::clCreateFromGLBuffer),
    create(absent::clCreateFromGLTexture), // clCreateFromGLTexture2D
    create(absent::clCreateFromGLTexture), // clCreateFromGLTexture3D
    create(absent::clCreateFromGLBuffer),  // clCreateFromGLRenderbuffer
    status(absent::clExtensionFunction),   // clGetGLObjectInfo
    status(absent::clExtensionFunction),   // clGetGLTextureInfo
    status(absent::clExtensionFunction),   // clEnqueueAcquireGLObjects
    status(absent::clExtensionFunction),   // clEnqueueReleaseGLObjects
    status(absent::clExtensionFunction),   // clGetGLContextInfoKHR
    Entry::NULL,                           // clGetDeviceIDsFromD3D10KHR
    Entry::NULL,                           // clCreateFromD3D10BufferKHR
    Entry::NULL,                           // clCreateFromD3D10Texture2DKHR
    Entry::NULL,                           // clCreateFromD3D10Texture3DKHR
    Entry::NULL,                           // clEnqueueAcquireD3D10ObjectsKHR
    Entry::NULL,                           // clEnqueueReleaseD3D10ObjectsKHR
    status(event::clSetEventCallback),
    create(buffer::clCreateSubBuffer),
    status(buffer::clSetMemObjectDestructorCallback),
    create(event::clCreateUserEvent),
    status(event::clSetUserEventStatus),
    command(rect::clEnqueueReadBufferRect),
    command(rect::clEnqueueWriteBufferRect),
    command(rect::clEnqueueCopyBufferRect),
    status(absent::clExtensionFunction), // clCreateSubDevicesEXT
    status(absent::clExtensionFunction), // clRetainDeviceEXT
    status(absent::clExtensionFunction), // clReleaseDeviceEXT
    create(absent::clCreateEventFromGLsyncKHR),
    status(device::clCreateSubDevices),
    status(device::clRetainDevice),
    status(device::clReleaseDevice),
    create(image::create::clCreateImage),
    create(absent::clCreateProgramWithBuiltInKernels),
    status(build::clCompileProgram),
    value(build::clLinkProgram),
    status(platform::clUnloadPlatformCompiler),
    query(kernel_info::clGetKernelArgInfo),
    command(transfer::clEnqueueFillBuffer),
    command(image::transfer::clEnqueueFillImage),
    command(transfer::clEnqueueMigrateMemObjects),
    command(enqueue::clEnqueueMarkerWithWaitList),
    command(enqueue::clEnqueueBarrierWithWaitList),
    value(find_for_platform),
    create(absent::clCreateFromGLTexture),
    Entry::NULL,                           // clGetDeviceIDsFromD3D11KHR
    Entry::NULL,                           // clCreateFromD3D11BufferKHR
    Entry::NULL,                           // clCreateFromD3D11Texture2DKHR
    Entry::NULL,                           // clCreateFromD3D11Texture3DKHR
    Entry::NULL,                           // clCreateFromDX9MediaSurfaceKHR
    Entry::NULL,                           // clEnqueueAcquireD3D11ObjectsKHR
    Entry::NULL,                           // clEnqueueReleaseD3D11ObjectsKHR
    Entry::NULL,                           // clGetDeviceIDsFromDX9MediaAdapterKHR
    Entry::NULL,                           // clEnqueueAcquireDX9MediaSurfacesKHR
    Entry::NULL,                           // clEnqueueReleaseDX9MediaSurfacesKHR
    create(absent::clCreateFromGLTexture), // clCreateFromEGLImageKHR
    status(absent::clExtensionFunction),   // clEnqueueAcquireEGLObjectsKHR
    status(absent::clExtensionFunction),   // clEnqueueReleaseEGLObjectsKHR
    create(absent::clCreateFromGLBuffer),  // clCreateEventFromEGLSyncKHR
    create(queue::clCreateCommandQueueWithProperties),
    create(absent::clCreatePipe),
    query(absent::clGetPipeInfo),
    value(svm::clSVMAlloc),
    status(svm::clSVMFree),
    command(svm::clEnqueueSVMFree),
    command(svm::clEnqueueSVMMemcpy),
    command(svm::clEnqueueSVMMemFill),
    command(svm::clEnqueueSVMMap),
    command(svm::clEnqueueSVMUnmap),
    create(sampler::clCreateSamplerWithProperties),
    status(kernel::clSetKernelArgSVMPointer),
    status(kernel::clSetKernelExecInfo),
    status(kernel_info::clGetKernelSubGroupInfo), // clGetKernelSubGroupInfoKHR
    create(kernel::clCloneKernel),
    create(program::clCreateProgramWithIL),
    command(svm::clEnqueueSVMMigrateMem),
    status(device::clGetDeviceAndHostTimer),
    status(device::clGetHostTimer),
    status(kernel_info::clGetKernelSubGroupInfo),
    status(absent::clSetDefaultDeviceCommandQueue),
    status(absent::clSetProgramReleaseCallback),
    status(program::clSetProgramSpecializationConstant),
    create(buffer::clCreateBufferWithProperties),
    create(image::create::clCreateImageWithProperties),
    status(context::clSetContextDestructorCallback),
    status(launch::clGetKernelSuggestedLocalWorkSizeKHR), // clGetKernelSuggestedLocalWorkSize
];
