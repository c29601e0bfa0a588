//! Buffers, and the order that their uses must run in.
//!
//! A use waits for the unfinished uses of overlapping bytes, unless both only read. A sub-buffer
//! shares the history of its parent, so parts that do not overlap are independent.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use lockstep_runtime::{Allocation, Device, Event, Intent, Mirror, gpu_reaches, lock, wait};
use smallvec::SmallVec;

use crate::error::{Error, Result, Status, or_default, status};
use crate::event::Handle;
use crate::kept::Kept;

// The values of `lockstep_access_bits`.
const WRITES: u32 = 2;
const DISCARDS: u32 = 4;

pub type Events = SmallVec<[Event; 4]>;

/// A `lockstep_buffer`. Commands keep clones of it.
#[derive(Clone)]
pub struct Buffer(Arc<View>);

struct View {
    addresses: Range<usize>,
    /// Dropped first, since its release may read the memory.
    _owner: Kept,
    storage: Storage,
}

enum Storage {
    Own {
        history: Mutex<History>,
        /// Made when the GPU first uses the buffer.
        mirror: OnceLock<Arc<Mirror>>,
        _memory: Option<Allocation>,
    },
    PartOf(Buffer),
}

/// A `lockstep_access`.
#[repr(C)]
pub struct Access<'a> {
    pub buffer: &'a Buffer,
    bits: u32,
}

/// The uses that a new one may have to wait for.
#[derive(Default)]
struct History {
    writes: Vec<Use>,
    reads: Vec<Use>,
}

struct Use {
    addresses: Range<usize>,
    event: Event,
    /// The thread of a host accessor.
    holder: Option<libc::pthread_t>,
}

impl Buffer {
    pub fn addresses(&self) -> &Range<usize> {
        &self.0.addresses
    }

    /// The buffer's mirror, if it has one. The GPU gives it one, unless it can reach its memory.
    fn mirror(&self, device: Device) -> Option<&Arc<Mirror>> {
        match &self.0.storage {
            Storage::Own { mirror, .. }
                if device.is_gpu() && !gpu_reaches(self.addresses().start) =>
            {
                Some(mirror.get_or_init(|| Mirror::new(self.addresses().clone(), true)))
            }
            Storage::Own { mirror, .. } => mirror.get(),
            Storage::PartOf(whole) => whole.mirror(device),
        }
    }

    fn history(&self) -> &Mutex<History> {
        match &self.0.storage {
            Storage::Own { history, .. } => history,
            Storage::PartOf(whole) => whole.history(),
        }
    }
}

impl Access<'_> {
    fn writes(&self) -> bool {
        self.bits & WRITES != 0
    }

    /// Where a device finds the buffer, and what moves it there; nothing if it never moves.
    pub fn on(&self, device: Device) -> Result<Option<(usize, lockstep_runtime::Use)>> {
        let intent = match self.bits {
            _ if !self.writes() => Intent::Read,
            bits if bits & DISCARDS != 0 => Intent::Replace,
            _ => Intent::Change,
        };
        let addresses = self.buffer.addresses().clone();
        let place = self.buffer.mirror(device).map(|mirror| mirror.on(device, addresses, intent));
        Ok(place.transpose()?)
    }

    /// Moves the buffer to the host, once its earlier uses have ended.
    fn bring_home(&self) -> Result {
        self.on(Device::cpu())?.map_or(Ok(()), |(_, needed)| Ok(needed.settle()?))
    }
}

impl History {
    fn conflicts<'a>(&'a self, access: &'a Access) -> impl Iterator<Item = &'a Use> {
        let reads = if access.writes() { &self.reads[..] } else { &[] };
        let Range { start, end } = *access.buffer.addresses();
        self.writes.iter().chain(reads).filter(move |earlier| {
            earlier.addresses.start < end
                && start < earlier.addresses.end
                && !earlier.event.has_ended()
        })
    }

    fn record(&mut self, access: &Access, event: &Event, holder: Option<libc::pthread_t>) {
        let addresses = access.buffer.addresses().clone();
        if access.writes() {
            // Whatever follows this write also follows what it covers, except for holds, which
            // may overlap in time.
            let stays = |earlier: &Use| {
                let covered = addresses.start <= earlier.addresses.start
                    && earlier.addresses.end <= addresses.end;
                !earlier.event.has_ended() && (!covered || earlier.holder.is_some())
            };
            self.writes.retain(stays);
            self.reads.retain(stays);
        } else if self.reads.len() == self.reads.capacity() {
            // Sweeping only a full list, and then doubling it, keeps a read at constant cost.
            self.reads.retain(|earlier| !earlier.event.has_ended());
            self.reads.reserve(self.reads.len());
        }
        let uses = if access.writes() { &mut self.writes } else { &mut self.reads };
        uses.push(Use { addresses, event: event.clone(), holder });
    }
}

