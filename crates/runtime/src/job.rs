//! A ready command that several threads work on. The thread that ends the last unit ends the event.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::dealer::Dealer;
use crate::{Command, Device, Event, Failure, now};

pub(crate) struct Job {
    pub event: Event,
    command: Command<'static>,
    dealer: Dealer,
    units_left: AtomicU64,
    busy_nanoseconds: AtomicU64,
    failure: OnceLock<Failure>,
}

impl Job {
    /// A job for the units of `command` from `first` on, of which there is at least one.
    pub fn new(event: Event, command: Command<'static>, first: u64, device: Device) -> Self {
        let units = command.units();
        Self {
            event,
            command,
            dealer: Dealer::new(first..units, device.threads()),
            units_left: AtomicU64::new(units - first),
            busy_nanoseconds: AtomicU64::new(0),
            failure: OnceLock::new(),
        }
    }

    /// How many threads the job has a share for.
    pub fn width(&self) -> usize {
        self.dealer.shares()
    }

    /// Works, from `share` on, until no unit is left to take. Gives the job's outcome to the one
    /// thread that completes it.
    pub fn work(&self, share: usize) -> Option<Result<(), Failure>> {
        let mut pieces = self.dealer.pieces(share).peekable();
        pieces.peek()?;
        self.event.start();
        let (start, mut taken) = (now(), 0);
        let counted = pieces.inspect(|piece| taken += piece.end - piece.start);
        if let Err(failure) = self.command.run(counted) {
            self.failure.get_or_init(|| failure);
        }
        self.busy_nanoseconds.fetch_add(now() - start, Ordering::Relaxed);
        if self.units_left.fetch_sub(taken, Ordering::AcqRel) != taken {
            return None;
        }
        self.command.took(self.busy_nanoseconds.load(Ordering::Relaxed));
        Some(self.failure.get().map_or(Ok(()), |&failure| Err(failure)))
    }
}
