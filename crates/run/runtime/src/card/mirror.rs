//! A buffer's copies on the cards, and which bytes are current where.
//!
//! It goes by ranges, so several devices may work on separate parts of one buffer at once.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use rangemap::RangeSet;

use crate::{ALIGNMENT, Allocation, Device, Failure, MemoryKind, OutOfMemory, Transfer, lock};

/// The copies of a buffer. A card's is made when a command first needs it.
pub struct Mirror {
    host: Range<usize>,
    /// The host's comes first.
    places: Mutex<Vec<Place>>,
}

struct Place {
    device: Device,
    start: usize,
    /// The host's addresses of the bytes that are current here.
    current: RangeSet<usize>,
    _memory: Option<Allocation>,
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

/// A command's need for some bytes of a buffer in one place.
#[derive(Clone)]
pub struct Use {
    mirror: Arc<Mirror>,
    addresses: Range<usize>,
    place: usize,
    intent: Intent,
}

impl Mirror {
    /// For the host's memory at these addresses, which may hold nothing yet.
    pub fn new(host: Range<usize>, has_contents: bool) -> Arc<Self> {
        let filled = Some(host.clone()).filter(|host| has_contents && !host.is_empty());
        let current = filled.into_iter().collect();
        let home = Place { device: Device::cpu(), start: host.start, current, _memory: None };
        Arc::new(Self { host, places: Mutex::new(vec![home]) })
    }

    /// Where `device` finds the bytes at these addresses of the host's, once a command has the use.
    pub fn on(
        self: &Arc<Self>,
        device: Device,
        addresses: Range<usize>,
        intent: Intent,
    ) -> Result<(usize, Use), OutOfMemory> {
        if device.card.is_none() {
            return Ok((addresses.start, self.on_host(addresses, intent)));
        }
        let mut places = lock(&self.places);
        let known = places.iter().position(|place| place.device.index() == device.index());
        let place = known.unwrap_or(places.len());
        if known.is_none() {
            let memory = Allocation::on(device, MemoryKind::Device, self.host.len(), ALIGNMENT)?;
            let (start, current) = (memory.address(), RangeSet::new());
            places.push(Place { device, start, current, _memory: Some(memory) });
        }
        let address = places[place].start + (addresses.start - self.host.start);
        Ok((address, Use { place, ..self.on_host(addresses, intent) }))
    }

    /// The use of bytes where they are at home.
    pub fn on_host(self: &Arc<Self>, addresses: Range<usize>, intent: Intent) -> Use {
        Use { mirror: Arc::clone(self), addresses, place: 0, intent }
    }
}

impl Use {
    /// What the command does with the bytes.
    pub fn intent(&self) -> Intent {
        self.intent
    }

    /// Brings the bytes over, and waits for that. All earlier writes elsewhere have ended.
    pub fn settle(&self) -> Result<(), Failure> {
        if self.addresses.is_empty() {
            return Ok(());
        }
        let places = &mut *lock(&self.mirror.places);
        if self.intent != Intent::Replace {
            for source in (0..places.len()).filter(|&source| source != self.place) {
                self.take_from(source, places)?;
            }
        }
        if self.intent != Intent::Read {
            for (index, Place { current, .. }) in places.iter_mut().enumerate() {
                let is_here = index == self.place;
                if is_here && current.gaps(&self.addresses).next().is_some() {
                    current.insert(self.addresses.clone());
                } else if !is_here && !current.is_empty() {
                    current.remove(self.addresses.clone());
                }
            }
        }
        Ok(())
    }

    /// Copies the bytes that are current at `source`, and not here.
    fn take_from(&self, source: usize, places: &mut [Place]) -> Result<(), Failure> {
        let (from, to) = (&places[source], &places[self.place]);
        let mut parts = Vec::new();
        for gap in to.current.gaps(&self.addresses) {
            let found = from.current.overlapping(&gap);
            parts.extend(found.map(|part| part.start.max(gap.start)..part.end.min(gap.end)));
        }
        let (starts, card) = ([from.start, to.start], to.device.card.or(from.device.card));
        for part in parts {
            let [from, to] = starts.map(|start| start + (part.start - self.mirror.host.start));
            // SAFETY: both lie within the buffer, whose owner keeps it for the command.
            let copy = unsafe { Transfer::linear(from, to, part.len()) };
            card.ok_or(Failure::Internal)?.run_errand(|stream| stream.copy(&copy))?;
            places[self.place].current.insert(part);
        }
        Ok(())
    }
}
