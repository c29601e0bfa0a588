//! A ready command that several threads work on. The thread that ends the last unit ends the event.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::dealer::Dealer;
use crate::scratch::KEPT_BYTES;
use crate::{Command, Device, Event, Failure, now};

/// In a launch of up to this many groups, a group may wait for a later one. A larger launch is dealt
/// in pieces, for speed.
const MAX_GROUPS_DEALT_SINGLY: u64 = 1024;

pub(crate) struct Job {
    pub event: Event,
    command: Command<'static>,
    dealer: Dealer,
    width: usize,
    /// Some thread has the memory to work in, and will take every unit that the others leave.
    is_staffed: AtomicBool,
    /// It is no longer offered to threads.
    is_closed: AtomicBool,
    failure: OnceLock<Failure>,
}

impl Job {
    /// A job for the units of `command` from `first` on, of which there is at least one.
    pub fn new(event: Event, command: Command<'static>, first: u64, device: Device) -> Self {
        let units = command.units();
        let width = (units - first).min(device.threads() as u64) as usize;
        let dealer = match &command {
            // Any of its threads may be left without memory, so none can have a share.
            Command::Launch(launch) if launch.scratch_bytes() > KEPT_BYTES => {
                Dealer::new(first..units, 1).singly()
            }
            Command::Launch(launch) if launch.may_wait && units <= MAX_GROUPS_DEALT_SINGLY => {
                Dealer::new(first..units, width).singly()
            }
            _ => Dealer::new(first..units, width),
        };
        Self {
            event,
            command,
            dealer,
            width,
            is_staffed: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    /// How many threads the job can use.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether a unit may wait for another.
    pub fn may_wait(&self) -> bool {
        self.command.may_wait()
    }

    /// The memory that each thread needs.
    pub fn scratch_bytes(&self) -> usize {
        if let Command::Launch(launch) = &self.command { launch.scratch_bytes() } else { 0 }
    }

    /// How many units no thread has taken yet.
    pub fn undealt_units(&self) -> u64 {
        self.dealer.units_left()
    }

    /// Says to one of its callers that it is to take the job out of the pool's list.
    pub fn close(&self) -> bool {
        raise(&self.is_closed)
    }

    /// Works, from `share` on, until no unit is left to take. Gives the job's outcome to the one
    /// thread that completes it.
    pub fn work(&self, share: usize) -> Option<Result<(), Failure>> {
        // A thread that waits for memory must hold no unit meanwhile.
        let scratch = self.command.scratch(|| self.undealt_units() > 0);
        if scratch.is_ok() {
            raise(&self.is_staffed);
        } else if self.is_staffed.load(Ordering::Relaxed) {
            return None;
        }
        let mut hand = self.dealer.hand(share);
        let mut pieces = hand.by_ref().peekable();
        pieces.peek()?;
        self.event.start();
        let start = now();
        if let Err(failure) = self.command.run(scratch, pieces) {
            self.failure.get_or_init(|| failure);
        }
        self.command.took(hand.finish(now() - start)?);
        Some(self.failure.get().map_or(Ok(()), |&failure| Err(failure)))
    }
}

/// Sets a flag, and says whether it was clear. Later threads only read, which takes no turns.
fn raise(flag: &AtomicBool) -> bool {
    !flag.load(Ordering::Relaxed) && !flag.swap(true, Ordering::Relaxed)
}
