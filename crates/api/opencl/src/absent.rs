//! The functions of features that no device has, each with the error that OpenCL gives it then.
//!
//! Parameters that do not affect the answer are plain words, and only keep the C signature's shape.

use crate::boundary::{Handle, Info, ObjectKind};
use crate::buffer::Buffer;
use crate::context::Context;
use crate::error::Result;
use crate::program::Program;

type W = usize;

/// The error for a call on `handle` that needs `feature`.
fn lacks<K: ObjectKind, T>(handle: Handle<K>, feature: &str) -> Result<T> {
    handle.get()?;
    Err(error!(CL_INVALID_OPERATION, "{feature} are not supported"))
}

pub fn clCreatePipe(context: Handle<Context>, _: W, _: u32, _: u32, _: W) -> Result<usize> {
    lacks(context, "pipes")
}

pub fn clGetPipeInfo(_: Handle<Buffer>, _: u32) -> Result<Info> {
    Err(error!(CL_INVALID_MEM_OBJECT, "the handle is not a pipe"))
}

pub fn clSetDefaultDeviceCommandQueue(context: Handle<Context>, _: W, _: W) -> Result {
    lacks(context, "device queues")
}

pub fn clSetProgramReleaseCallback(program: Handle<Program>, _: W, _: W) -> Result {
    lacks(program, "destructors of program-scope variables")
}

pub fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    _: u32,
    _: W,
    _: W,
) -> Result<usize> {
    context.get()?;
    Err(error!(CL_INVALID_VALUE, "there are no built-in kernels"))
}

/// Any function of an extension that is not reported and that returns a code.
pub fn clExtensionFunction() -> Result {
    Err(error!(CL_INVALID_OPERATION, "the extension is not supported"))
}

fn no_sharing<T>() -> Result<T> {
    Err(error!(CL_INVALID_CONTEXT, "the context shares nothing with OpenGL or EGL"))
}

pub fn clCreateEventFromGLsyncKHR(_: W, _: W) -> Result<usize> {
    no_sharing()
}

/// Also for renderbuffers and for EGL's sync objects, whose functions have this shape.
pub fn clCreateFromGLBuffer(_: W, _: W, _: W) -> Result<usize> {
    no_sharing()
}

/// Also for EGL's images.
pub fn clCreateFromGLTexture(_: W, _: W, _: W, _: W, _: W) -> Result<usize> {
    no_sharing()
}
