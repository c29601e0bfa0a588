//! Decides who does a command, from where its memory is.

use std::sync::Arc;

use lockstep_cuda::{Placement, Rows, Stream};

use super::{Gpu, QueueStream};
use crate::memory::placement_of;
use crate::{Command, Strided, Transfer};

const RESULT_BYTES: usize = 64 << 10;

/// Who does a command.
pub(crate) enum Route {
    Cpu,
    /// The card, in its own time.
    Stream(Arc<QueueStream>),
    /// The card, while a thread waits. The driver would block on pageable memory anyway.
    Errand(&'static Gpu),
}

impl Route {
    /// `stream` is that of the command's queue, if it is the GPU's.
    pub fn of(command: &Command, stream: Option<&Arc<QueueStream>>) -> Self {
        let (sides, gpu) = match (command, stream, Gpu::in_use()) {
            (Command::GpuLaunch(_), Some(stream), _) => return Self::Stream(Arc::clone(stream)),
            (Command::Transfer(copy), _, Some(gpu)) => ([copy.from.address, copy.to.address], gpu),
            (Command::Fill(fill), _, Some(gpu)) => ([fill.address; 2], gpu),
            _ => return Self::Cpu,
        };
        let sides = sides.map(placement_of);
        let needs_card = sides.contains(&Some(Placement::Card))
            || stream.is_some() && sides.contains(&Some(Placement::Managed));
        match stream {
            _ if !needs_card || command.units() == 0 => Self::Cpu,
            Some(stream) if !sides.contains(&None) => Self::Stream(Arc::clone(stream)),
            Some(stream) if command.as_result().is_some() => Self::Stream(Arc::clone(stream)),
            _ => Self::Errand(gpu),
        }
    }
}

impl Command<'_> {
    /// The copy, if it is of a few bytes to pageable memory. Passing them through pinned memory
    /// lets the card follow a kernel with it at once.
    pub(crate) fn as_result(&self) -> Option<&Transfer> {
        let Self::Transfer(copy @ Transfer { extent: [..=RESULT_BYTES, 1, 1], .. }) = self else {
            return None;
        };
        placement_of(copy.to.address).is_none().then_some(copy)
    }

    /// Puts a copy or a fill into a stream.
    pub(crate) fn move_bytes(&self, stream: &Stream) -> Result<(), lockstep_cuda::Error> {
        // SAFETY: the caller of the command's constructor vouched for its memory.
        unsafe {
            match self {
                &Self::Transfer(Transfer { from, to, extent: [width, rows, slices] }) => {
                    (0..slices).try_for_each(|slice| {
                        let [from, to] = [from, to].map(|Strided { address, pitch }| Rows {
                            address: address + slice * pitch[1],
                            pitch: pitch[0],
                        });
                        stream.copy(from, to, width, rows)
                    })
                }
                Self::Fill(fill) => {
                    stream.fill(fill.address..fill.address + fill.size, &fill.pattern)
                }
                _ => Ok(()),
            }
        }
    }
}
