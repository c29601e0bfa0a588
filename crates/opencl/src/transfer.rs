//! Commands on contiguous ranges of buffers: reads, writes, copies, fills, maps and migrations.

use lockstep_runtime::{ALIGNMENT, Command, Fill, Transfer, lock};
use opencl_sys::{self as cl, cl_bool};

use crate::boundary::{Array, Handle, Ref};
use crate::buffer::Buffer;
use crate::enqueue::Enqueue;
use crate::error::Result;

pub fn check_pointer(address: usize, name: &str) -> Result {
    ensure!(address != 0, CL_INVALID_VALUE, "{name} is null");
    Ok(())
}

pub fn check_apart(from: usize, to: usize, size: usize) -> Result {
    ensure!(from.abs_diff(to) >= size, CL_MEM_COPY_OVERLAP, "source and destination overlap");
    Ok(())
}

/// The bytes of a fill pattern that must tile `size` bytes from the offset or address `start`.
///
/// # Safety
/// `len` is the length that the caller passed with `pattern`.
pub unsafe fn pattern_for(
    pattern: &Array<u8>,
    len: usize,
    start: usize,
    size: usize,
) -> Result<&[u8]> {
    ensure!(
        len.is_power_of_two() && len <= ALIGNMENT,
        CL_INVALID_VALUE,
        "pattern_size is {len}, and must be a power of two up to {ALIGNMENT}"
    );
    ensure!(
        (start | size).is_multiple_of(len),
        CL_INVALID_VALUE,
        "the start and size must be multiples of pattern_size"
    );
    // SAFETY: by the caller.
    unsafe { pattern.required(len, "pattern") }
}

pub fn check_map_flags(flags: cl::cl_map_flags) -> Result {
    ensure!(
        flags == cl::CL_MAP_WRITE_INVALIDATE_REGION
            || flags & !(cl::CL_MAP_READ | cl::CL_MAP_WRITE) == 0,
        CL_INVALID_VALUE,
        "{flags:#x} is not a valid set of map flags"
    );
    Ok(())
}

pub fn check_migration_flags(flags: cl::cl_mem_migration_flags) -> Result {
    let known = cl::CL_MIGRATE_MEM_OBJECT_HOST | cl::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "{flags:#x} has unknown migration flags");
    Ok(())
}

pub fn clEnqueueReadBuffer(
    enqueue: Enqueue,
    buffer: Handle<Buffer>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: usize,
) -> Result {
    let buffer = enqueue.buffer(buffer)?;
    let from = buffer.range(offset, size)?;
    check_pointer(host, "ptr")?;
    buffer.check_host_reads()?;
    // SAFETY: the range is the buffer's, which is kept, and the caller lends `host` until the end.
    let copy = unsafe { Transfer::linear(from, host, size) };
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_READ_BUFFER, Command::Transfer(copy), buffer)
}

pub fn clEnqueueWriteBuffer(
    enqueue: Enqueue,
    buffer: Handle<Buffer>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: usize,
) -> Result {
    let buffer = enqueue.buffer(buffer)?;
    let to = buffer.range(offset, size)?;
    check_pointer(host, "ptr")?;
    buffer.check_host_writes()?;
    // SAFETY: the range is the buffer's, which is kept, and the caller lends `host` until the end.
    let copy = unsafe { Transfer::linear(host, to, size) };
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_WRITE_BUFFER, Command::Transfer(copy), buffer)
}

pub fn clEnqueueCopyBuffer(
    enqueue: Enqueue,
    source: Handle<Buffer>,
    target: Handle<Buffer>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
) -> Result {
    let (source, target) = (enqueue.buffer(source)?, enqueue.buffer(target)?);
    let (from, to) = (source.range(source_offset, size)?, target.range(target_offset, size)?);
    check_apart(from, to, size)?;
    // SAFETY: the ranges are the buffers', which are kept.
    let copy = unsafe { Transfer::linear(from, to, size) };
    enqueue.submit(cl::CL_COMMAND_COPY_BUFFER, Command::Transfer(copy), (source, target))
}

pub fn clEnqueueFillBuffer(
    enqueue: Enqueue,
    buffer: Handle<Buffer>,
    pattern: Array<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result {
    let buffer = enqueue.buffer(buffer)?;
    let to = buffer.range(offset, size)?;
    // SAFETY: the caller passes the pattern's length, and the range is the kept buffer's.
    let fill = unsafe { Fill::new(to, size, pattern_for(&pattern, pattern_size, offset, size)?) };
    enqueue.submit(cl::CL_COMMAND_FILL_BUFFER, Command::Fill(fill), buffer)
}

pub fn clEnqueueMapBuffer(
    enqueue: Enqueue,
    buffer: Handle<Buffer>,
    blocking: cl_bool,
    flags: cl::cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<usize> {
    let buffer = enqueue.buffer(buffer)?;
    let address = buffer.range(offset, size)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    map(enqueue.blocking(blocking), cl::CL_COMMAND_MAP_BUFFER, &buffer, flags, address)?;
    Ok(address)
}

/// Hands the host an address within a buffer or an image.
pub fn map(
    enqueue: Enqueue,
    kind: cl::cl_command_type,
    buffer: &Ref<Buffer>,
    flags: cl::cl_map_flags,
    address: usize,
) -> Result {
    check_map_flags(flags)?;
    if flags & cl::CL_MAP_READ != 0 {
        buffer.check_host_reads()?;
    }
    if flags & !cl::CL_MAP_READ != 0 {
        buffer.check_host_writes()?;
    }
    enqueue.submit(kind, Command::Marker, buffer.clone())?;
    lock(&buffer.mapped).push(address);
    Ok(())
}

pub fn clEnqueueUnmapMemObject(enqueue: Enqueue, buffer: Handle<Buffer>, address: usize) -> Result {
    let buffer = enqueue.memory(buffer)?;
    let mut mapped = lock(&buffer.mapped);
    let index = mapped.iter().rposition(|&mapped| mapped == address);
    mapped.swap_remove(index.ok_or_else(|| error!(CL_INVALID_VALUE, "mapped_ptr is not mapped"))?);
    drop(mapped);
    enqueue.submit(cl::CL_COMMAND_UNMAP_MEM_OBJECT, Command::Marker, buffer)
}

pub fn clEnqueueMigrateMemObjects(
    enqueue: Enqueue,
    count: u32,
    buffers: Array<Handle<Buffer>>,
    flags: cl::cl_mem_migration_flags,
) -> Result {
    // SAFETY: the caller passes the list's length.
    for &buffer in unsafe { buffers.required(count as usize, "mem_objects") }? {
        enqueue.memory(buffer)?;
    }
    check_migration_flags(flags)?;
    enqueue.mark(cl::CL_COMMAND_MIGRATE_MEM_OBJECTS)
}
