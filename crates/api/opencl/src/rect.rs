//! Reads, writes and copies of boxes within buffers.

use std::sync::Arc;

use lockstep_runtime::{Command, Intent, Strided, Transfer};
use opencl_sys::{self as cl, cl_bool};

use crate::boundary::Handle;
use crate::buffer::Buffer;
use crate::enqueue::Enqueue;
use crate::error::Result;
use crate::transfer::check_pointer;

pub type Triple<'a> = Option<&'a [usize; 3]>;

/// Where a box lies within its buffer or host array.
struct Placed {
    offset: usize,
    pitch: [usize; 2],
    /// From the box's first byte to its last.
    span: usize,
}

impl Placed {
    fn new(origin: Triple<'_>, extent: [usize; 3], row: usize, slice: usize) -> Result<Self> {
        let origin = origin.ok_or_else(|| error!(CL_INVALID_VALUE, "an origin is null"))?;
        let overflow = || error!(CL_INVALID_VALUE, "the region lies beyond the address space");
        let row = if row == 0 { extent[0] } else { row };
        ensure!(row >= extent[0], CL_INVALID_VALUE, "row pitch {row} is less than region[0]");
        let least = row.checked_mul(extent[1]).ok_or_else(overflow)?;
        let slice = if slice == 0 { least } else { slice };
        ensure!(
            slice >= least && slice.is_multiple_of(row),
            CL_INVALID_VALUE,
            "slice pitch {slice} must be at least {least} and a multiple of the row pitch"
        );
        let linear = |[x, y, z]: [usize; 3]| {
            z.checked_mul(slice)?.checked_add(y.checked_mul(row)?)?.checked_add(x)
        };
        let offset = linear(*origin).ok_or_else(overflow)?;
        let span = linear([extent[0], extent[1] - 1, extent[2] - 1]).ok_or_else(overflow)?;
        Ok(Self { offset, pitch: [row, slice], span })
    }

    fn in_buffer(&self, enqueue: &mut Enqueue, buffer: &Buffer, intent: Intent) -> Result<Strided> {
        Ok(Strided {
            address: enqueue.reach_part(buffer, self.offset, self.span, intent)?,
            pitch: self.pitch,
        })
    }

    fn in_host(&self, host: usize) -> Result<Strided> {
        check_pointer(host, "ptr")?;
        Ok(Strided { address: host.wrapping_add(self.offset), pitch: self.pitch })
    }
}

pub fn extent_of(region: Triple<'_>) -> Result<[usize; 3]> {
    let extent = region.copied().filter(|extent| !extent.contains(&0));
    extent.ok_or_else(|| error!(CL_INVALID_VALUE, "region is null or empty"))
}

pub fn check_boxes_apart(from: Strided, to: Strided, extent: [usize; 3]) -> Result {
    ensure!(!overlap(from, to, extent), CL_MEM_COPY_OVERLAP, "source and destination overlap");
    Ok(())
}

/// Whether two boxes share a byte. The rows of each rise, so one merging pass decides.
fn overlap(a: Strided, b: Strided, [width, rows, slices]: [usize; 3]) -> bool {
    let start = |side: Strided, row: usize| {
        side.address + row / rows * side.pitch[1] + row % rows * side.pitch[0]
    };
    let last = rows * slices - 1;
    if start(a, last) + width <= b.address || start(b, last) + width <= a.address {
        return false;
    }
    let (mut row_a, mut row_b) = (0, 0);
    while row_a <= last && row_b <= last {
        match (start(a, row_a), start(b, row_b)) {
            (a, b) if a.abs_diff(b) < width => return true,
            (a, b) if a < b => row_a += 1,
            _ => row_b += 1,
        }
    }
    false
}

pub fn clEnqueueReadBufferRect(
    mut enqueue: Enqueue,
    buffer: Handle<Buffer>,
    blocking: cl_bool,
    buffer_origin: Triple<'_>,
    host_origin: Triple<'_>,
    region: Triple<'_>,
    buffer_row: usize,
    buffer_slice: usize,
    host_row: usize,
    host_slice: usize,
    host: usize,
) -> Result {
    let (buffer, extent) = (enqueue.buffer(buffer)?, extent_of(region)?);
    let from = Placed::new(buffer_origin, extent, buffer_row, buffer_slice)?.in_buffer(
        &mut enqueue,
        &buffer,
        Intent::Read,
    )?;
    let to = Placed::new(host_origin, extent, host_row, host_slice)?.in_host(host)?;
    buffer.check_host_reads()?;
    // SAFETY: the box is the buffer's, which is kept, and the caller lends `host` until the end.
    let copy = Command::Transfer(unsafe { Transfer::strided(from, to, extent) });
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_READ_BUFFER_RECT, copy, buffer)
}

pub fn clEnqueueWriteBufferRect(
    mut enqueue: Enqueue,
    buffer: Handle<Buffer>,
    blocking: cl_bool,
    buffer_origin: Triple<'_>,
    host_origin: Triple<'_>,
    region: Triple<'_>,
    buffer_row: usize,
    buffer_slice: usize,
    host_row: usize,
    host_slice: usize,
    host: usize,
) -> Result {
    let (buffer, extent) = (enqueue.buffer(buffer)?, extent_of(region)?);
    let to = Placed::new(buffer_origin, extent, buffer_row, buffer_slice)?.in_buffer(
        &mut enqueue,
        &buffer,
        Intent::Change,
    )?;
    let from = Placed::new(host_origin, extent, host_row, host_slice)?.in_host(host)?;
    buffer.check_host_writes()?;
    // SAFETY: the box is the buffer's, which is kept, and the caller lends `host` until the end.
    let copy = Command::Transfer(unsafe { Transfer::strided(from, to, extent) });
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_WRITE_BUFFER_RECT, copy, buffer)
}

pub fn clEnqueueCopyBufferRect(
    mut enqueue: Enqueue,
    source: Handle<Buffer>,
    target: Handle<Buffer>,
    source_origin: Triple<'_>,
    target_origin: Triple<'_>,
    region: Triple<'_>,
    source_row: usize,
    source_slice: usize,
    target_row: usize,
    target_slice: usize,
) -> Result {
    let (source, target) = (enqueue.buffer(source)?, enqueue.buffer(target)?);
    let extent = extent_of(region)?;
    let from = Placed::new(source_origin, extent, source_row, source_slice)?.in_buffer(
        &mut enqueue,
        &source,
        Intent::Read,
    )?;
    let to = Placed::new(target_origin, extent, target_row, target_slice)?.in_buffer(
        &mut enqueue,
        &target,
        Intent::Change,
    )?;
    ensure!(
        !Arc::ptr_eq(&source, &target)
            || from.pitch[0] == to.pitch[0]
            || from.pitch[1] == to.pitch[1],
        CL_INVALID_VALUE,
        "the pitches differ within one buffer"
    );
    check_boxes_apart(from, to, extent)?;
    // SAFETY: the boxes are the buffers', which are kept.
    let copy = Command::Transfer(unsafe { Transfer::strided(from, to, extent) });
    enqueue.submit(cl::CL_COMMAND_COPY_BUFFER_RECT, copy, (source, target))
}
