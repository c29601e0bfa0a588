//! Copies and fills: what they may reach, and when the host waits for them.

use std::ffi::c_int;
use std::sync::Arc;

use lockstep_sycl::foreign::Rectangle;
use lockstep_sycl::slice;

use crate::error::{Error, Result, code, require};
use crate::memory::{Kind, block_holding};
use crate::operation::Operation;
use crate::{device, stream};

/// The kind of memory that a region lies in. `None` is the program's own, which is not pinned.
fn kind_of(
    &Rectangle { address, extent: [width, rows, slices], pitch }: &Rectangle,
) -> Result<Option<Kind>> {
    require(rows == 1 || width <= pitch[0], Error::InvalidPitchValue)?;
    let steps = [(rows - 1).checked_mul(pitch[0]), (slices - 1).checked_mul(pitch[1]), Some(width)];
    let end = steps.into_iter().try_fold(address, |end, step| end.checked_add(step?));
    let end = end.filter(|_| address != 0).ok_or(Error::InvalidValue)?;
    let Some(block) = block_holding(address) else { return Ok(None) };
    require(end <= block.addresses.end, Error::InvalidValue).map(|()| Some(block.kind))
}

/// # Safety
/// What the operation reaches outlives it.
unsafe fn run(operation: Operation, stream: usize, waits: bool) -> Result {
    let stream = stream::find(stream)?;
    // SAFETY: by the caller.
    unsafe { stream.enqueue(&Arc::new(operation)) }?;
    if waits && stream.capture().is_none() { stream.synchronize() } else { Ok(()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_cuda_copy(
    &to: &Rectangle,
    &from: &Rectangle,
    stream: usize,
    is_async: c_int,
) -> c_int {
    code(|| {
        if to.extent.contains(&0) {
            return stream::find(stream).map(drop);
        }
        let kinds = [kind_of(&to)?, kind_of(&from)?];
        let waits = kinds.contains(&None) || is_async == 0 && kinds != [Some(Kind::Device); 2];
        // SAFETY: the program answers for memory that CUDA does not know.
        unsafe { run(Operation::Copy { to, from }, stream, waits) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_cuda_fill(
    &to: &Rectangle,
    pattern: *const u8,
    pattern_size: u64,
    stream: usize,
    is_async: c_int,
) -> c_int {
    code(|| {
        if to.extent.contains(&0) {
            return stream::find(stream).map(drop);
        }
        let kind = kind_of(&to)?.ok_or(Error::InvalidValue)?;
        // SAFETY: the interface asks for a pattern of this size, and the region has been checked.
        unsafe {
            let fill = Operation::Fill(to, slice(pattern, pattern_size).into());
            run(fill, stream, is_async == 0 && kind != Kind::Device)
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_prefetch(
    address: usize,
    size: usize,
    to: c_int,
    stream: usize,
) -> c_int {
    const HOST: c_int = -1;
    code(|| {
        stream::find(stream)?;
        let region = Rectangle { address, extent: [size, 1, 1], pitch: [0; 2] };
        require(kind_of(&region)? == Some(Kind::Managed), Error::InvalidValue)?;
        if to != HOST {
            device::numbered(to)?.device.prefetch(address..address + size);
        }
        Ok(())
    })
}
