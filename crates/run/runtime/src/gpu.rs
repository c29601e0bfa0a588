//! The GPU as a device.
//!
//! Each queue has a [`QueueStream`] on the card. A command goes into it once all that
//! it follows have ended or are in that same stream, so the card runs a chain without waiting for
//! the host. Buffers have a [`Mirror`] on the card, and move when a command needs them elsewhere.

mod launch;
mod mirror;
mod poll;
mod route;
mod stream;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lockstep_codegen::gpu::GpuTarget;
use lockstep_cuda::{Absence, Card, Stream};

pub use self::launch::GpuLaunch;
pub use self::mirror::{Intent, Mirror, Use};
pub(crate) use self::poll::poll_until;
pub(crate) use self::route::Route;
pub(crate) use self::stream::QueueStream;
use crate::{Failure, Hardware};

static GPU: OnceLock<Result<Gpu, Absence>> = OnceLock::new();
/// Some memory has been placed where the GPU can reach it.
static HAS_MEMORY: AtomicBool = AtomicBool::new(false);

/// The one card that Lockstep uses.
pub(crate) struct Gpu {
    pub card: Card,
    pub hardware: Hardware,
    pub target: GpuTarget,
    /// For the copies that a thread waits for.
    errands: OnceLock<Result<Stream, lockstep_cuda::Error>>,
    /// After a kernel's fault, the driver refuses all work until the process ends.
    pub fault: OnceLock<Failure>,
    poller: poll::Poller,
}

impl Gpu {
    /// Loads the driver at the first call.
    pub fn find() -> Result<&'static Self, &'static Absence> {
        GPU.get_or_init(|| Card::first().map(Self::new)).as_ref()
    }

    /// The GPU, if any memory can be its concern. Until then nothing need ask where memory is.
    pub fn in_use() -> Option<&'static Self> {
        Self::found().filter(|_| HAS_MEMORY.load(Relaxed))
    }

    /// The GPU, if someone has looked for it.
    pub fn found() -> Option<&'static Self> {
        GPU.get()?.as_ref().ok()
    }

    pub fn note_memory() {
        HAS_MEMORY.store(true, Relaxed);
    }

    fn new(card: Card) -> Self {
        let description = &card.description;
        Self {
            hardware: Hardware {
                name: description.name.clone(),
                model: description.capability,
                megahertz: description.megahertz,
                memory_bytes: description.memory_bytes,
                cache_bytes: description.cache_bytes,
                cache_sharers: description.multiprocessors as usize,
                cache_line_bytes: 128,
            },
            target: GpuTarget::for_capability(description.capability),
            card,
            errands: OnceLock::new(),
            fault: OnceLock::new(),
            poller: poll::Poller::default(),
        }
    }

    pub fn errands(&'static self) -> Result<&'static Stream, lockstep_cuda::Error> {
        self.errands.get_or_init(|| Stream::new(&self.card)).as_ref().map_err(|error| *error)
    }

    /// Puts work into a stream, and waits for it.
    pub fn run_errand(
        &'static self,
        work: impl FnOnce(&Stream) -> Result<(), lockstep_cuda::Error>,
    ) -> Result<(), Failure> {
        let stream = self.errands()?;
        // Work that did start must have ended, whatever became of the rest.
        Ok(work(stream).and(stream.finish())?)
    }

    /// Copies between any two kinds of memory, and waits for that.
    ///
    /// # Safety
    /// Both ranges are valid.
    pub unsafe fn copy(&'static self, from: usize, to: usize, size: usize) -> Result<(), Failure> {
        // SAFETY: by the caller.
        self.run_errand(|stream| unsafe { stream.copy_bytes(from, to, size) })
    }
}
