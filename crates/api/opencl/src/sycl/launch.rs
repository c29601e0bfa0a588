//! Readies an OpenCL kernel for a launch from a SYCL command group.

use std::sync::Arc;

use lockstep_module::ParamKind;
use lockstep_runtime::{LaunchGrid, lock};
use lockstep_sycl::foreign::{self, ForeignLaunch, Kept, Shape, Status, status};
use lockstep_sycl::header::{self, lockstep_argument};
use lockstep_sycl::slice;

use crate::boundary::Handle;
use crate::error::Result;
use crate::kernel::{Kernel, set_argument};

/// # Safety
/// The argument is as the interface says.
unsafe fn set(kernel: &Kernel, argument: &lockstep_argument) -> Result {
    let &lockstep_argument { index, kind, value, size, .. } = argument;
    if kind == header::LOCKSTEP_ARGUMENT_LOCAL {
        return set_argument(kernel, index, size as usize, || None);
    }
    // SAFETY: by the caller.
    let bytes = unsafe { slice(value.cast::<u8>(), size) };
    match (kind, kernel.param(index)?.kind, bytes.try_into().map(usize::from_ne_bytes)) {
        (header::LOCKSTEP_ARGUMENT_SAMPLER, _, Ok(mode)) => {
            kernel.set_word(index, mode, &[ParamKind::Sampler], "a sampler")
        }
        (header::LOCKSTEP_ARGUMENT_VALUE, ParamKind::Global | ParamKind::Constant, Ok(address)) => {
            kernel.set_pointer(index, address)
        }
        (header::LOCKSTEP_ARGUMENT_MEMORY, ParamKind::Value, _) => {
            Err(error!(CL_INVALID_ARG_VALUE, "argument {index} takes a value, and not an accessor"))
        }
        _ => set_argument(kernel, index, bytes.len(), || Some(bytes)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_opencl_bind(
    handle: Handle<Kernel>,
    device: u32,
    last: Option<&lockstep_argument>,
    shape: &Shape,
    kept: *mut Kept,
) -> Status {
    status(|| {
        let (kernel, device) = (handle.get()?.copy(), foreign::numbered(device)?);
        // SAFETY: the interface asks for a list.
        let newest_first = std::iter::successors(last, |it| unsafe { it.earlier.as_ref() });
        for argument in Vec::from_iter(newest_first).into_iter().rev() {
            // SAFETY: the interface states the rest.
            unsafe { set(&kernel, argument) }.map_err(|error| kernel.blame(error))?;
        }
        let bound = lock(&kernel.bound).clone();
        let buffers = bound.buffers().map_err(|error| kernel.blame(error))?;
        let grid = LaunchGrid { local_argument_bytes: bound.local_bytes, ..shape.grid() };
        let mut uses = Vec::new();
        let launch = ForeignLaunch {
            grid: foreign::checked_grid(grid, &kernel.runtime, device)?,
            arguments: bound
                .block_on(device, kernel.signature(), &buffers, &mut uses)?
                .into_owned(),
            uses,
            buffers: buffers.iter().map(|buffer| buffer.addresses()).collect(),
            local_sizes: bound.local_sizes(kernel.signature()).collect(),
            kernel: kernel.runtime.clone(),
            owner: Arc::new((kernel, buffers)),
        };
        // SAFETY: the interface asks for room, whose old contents are not the library's.
        unsafe { kept.write(Kept::boxed(Arc::new(launch))) };
        Ok(())
    })
}
