//! A buffer's copy on the card, and which bytes are newer on which side.
//!
//! It goes by ranges, so the CPU and the GPU may work on separate parts of one buffer at once.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use rangemap::RangeSet;

use super::Gpu;
use crate::{ALIGNMENT, Allocation, Device, Failure, MemoryKind, OutOfMemory, lock};

/// The two copies of a buffer. The card's is made when a command first needs it.
pub struct Mirror {
    host: Range<usize>,
    copy: OnceLock<Allocation>,
    /// The host's addresses of the bytes that only the host has, and of those that only the card has.
    newer: Mutex<[RangeSet<usize>; 2]>,
}

/// What a command does with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Intent {
    /// It changes none.
    Read,
    /// It may change any.
    Change,
    /// What they held does not matter.
    Replace,
}

/// A command's need for some bytes of a buffer on one side.
#[derive(Clone)]
pub struct Use {
    mirror: Arc<Mirror>,
    addresses: Range<usize>,
    on_gpu: bool,
    intent: Intent,
}

impl Mirror {
    /// For the host's memory at these addresses, which may hold nothing yet.
    pub fn new(host: Range<usize>, has_contents: bool) -> Arc<Self> {
        let filled = Some(host.clone()).filter(|host| has_contents && !host.is_empty());
        let newer = Mutex::new([filled.into_iter().collect(), RangeSet::new()]);
        Arc::new(Self { host, copy: OnceLock::new(), newer })
    }

    /// Where `device` finds the bytes at these addresses of the host's, once a command has the use.
    pub fn on(
        self: &Arc<Self>,
        device: Device,
        addresses: Range<usize>,
        intent: Intent,
    ) -> Result<(usize, Use), OutOfMemory> {
        if device.is_gpu() && self.copy.get().is_none() {
            let copy = Allocation::on(device, MemoryKind::Device, self.host.len(), ALIGNMENT)?;
            self.copy.get_or_init(|| copy);
        }
        let address = if device.is_gpu() { self.on_card(addresses.start) } else { addresses.start };
        Ok((address, Use { on_gpu: device.is_gpu(), ..self.on_host(addresses, intent) }))
    }

    /// The use of bytes where they are at home.
    pub fn on_host(self: &Arc<Self>, addresses: Range<usize>, intent: Intent) -> Use {
        Use { mirror: Arc::clone(self), addresses, on_gpu: false, intent }
    }

    fn on_card(&self, address: usize) -> usize {
        self.copy.get().map_or(0, Allocation::address) + (address - self.host.start)
    }
}

impl Use {
    /// What the command does with the bytes.
    pub fn intent(&self) -> Intent {
        self.intent
    }

    /// Brings the bytes over, and waits for that. All earlier writes on the other side have ended.
    pub fn settle(&self) -> Result<(), Failure> {
        let Self { mirror, addresses, on_gpu, intent } = self;
        if addresses.is_empty() {
            return Ok(());
        }
        let (here, there) = (usize::from(*on_gpu), usize::from(!on_gpu));
        let newer = &mut *lock(&mirror.newer);
        if let Some(gpu) = Gpu::in_use().filter(|_| *intent != Intent::Replace) {
            for part in newer[there].overlapping(addresses) {
                let (start, end) = (part.start.max(addresses.start), part.end.min(addresses.end));
                let sides = [start, mirror.on_card(start)];
                // SAFETY: both lie within the buffer, whose owner keeps it for the command.
                unsafe { gpu.copy(sides[there], sides[here], end - start) }?;
            }
        }
        newer[there].remove(addresses.clone());
        if *intent != Intent::Read {
            newer[here].insert(addresses.clone());
        }
        Ok(())
    }
}