/// The histories of a command's buffers, locked so that it takes one place in all of them.
pub struct Turn<'a> {
    accesses: &'a [Access<'a>],
    histories: SmallVec<[(&'a Mutex<History>, MutexGuard<'a, History>); 8]>,
}

impl<'a> Turn<'a> {
    pub fn take(accesses: &'a [Access<'a>]) -> Self {
        let mut histories: SmallVec<[_; 8]> =
            accesses.iter().map(|access| access.buffer.history()).collect();
        // One order for all threads rules out a deadlock.
        histories.sort_unstable_by_key(|&history| std::ptr::from_ref(history));
        histories.dedup_by_key(|history| std::ptr::from_ref(*history));
        Self { accesses, histories: histories.into_iter().map(|h| (h, lock(h))).collect() }
    }

    /// Adds the events that the command must wait for.
    pub fn add_conflicts(&mut self, events: &mut Events) {
        self.for_each(|history, access| {
            events.extend(history.conflicts(access).map(|earlier| earlier.event.clone()));
        });
    }

    /// Makes later uses wait for `event`.
    pub fn record(mut self, event: &Event) {
        if !event.has_ended() {
            self.for_each(|history, access| history.record(access, event, None));
        }
    }

    fn for_each(&mut self, mut visit: impl FnMut(&mut History, &Access)) {
        for (mutex, history) in &mut self.histories {
            let own = |access: &&Access| std::ptr::eq(access.buffer.history(), *mutex);
            self.accesses.iter().filter(own).for_each(|access| visit(history, access));
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_create(
    size: usize,
    align: usize,
    address: &mut usize,
    owner: Kept,
    buffer: &mut Option<Box<Buffer>>,
) -> Status {
    status(|| {
        let memory = (*address == 0).then(|| Allocation::new(size, align)).transpose()?;
        *address = memory.as_ref().map_or(*address, Allocation::address);
        let addresses = *address..address.checked_add(size).ok_or(Error::OutOfMemory(size))?;
        let storage =
            Storage::Own { history: Mutex::default(), mirror: OnceLock::new(), _memory: memory };
        *buffer = Some(Box::new(Buffer(Arc::new(View { addresses, _owner: owner, storage }))));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_part(
    whole: &Buffer,
    offset: u64,
    size: u64,
    owner: Kept,
    buffer: &mut Option<Box<Buffer>>,
) -> Status {
    status(|| {
        let all = whole.addresses();
        if offset.saturating_add(size) > all.len() as u64 {
            return Err(Error::OutsideBuffer { offset, size, whole: all.len() });
        }
        let start = all.start + offset as usize;
        let (addresses, storage) = (start..start + size as usize, Storage::PartOf(whole.clone()));
        *buffer = Some(Box::new(Buffer(Arc::new(View { addresses, _owner: owner, storage }))));
        Ok(())
    })
}

/// A buffer that moves to the host when this is dropped.
struct Settled(Buffer);

impl Drop for Settled {
    fn drop(&mut self) {
        // The queue has been told why the GPU failed, and a destructor can do no more.
        let _ = Access { buffer: &self.0, bits: 0 }.bring_home();
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_release(buffer: Option<Box<Buffer>>, settle: u32) {
    or_default(|| {
        let Some(buffer) = buffer.filter(|_| settle != 0) else { return };
        let mut users = Events::new();
        Turn::take(&[Access { buffer: &buffer, bits: WRITES }]).add_conflicts(&mut users);
        let settled = Box::new(Settled(*buffer));
        if Kept::is_being_released() {
            Event::after_all(&users, settled);
        } else {
            wait(&users);
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_hold(buffer: &Buffer, bits: u32, hold: &mut Handle) -> Status {
    status(|| {
        // SAFETY: it has no conditions.
        let holder = Some(unsafe { libc::pthread_self() });
        let (access, event) = (Access { buffer, bits }, Event::user());
        let mut history = lock(buffer.history());
        // A thread that waited for its own host accessor would wait forever.
        let others = history.conflicts(&access).filter(|earlier| earlier.holder != holder);
        let earlier: Events = others.map(|earlier| earlier.event.clone()).collect();
        history.record(&access, &event, holder);
        drop(history);
        wait(&earlier);
        access.bring_home().inspect_err(|_| _ = event.resolve(Ok(())))?;
        *hold = Handle::new(event);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_hold_end(hold: Handle) {
    or_default(|| hold.take().map(|event| event.resolve(Ok(()))));
}
