//! The operations of a command group, and the runtime's commands that carry them out.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_runtime::{Allocation, Command, Device};
use smallvec::SmallVec;

use crate::accessors::Allowed;
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::foreign::{ForeignLaunch, Shared};
use crate::graph::Executable;
use crate::header;
use crate::kernel::{Bound, Request};
use crate::mirrors::mirrors;
use crate::pending::Reach;
use crate::places::Places;
use crate::queue::Queue;
use crate::rectangle::{Rectangle, Steps};
use crate::{slice, usm};

/// A `lockstep_operation`.
#[repr(C)]
pub struct Header {
    kind: u32,
    next: *const Header,
}
mirrors!(Header: lockstep_operation { kind, next });

/// A `lockstep_fill`, after its header.
#[repr(C)]
struct Fill {
    to: Rectangle,
    pattern: *const u8,
    pattern_size: u64,
}
mirrors!(Fill: lockstep_fill after operation { to, pattern, pattern_size });

/// A `lockstep_call`, after its header.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Call {
    function: extern "C" fn(*mut c_void),
    data: usize,
}
mirrors!(Call: lockstep_call after operation { function, data });

/// A `lockstep_hint`, after its header.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Hint {
    pub what: u32,
    advice: i32,
    address: usize,
    size: usize,
}
mirrors!(Hint: lockstep_hint after operation { what, advice, address, size });

#[derive(Clone)]
pub enum Operation {
    Hint(Hint),
    Launch(Bound),
    Foreign(Arc<ForeignLaunch>),
    Copy([Rectangle; 2]),
    Fill(Rectangle, SmallVec<[u8; 16]>),
    Call(Call),
    Replay(Arc<Executable>),
}

pub type Operations = SmallVec<[Operation; 1]>;

impl Operation {
    /// Whether it needs its buffers in the host's memory, whatever its queue's device.
    pub fn is_for_host(&self) -> bool {
        matches!(self, Self::Call(_) | Self::Hint(Hint { what: header::LOCKSTEP_UPDATE_HOST, .. }))
    }

    pub fn reach(&self) -> Reach {
        match self {
            Self::Launch(_) | Self::Foreign(_) => Reach::AnyMemory,
            Self::Call(_) => Reach::HostMemory,
            Self::Hint(_) | Self::Copy(_) | Self::Fill(..) | Self::Replay(_) => Reach::None,
        }
    }

    /// What holds its code.
    pub fn code(&self) -> Option<Shared> {
        match self {
            Self::Launch(bound) => Some(bound.program.clone()),
            Self::Foreign(launch) => Some(launch.clone()),
            _ => None,
        }
    }

    /// The unified shared memory that it names.
    pub fn named_memory(&self) -> impl Iterator<Item = Arc<Allocation>> {
        let regions = match self {
            Self::Copy(regions) => &regions[..],
            Self::Fill(region, _) => std::slice::from_ref(region),
            _ => &[],
        };
        regions.iter().filter_map(|region| usm::memory_holding(region.address))
    }
}

/// # Safety
/// `header` is null, or starts a list of operations.
pub unsafe fn read(mut header: *const Header, device: Device) -> Result<Operations> {
    let (mut operations, mut allowed) = (SmallVec::new(), None);
    // SAFETY: by the caller.
    while let Some(&Header { kind, next }) = unsafe { header.as_ref() } {
        // SAFETY: the kind gives the type of what follows the header.
        operations.extend(unsafe {
            let rest = header.add(1);
            match kind {
                header::LOCKSTEP_ALLOW => {
                    allowed = rest.cast::<Allowed>().as_ref();
                    None
                }
                header::LOCKSTEP_LAUNCH => {
                    let launch = (*rest.cast::<Request>()).bind(device)?;
                    allowed.map_or(Ok(()), |allowed| allowed.check(&launch))?;
                    Some(Operation::Launch(launch))
                }
                header::LOCKSTEP_COPY => Some(Operation::Copy(*rest.cast())),
                header::LOCKSTEP_FILL => {
                    let Fill { to, pattern, pattern_size } = &*rest.cast();
                    Some(Operation::Fill(*to, slice(*pattern, *pattern_size).into()))
                }
                header::LOCKSTEP_CALL => Some(Operation::Call(*rest.cast())),
                header::LOCKSTEP_HINT => Some(Operation::Hint(*rest.cast())),
                header::LOCKSTEP_LAUNCH_OPENCL => {
                    Some(Operation::Foreign(Arc::clone(*rest.cast::<&Arc<_>>())))
                }
                header::LOCKSTEP_REPLAY => {
                    Some(Operation::Replay(Arc::clone(*rest.cast::<&Arc<_>>())))
                }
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
            Operation::Launch(Bound { grid, .. }) if grid.global.contains(&0) => {}
            Operation::Foreign(launch) if launch.grid.global.contains(&0) => {}
            // SAFETY: by the caller.
            Operation::Foreign(launch) => steps.commands.push(unsafe { launch.plan(device) }?),
            Operation::Launch(Bound { kernel, arguments, grid, .. }) => {
                let arguments = places.arguments(&kernel.signature().fields, arguments);
                let sizes = |address| places.size_at(address);
                // SAFETY: by the caller.
                steps
                    .commands
                    .push(unsafe { Command::launch(device, kernel, arguments, grid, sizes) }?);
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
            &Operation::Hint(Hint {
                what: header::LOCKSTEP_UPDATE_HOST, address, size, ..
            }) => {
                let stale = places.buffer_at(address..address.saturating_add(size));
                steps.commands.extend(stale.and_then(Buffer::host_update));
            }
            Operation::Hint(Hint { what: header::LOCKSTEP_PREFETCH, address, size, .. }) => {
                device.prefetch(*address..address.saturating_add(*size));
            }
            Operation::Hint(_) => {}
            Operation::Replay(_) => return Err(Error::UnknownOperation(header::LOCKSTEP_REPLAY)),
        }
    }
    Ok(())
}
