//! The operations of a command group, and the runtime's commands that carry them out.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_runtime::{Allocation, Command, Device};
use smallvec::SmallVec;

use crate::accessors::Allowed;
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::kernel::{Bound, Request};
use crate::pending::Reach;
use crate::places::Places;
use crate::queue::Queue;
use crate::region::{Region, Steps};
use crate::{slice, usm};

// The values of `lockstep_operation_kind`.
const LAUNCH: u32 = 0;
const COPY: u32 = 1;
const FILL: u32 = 2;
const CALL: u32 = 3;
const HINT: u32 = 4;
const ALLOW: u32 = 5;

// The values of `lockstep_hint_kind`.
const PREFETCH: u32 = 0;
const UPDATE_HOST: u32 = 2;

/// A `lockstep_operation`.
#[repr(C)]
pub struct Header {
    kind: u32,
    next: *const Header,
}

/// A `lockstep_fill`, after its header.
#[repr(C)]
struct Fill {
    to: Region,
    pattern: *const u8,
    pattern_size: u64,
}

/// A `lockstep_call`, after its header.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Call {
    function: extern "C" fn(*mut c_void),
    data: usize,
}

/// A `lockstep_hint`, after its header.
#[repr(C)]
pub struct Hint {
    what: u32,
    advice: i32,
    address: usize,
    size: usize,
}

pub enum Operation<'a> {
    Hint(&'a Hint),
    Launch(Bound),
    Copy(&'a [Region; 2]),
    Fill(&'a Region, &'a [u8]),
    Call(Call),
}

impl Operation<'_> {
    /// Whether it needs its buffers in the host's memory, whatever its queue's device.
    pub fn is_for_host(&self) -> bool {
        matches!(self, Self::Call(_) | Self::Hint(Hint { what: UPDATE_HOST, .. }))
    }

    pub fn reach(&self) -> Reach {
        match self {
            Self::Launch(_) => Reach::AnyMemory,
            Self::Call(_) => Reach::HostMemory,
            Self::Hint(_) | Self::Copy(_) | Self::Fill(..) => Reach::None,
        }
    }

    /// The unified shared memory that it names.
    pub fn named_memory(&self) -> impl Iterator<Item = Arc<Allocation>> {
        let regions = match *self {
            Self::Copy(regions) => &regions[..],
            Self::Fill(region, _) => std::slice::from_ref(region),
            _ => &[],
        };
        regions.iter().filter_map(|region| usm::memory_holding(region.address))
    }
}

/// # Safety
/// `header` is null, or starts a list of operations that lives for `'a`.
pub unsafe fn read<'a>(
    mut header: *const Header,
    device: Device,
) -> Result<SmallVec<[Operation<'a>; 1]>> {
    let (mut operations, mut allowed) = (SmallVec::new(), None);
    // SAFETY: by the caller.
    while let Some(&Header { kind, next }) = unsafe { header.as_ref() } {
        // SAFETY: the kind gives the type of what follows the header.
        operations.extend(unsafe {
            let rest = header.add(1);
            match kind {
                ALLOW => {
                    allowed = rest.cast::<Allowed>().as_ref();
                    None
                }
                LAUNCH => {
                    let launch = (*rest.cast::<Request>()).bind(device)?;
                    allowed.map_or(Ok(()), |allowed| allowed.check(&launch))?;
                    Some(Operation::Launch(launch))
                }
                COPY => Some(Operation::Copy(&*rest.cast())),
                FILL => {
                    let Fill { to, pattern, pattern_size } = &*rest.cast();
                    Some(Operation::Fill(to, slice(*pattern, *pattern_size)))
                }
                CALL => Some(Operation::Call(*rest.cast())),
                HINT => Some(Operation::Hint(&*rest.cast())),
                _ => return Err(Error::UnknownOperation(kind)),
            }
        });
        header = next;
    }
    Ok(operations)
}

/// # Safety
/// What the operations reach outlives them.
pub unsafe fn plan<'a>(
    queue: &Queue,
    operations: &'a [Operation],
    places: &Places,
    steps: &mut Steps<'a>,
) -> Result {
    let device = queue.line.device();
    for operation in operations {
        match operation {
            Operation::Launch(Bound { shape: None, .. }) => {}
            Operation::Launch(Bound { kernel, arguments, shape: Some(shape), .. }) => {
                let arguments = places.arguments(&kernel.signature().fields, arguments);
                let sizes = |address| places.size_at(address);
                // SAFETY: by the caller.
                steps
                    .commands
                    .push(unsafe { Command::launch(device, kernel, arguments, shape, sizes) }?);
            }
            Operation::Copy([from, to]) => {
                // SAFETY: by the caller.
                unsafe { steps.copy(&places.region(from), &places.region(to)) }?
            }
            // SAFETY: by the caller.
            Operation::Fill(to, pattern) => unsafe { steps.fill(&places.region(to), pattern) }?,
            &Operation::Call(Call { function, data }) => {
                let listener = Arc::clone(&queue.listener);
                let task = move || listener.listen_to(|| function(data as *mut c_void));
                steps.commands.push(Command::host(task));
            }
            &Operation::Hint(&Hint { what: UPDATE_HOST, address, size, .. }) => {
                let stale = places.buffer_at(address..address.saturating_add(size));
                steps.commands.extend(stale.and_then(Buffer::host_update));
            }
            Operation::Hint(Hint { what: PREFETCH, address, size, .. }) => {
                device.prefetch(*address..address.saturating_add(*size));
            }
            Operation::Hint(_) => {}
        }
    }
    Ok(())
}
