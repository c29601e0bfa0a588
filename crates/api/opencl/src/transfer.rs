//! Commands on contiguous ranges of buffers: reads, writes, copies, fills, maps and migrations.

use std::ops::Range;

use lockstep_runtime::{ALIGNMENT, Command, Fill, Intent, Transfer, lock};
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
    mut enqueue: Enqueue,
    buffer: Handle<Buffer>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: usize,
) -> Result {
    let buffer = enqueue.buffer(buffer)?;
    let from = enqueue.reach_part(&buffer, offset, size, Intent::Read)?;
    check_pointer(host, "ptr")?;
    buffer.check_host_reads()?;
    // SAFETY: the range is the buffer's, which is kept, and the caller lends `host` until the end.
    let copy = unsafe { Transfer::linear(from, host, size) };
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_READ_BUFFER, Command::Transfer(copy), buffer)
}

pub fn clEnqueueWriteBuffer(
    mut enqueue: Enqueue,
    buffer: Handle<Buffer>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: usize,
) -> Result {
    let buffer = enqueue.buffer(buffer)?;
    let to = enqueue.reach_part(&buffer, offset, size, Intent::Replace)?;
    check_pointer(host, "ptr")?;
    buffer.check_host_writes()?;
    // SAFETY: the range is the buffer's, which is kept, and the caller lends `host` until the end.
    let copy = unsafe { Transfer::linear(host, to, size) };
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_WRITE_BUFFER, Command::Transfer(copy), buffer)
}

pub fn clEnqueueCopyBuffer(
    mut enqueue: Enqueue,
    source: Handle<Buffer>,
    target: Handle<Buffer>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
) -> Result {
    let (source, target) = (enqueue.buffer(source)?, enqueue.buffer(target)?);
    let from = enqueue.reach_part(&source, source_offset, size, Intent::Read)?;
    let to = enqueue.reach_part(&target, target_offset, size, Intent::Replace)?;
    check_apart(from, to, size)?;
    // SAFETY: the ranges are the buffers', which are kept.
    let copy = unsafe { Transfer::linear(from, to, size) };
    enqueue.submit(cl::CL_COMMAND_COPY_BUFFER, Command::Transfer(copy), (source, target))
}

pub fn clEnqueueFillBuffer(
    mut enqueue: Enqueue,
    buffer: Handle<Buffer>,
    pattern: Array<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result {
    let buffer = enqueue.buffer(buffer)?;
    let to = enqueue.reach_part(&buffer, offset, size, Intent::Replace)?;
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
    map(
        enqueue.blocking(blocking),
        cl::CL_COMMAND_MAP_BUFFER,
        &buffer,
        flags,
        address..address + size,
    )?;
    Ok(address)
}

/// Hands the host some addresses within a buffer or an image.
pub fn map(
    mut enqueue: Enqueue,
    kind: cl::cl_command_type,
    buffer: &Ref<Buffer>,
    flags: cl::cl_map_flags,
    addresses: Range<usize>,
) -> Result {
    check_map_flags(flags)?;
    if flags & cl::CL_MAP_READ != 0 {
        buffer.check_host_reads()?;
    }
    if flags & !cl::CL_MAP_READ != 0 {
        buffer.check_host_writes()?;
    }
    let intent = match flags {
        cl::CL_MAP_READ => Intent::Read,
        cl::CL_MAP_WRITE_INVALIDATE_REGION => Intent::Replace,
        _ => Intent::Change,
    };
    enqueue.bring_home(buffer, addresses.clone(), intent);
    enqueue.submit(kind, Command::Marker, buffer.clone())?;
    lock(&buffer.mapped).push((addresses, intent != Intent::Read));
    Ok(())
}

pub fn clEnqueueUnmapMemObject(
    mut enqueue: Enqueue,
    buffer: Handle<Buffer>,
    address: usize,
) -> Result {
    let buffer = enqueue.memory(buffer)?;
    let mut mapped = lock(&buffer.mapped);
    let index = mapped.iter().rposition(|(mapped, _)| mapped.start == address);
    let (addresses, was_writable) = mapped
        .swap_remove(index.ok_or_else(|| error!(CL_INVALID_VALUE, "mapped_ptr is not mapped"))?);
    drop(mapped);
    if was_writable {
        enqueue.bring_home(&buffer, addresses, Intent::Change);
    }
    enqueue.submit(cl::CL_COMMAND_UNMAP_MEM_OBJECT, Command::Marker, buffer)
}

pub fn clEnqueueMigrateMemObjects(
    mut enqueue: Enqueue,
    count: u32,
    buffers: Array<Handle<Buffer>>,
    flags: cl::cl_mem_migration_flags,
) -> Result {
    // SAFETY: the caller passes the list's length.
    let handles = unsafe { buffers.required(count as usize, "mem_objects") }?;
    let buffers =
        handles.iter().map(|&buffer| enqueue.memory(buffer)).collect::<Result<Vec<_>>>()?;
    check_migration_flags(flags)?;
    let discards = flags & cl::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0;
    let intent = if discards { Intent::Replace } else { Intent::Read };
    for buffer in &buffers {
        if flags & cl::CL_MIGRATE_MEM_OBJECT_HOST != 0 {
            enqueue.bring_home(buffer, buffer.addresses(), intent);
        } else {
            enqueue.reach(buffer, buffer.addresses(), intent)?;
        }
    }
    enqueue.submit(cl::CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::Marker, buffers)
}
