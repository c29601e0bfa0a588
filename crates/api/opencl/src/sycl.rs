//! Joins SYCL's objects to OpenCL's: `include/lockstep/opencl.h`, which documents each function.
//!
//! Both interfaces sit on one runtime, so nothing is copied. An object of one gets a *face* in the
//! other, with the same line of commands, the same bytes or the same compiled kernel behind it.

mod contexts;
mod events;
mod launch;
mod memory;
mod programs;
mod queues;

use std::ffi::c_void;

use lockstep_sycl::foreign::{self, Code, Status, or_default, status};
use opencl_sys as cl;

pub use self::contexts::allocation_in;
use crate::boundary::{self, Handle, Info, ObjectKind};
use crate::error::{Error, Result};
use crate::{buffer, context, device_info, event, kernel_info, platform, program, queue, sampler};

impl From<Error> for foreign::Error {
    fn from(Error { code, name, reason, .. }: Error) -> Self {
        let kind = match code {
            cl::CL_BUILD_PROGRAM_FAILURE | cl::CL_INVALID_PROGRAM_EXECUTABLE => Code::Build,
            cl::CL_INVALID_KERNEL_ARGS..=cl::CL_INVALID_ARG_INDEX => Code::KernelArgument,
            cl::CL_MEM_OBJECT_ALLOCATION_FAILURE | cl::CL_OUT_OF_HOST_MEMORY => {
                Code::MemoryAllocation
            }
            cl::CL_OUT_OF_RESOURCES => Code::Runtime,
            _ => Code::Invalid,
        };
        Self::OpenCl { code, name, reason, kind }
    }
}

/// The handle again, with a reference for the caller.
fn give<T: ObjectKind>(handle: Handle<T>) -> Result<Handle<T>> {
    boundary::retain(handle).map(|()| handle)
}

/// The handle of this kind at an address, if there is one.
fn live<T: ObjectKind>(address: usize) -> Option<Handle<T>> {
    Some(Handle::at(address)).filter(|handle| handle.get().is_ok())
}

fn not_ours() -> Error {
    error!(CL_INVALID_VALUE, "the handle is not that of a live object of this copy of Lockstep")
}

fn info(address: usize, name: u32) -> Result<Info> {
    fn ask<T: ObjectKind>(
        (address, name): (usize, u32),
        query: fn(Handle<T>, u32) -> Result<Info>,
    ) -> Option<Result<Info>> {
        live(address).map(|handle| query(handle, name))
    }
    let question = (address, name);
    ask(question, platform::clGetPlatformInfo)
        .or_else(|| ask(question, device_info::clGetDeviceInfo))
        .or_else(|| ask(question, context::clGetContextInfo))
        .or_else(|| ask(question, queue::clGetCommandQueueInfo))
        .or_else(|| ask(question, event::clGetEventInfo))
        .or_else(|| ask(question, buffer::clGetMemObjectInfo))
        .or_else(|| ask(question, sampler::clGetSamplerInfo))
        .or_else(|| ask(question, |handle, name| program::info(&*handle.get()?, name)))
        .or_else(|| ask(question, kernel_info::clGetKernelInfo))
        .unwrap_or_else(|| Err(not_ours()))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_retain(address: usize) -> Status {
    status(|| Ok(boundary::retain_at(address).ok_or_else(not_ours)?))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_release(address: usize) {
    or_default(|| boundary::release_at(address));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_info(
    address: usize,
    name: u32,
    visit: extern "C" fn(*mut c_void, *const u8, usize),
    data: *mut c_void,
) -> Status {
    status(|| {
        let answer = info(address, name)?;
        visit(data, answer.bytes().as_ptr(), answer.bytes().len());
        Ok(())
    })
}
