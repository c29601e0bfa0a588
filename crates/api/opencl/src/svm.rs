//! Shared virtual memory. It is plain memory for the CPU, and moves by itself for the GPU.

use lockstep_runtime::Command;
use opencl_sys::{self as cl, cl_bool};

use crate::boundary::{Array, Handle, UserData};
use crate::buffer::KERNEL_ACCESS;
use crate::context::Context;
use crate::enqueue::Enqueue;
use crate::error::Result;
use crate::queue::Queue;
use crate::shared;
use crate::transfer::{check_map_flags, check_migration_flags, check_pointer};

pub fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl::cl_svm_mem_flags,
    size: usize,
    align: u32,
) -> Result<usize> {
    let (fine, atomics) = (cl::CL_MEM_SVM_FINE_GRAIN_BUFFER, cl::CL_MEM_SVM_ATOMICS);
    let context = context.get()?;
    ensure!(
        [0, fine, fine | atomics].contains(&(flags & !KERNEL_ACCESS))
            && (flags & KERNEL_ACCESS).count_ones() <= 1,
        CL_INVALID_VALUE,
        "{flags:#x} is not a valid set of flags"
    );
    let kind = if context.card().is_some() {
        cl::CL_MEM_TYPE_SHARED_INTEL
    } else {
        cl::CL_MEM_TYPE_HOST_INTEL
    };
    shared::allocate(&context, size, align, kind, None, 0)
}

pub fn clSVMFree(context: Handle<Context>, address: usize) -> Result {
    shared::free(&*context.get()?, address).map(drop)
}

pub fn clEnqueueSVMFree(
    enqueue: Enqueue,
    count: u32,
    list: Array<usize>,
    free: Option<extern "C" fn(Handle<Queue>, u32, *mut usize, UserData)>,
    data: UserData,
) -> Result {
    // SAFETY: the caller passes the list's length.
    let mut addresses = unsafe { list.optional(count as usize, "svm_pointers") }?.to_vec();
    let queue = enqueue.queue.clone();
    let command = Command::host(move || match free {
        Some(free) => free(queue.handle(), count, addresses.as_mut_ptr(), data),
        None => addresses.into_iter().for_each(|address| drop(queue.context.shared.take(address))),
    });
    enqueue.submit(cl::CL_COMMAND_SVM_FREE, command, ())
}

pub fn clEnqueueSVMMemcpy(
    enqueue: Enqueue,
    blocking: cl_bool,
    to: usize,
    from: usize,
    size: usize,
) -> Result {
    shared::copy(enqueue.blocking(blocking), cl::CL_COMMAND_SVM_MEMCPY, to, from, size)
}

pub fn clEnqueueSVMMemFill(
    enqueue: Enqueue,
    to: usize,
    pattern: Array<u8>,
    pattern_size: usize,
    size: usize,
) -> Result {
    // SAFETY: the caller passes the pattern's length.
    unsafe { shared::fill(enqueue, cl::CL_COMMAND_SVM_MEMFILL, to, &pattern, pattern_size, size) }
}

pub fn clEnqueueSVMMap(
    enqueue: Enqueue,
    blocking: cl_bool,
    flags: cl::cl_map_flags,
    address: usize,
    size: usize,
) -> Result {
    check_pointer(address, "svm_ptr")?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    check_map_flags(flags)?;
    enqueue.blocking(blocking).mark(cl::CL_COMMAND_SVM_MAP)
}

pub fn clEnqueueSVMUnmap(enqueue: Enqueue, address: usize) -> Result {
    check_pointer(address, "svm_ptr")?;
    enqueue.mark(cl::CL_COMMAND_SVM_UNMAP)
}

pub fn clEnqueueSVMMigrateMem(
    enqueue: Enqueue,
    count: u32,
    addresses: Array<usize>,
    sizes: Array<usize>,
    flags: cl::cl_mem_migration_flags,
) -> Result {
    let count = count as usize;
    // SAFETY: the caller passes the length of both lists.
    let (addresses, sizes) =
        unsafe { (addresses.required(count, "svm_pointers")?, sizes.get(count)) };
    for (index, &address) in addresses.iter().enumerate() {
        let size = sizes.map_or(0, |sizes| sizes[index]);
        enqueue.queue.context.shared.check_range(address, size, "an entry of svm_pointers")?;
    }
    check_migration_flags(flags)?;
    enqueue.mark(cl::CL_COMMAND_SVM_MIGRATE_MEM)
}
