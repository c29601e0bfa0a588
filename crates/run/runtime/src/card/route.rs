//! Decides who does a command, from where its memory is.

use std::sync::Arc;

use super::{Card, QueueStream};
use crate::backend::Stream;
use crate::memory::placement_of;
use crate::{Command, Failure, MemoryKind, Transfer};

const RESULT_BYTES: usize = 64 << 10;

/// Who does a command.
pub(crate) enum Route {
    Cpu,
    /// The card, in its own time.
    Stream(Arc<QueueStream>),
    /// The card, while a thread waits. The driver would block on pageable memory anyway.
    Errand(&'static Card),
}

impl Route {
    /// `stream` is that of the command's queue, if it is a card's.
    pub fn of(command: &Command, stream: Option<&Arc<QueueStream>>) -> Self {
        let sides = match (command, stream) {
            (Command::OnCard(_), Some(stream)) => return Self::Stream(Arc::clone(stream)),
            _ if !Card::is_any_in_use() || command.units() == 0 => return Self::Cpu,
            (Command::Transfer(copy), _) => [copy.to.address, copy.from.address],
            (Command::Fill(fill), _) => [fill.address; 2],
            _ => return Self::Cpu,
        };
        let sides = sides.map(placement_of);
        let of_kind = |kind| sides.into_iter().flatten().filter(move |side| side.kind == kind);
        let mut owners = of_kind(MemoryKind::Device).map(|side| side.card);
        let Some(stream) = stream else { return owners.next().map_or(Self::Cpu, Self::Errand) };
        let is_own = owners.clone().any(|card| card.index == stream.card.index);
        match owners.next() {
            Some(other) if !is_own => Self::Errand(other),
            None if of_kind(MemoryKind::Shared).next().is_none() => Self::Cpu,
            _ if sides.iter().all(Option::is_some) || command.as_result().is_some() => {
                Self::Stream(Arc::clone(stream))
            }
            _ => Self::Errand(stream.card),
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
    pub(crate) fn move_bytes(&self, stream: &dyn Stream) -> Result<(), Failure> {
        match self {
            Self::Transfer(copy) => stream.copy(copy),
            Self::Fill(fill) => stream.fill(fill),
            _ => Ok(()),
        }
    }
}
