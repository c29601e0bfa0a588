//! `cl_intel_unified_shared_memory`, and access to program-scope variables by name: how DPC++
//! reaches memory that is not a buffer.

use lockstep_runtime::{Command, Fill, Transfer};
use opencl_sys::{self as cl, cl_bool};

use crate::boundary::{Array, Handle, Info, Properties, Text};
use crate::context::{Context, check_same};
use crate::device::{self, Device};
use crate::enqueue::Enqueue;
use crate::error::{Result, unknown_query};
use crate::program::Program;
use crate::transfer::{check_migration_flags, check_pointer};
use crate::{shared, sycl};

fn allocate(
    kind: cl::cl_unified_shared_memory_type_intel,
    context: Handle<Context>,
    device: Option<Handle<Device>>,
    properties: &Properties,
    size: usize,
    align: u32,
) -> Result<usize> {
    let context = context.get()?;
    let device = device.map(|device| device::among(&context.devices, device)).transpose()?;
    let placements = cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL
        | cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    let valid = |flags: u64| {
        flags & !(placements | cl::CL_MEM_ALLOC_WRITE_COMBINED_INTEL) == 0
            && flags & placements != placements
    };
    let flags = match properties.pairs().as_deref() {
        Some([]) => 0,
        Some(&[(cl::CL_MEM_ALLOC_FLAGS_INTEL, flags)]) if valid(flags) => flags,
        _ => return Err(error!(CL_INVALID_PROPERTY, "properties is not one valid set of flags")),
    };
    shared::allocate(&context, size, align, kind, device, flags)
}

pub fn clHostMemAllocINTEL(
    context: Handle<Context>,
    properties: Properties,
    size: usize,
    align: u32,
) -> Result<usize> {
    allocate(cl::CL_MEM_TYPE_HOST_INTEL, context, None, &properties, size, align)
}

pub fn clDeviceMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    align: u32,
) -> Result<usize> {
    allocate(cl::CL_MEM_TYPE_DEVICE_INTEL, context, Some(device), &properties, size, align)
}

pub fn clSharedMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
    size: usize,
    align: u32,
) -> Result<usize> {
    let device = (!device.is_null()).then_some(device);
    allocate(cl::CL_MEM_TYPE_SHARED_INTEL, context, device, &properties, size, align)
}

pub fn clMemFreeINTEL(context: Handle<Context>, address: usize) -> Result {
    shared::free(&*context.get()?, address).map(drop)
}

pub fn clMemBlockingFreeINTEL(context: Handle<Context>, address: usize) -> Result {
    lockstep_runtime::wait(&shared::free(&*context.get()?, address)?);
    Ok(())
}

pub fn clGetMemAllocInfoINTEL(context: Handle<Context>, address: usize, name: u32) -> Result<Info> {
    let unknown =
        shared::Block { range: 0..0, kind: cl::CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 };
    let own = context.get()?.shared.holding(address);
    let block = own.or_else(|| sycl::allocation_in(context, address)).unwrap_or(unknown);
    Ok(match name {
        cl::CL_MEM_ALLOC_TYPE_INTEL => block.kind.into(),
        cl::CL_MEM_ALLOC_BASE_PTR_INTEL => block.range.start.into(),
        cl::CL_MEM_ALLOC_SIZE_INTEL => block.range.len().into(),
        cl::CL_MEM_ALLOC_DEVICE_INTEL => Handle::of(block.device.as_ref()).into(),
        _ if u64::from(name) == cl::CL_MEM_ALLOC_FLAGS_INTEL => block.flags.into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn clEnqueueMemcpyINTEL(
    enqueue: Enqueue,
    blocking: cl_bool,
    to: usize,
    from: usize,
    size: usize,
) -> Result {
    shared::copy(enqueue.blocking(blocking), cl::CL_COMMAND_MEMCPY_INTEL, to, from, size)
}

pub fn clEnqueueMemFillINTEL(
    enqueue: Enqueue,
    to: usize,
    pattern: Array<u8>,
    pattern_size: usize,
    size: usize,
) -> Result {
    // SAFETY: the caller passes the pattern's length.
    unsafe { shared::fill(enqueue, cl::CL_COMMAND_MEMFILL_INTEL, to, &pattern, pattern_size, size) }
}

pub fn clEnqueueMemsetINTEL(enqueue: Enqueue, to: usize, value: i32, size: usize) -> Result {
    enqueue.queue.context.shared.check_range(to, size, "dst_ptr")?;
    // SAFETY: the caller lends the range until the command ends.
    let fill = unsafe { Fill::new(to, size, &[value as u8]) };
    enqueue.submit(cl::CL_COMMAND_MEMFILL_INTEL, Command::Fill(fill), ())
}

pub fn clEnqueueMigrateMemINTEL(
    enqueue: Enqueue,
    address: usize,
    size: usize,
    flags: cl::cl_mem_migration_flags,
) -> Result {
    enqueue.queue.context.shared.check_range(address, size, "ptr")?;
    check_migration_flags(flags)?;
    if flags == 0 {
        enqueue.queue.runtime.device().prefetch(address..address + size);
    }
    enqueue.mark(cl::CL_COMMAND_MIGRATEMEM_INTEL)
}

/// The extension defines no advice.
pub fn clEnqueueMemAdviseINTEL(
    enqueue: Enqueue,
    address: usize,
    size: usize,
    _advice: u32,
) -> Result {
    enqueue.queue.context.shared.check_range(address, size, "ptr")?;
    enqueue.mark(cl::CL_COMMAND_MEMADVISE_INTEL)
}

/// Copies between `host` and part of a program's variable, in the direction that `kind` names.
fn copy_variable(
    enqueue: Enqueue,
    kind: cl::cl_command_type,
    program: Handle<Program>,
    name: &Text,
    size: usize,
    offset: usize,
    host: usize,
) -> Result {
    let program = program.get()?;
    check_same(&program.context, &enqueue.queue.context, "the program")?;
    let built = program.executable()?.runtime.clone();
    let name = name.get().ok_or_else(|| error!(CL_INVALID_VALUE, "name is null"))?;
    let variable = built.variable(enqueue.queue.runtime.device(), &name)?;
    let variable =
        variable.ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "no variable is `{name}`"))?;
    ensure!(
        offset.checked_add(size).is_some_and(|end| end <= variable.len()),
        CL_INVALID_VALUE,
        "{size} bytes at offset {offset} pass the end of `{name}`"
    );
    check_pointer(host, "ptr")?;
    let own = variable.start + offset;
    let (from, to) = if kind == cl::CL_COMMAND_READ_BUFFER { (own, host) } else { (host, own) };
    // SAFETY: the range is the program's, which is kept, and the caller lends `host` until the end.
    enqueue.submit(kind, Command::Transfer(unsafe { Transfer::linear(from, to, size) }), built)
}

pub fn clEnqueueReadGlobalVariableINTEL(
    enqueue: Enqueue,
    program: Handle<Program>,
    name: Text,
    blocking: cl_bool,
    size: usize,
    offset: usize,
    host: usize,
) -> Result {
    let kind = cl::CL_COMMAND_READ_BUFFER;
    copy_variable(enqueue.blocking(blocking), kind, program, &name, size, offset, host)
}

pub fn clEnqueueWriteGlobalVariableINTEL(
    enqueue: Enqueue,
    program: Handle<Program>,
    name: Text,
    blocking: cl_bool,
    size: usize,
    offset: usize,
    host: usize,
) -> Result {
    let kind = cl::CL_COMMAND_WRITE_BUFFER;
    copy_variable(enqueue.blocking(blocking), kind, program, &name, size, offset, host)
}
