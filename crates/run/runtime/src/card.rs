//! The devices with memory of their own.
//!
//! Each queue has a [`QueueStream`] on its card. A command goes into it once all that
//! it follows have ended or are in that same stream, so the card runs a chain without waiting for
//! the host. A buffer's [`Mirror`] has a copy on each card, and moves bytes to where they are needed.

mod mirror;
mod poll;
mod route;
mod stream;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use self::mirror::{Intent, Mirror, Use};
pub(crate) use self::poll::poll_until;
pub(crate) use self::route::Route;
pub(crate) use self::stream::QueueStream;
use crate::backend::nvidia::Nvidia;
use crate::backend::simulated::Simulated;
use crate::backend::{CardBackend, Stream};
use crate::{Failure, MAX_DEVICES, fork};

/// Why there is no card.
pub type NoCard = &'static lockstep_cuda::Absence;

static CARDS: OnceLock<Result<Vec<Card>, lockstep_cuda::Absence>> = OnceLock::new();
/// Some memory has been placed where a card can reach it.
static HAS_MEMORY: AtomicBool = AtomicBool::new(false);

pub(crate) struct Card {
    /// Its place among the devices, which start with the CPU.
    pub index: usize,
    pub backend: Box<dyn CardBackend + Send>,
    /// For the copies that a thread waits for.
    errands: OnceLock<Result<Box<dyn Stream>, Failure>>,
    /// After a kernel's fault, it refuses all work until the process ends.
    pub fault: OnceLock<Failure>,
    /// That of the process that found it.
    generation: u32,
    poller: poll::Poller,
}

impl Card {
    /// One or more. The first call looks for them.
    pub fn all() -> Result<&'static [Self], NoCard> {
        CARDS.get_or_init(Self::find).as_deref()
    }

    /// Those that have been looked for.
    pub fn found() -> &'static [Self] {
        CARDS.get().and_then(|cards| cards.as_deref().ok()).unwrap_or_default()
    }

    /// Whether any memory can be a card's concern. Until then nothing need ask where memory is.
    pub fn is_any_in_use() -> bool {
        HAS_MEMORY.load(Relaxed)
    }

    pub fn note_memory() {
        HAS_MEMORY.store(true, Relaxed);
    }

    fn find() -> Result<Vec<Self>, lockstep_cuda::Absence> {
        let simulated =
            std::env::var("LOCKSTEP_SIMULATED_GPUS").ok().and_then(|it| it.parse().ok());
        Ok(match simulated {
            Some(count @ 1..) => Self::list((0..count).map(Simulated::new)),
            _ => Self::list(Nvidia::all()?),
        })
    }

    fn list(backends: impl IntoIterator<Item: CardBackend + Send + 'static>) -> Vec<Self> {
        let new = |(index, backend)| {
            let (errands, fault, poller) = Default::default();
            Self {
                index,
                backend: Box::new(backend),
                errands,
                fault,
                generation: fork::generation(),
                poller,
            }
        };
        (1..MAX_DEVICES).zip(backends).map(new).collect()
    }

    pub fn is_inherited(&self) -> bool {
        self.generation != fork::generation()
    }

    /// Why it takes no more work, if it does not.
    pub fn loss(&self) -> Option<Failure> {
        self.is_inherited()
            .then_some(Failure::Card("it stayed with the parent process"))
            .or(self.fault.get().copied())
    }

    pub fn errands(&'static self) -> Result<&'static dyn Stream, Failure> {
        self.loss().map_or(Ok(()), Err)?;
        self.errands.get_or_init(|| self.backend.open_stream()).as_deref().map_err(|error| *error)
    }

    /// Puts work into a stream, and waits for it.
    pub fn run_errand(
        &'static self,
        work: impl FnOnce(&dyn Stream) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let stream = self.errands()?;
        // Work that did start must have ended, whatever became of the rest.
        work(stream).and(stream.finish())
    }
}
