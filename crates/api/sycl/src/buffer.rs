//! Buffers and their parts, from their creation to their end.

mod guard;
mod history;
mod hold;
mod original;
mod store;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use lockstep_runtime::{Command, Device, Event, Intent, Mirror, Mode, Queue, Submission, Use};

use self::guard::UserMutex;
pub use self::guard::{Guard, Locked};
pub use self::history::Turn;
pub use self::hold::end_holds_of_this_thread;
use self::original::Original;
use self::store::{Ending, Site, Store};
use crate::error::{Error, Result, Status, or_default, status};
use crate::event::wait_for;
use crate::failures::{self, Listener};
use crate::foreign::Shared;
use crate::fork::ProcessLock;
use crate::header;
use crate::kept::Kept;
use crate::mirrors::mirrors;

/// A `lockstep_buffer`. Commands keep clones of it.
#[derive(Clone)]
pub struct Buffer(Arc<View>);

struct View {
    /// Which bytes of the whole buffer it has.
    bytes: Range<usize>,
    /// Set if the buffer was closed by a thread that could not wait for its uses.
    ending: OnceLock<Ending>,
    /// Its other faces, each under its context. They may hold this view, so its release drops them.
    foreign: ProcessLock<Vec<(usize, Shared)>>,
    /// Dropped before the storage, since its release may read the memory.
    _owner: Kept,
    storage: Storage,
}

enum Storage {
    Own(Box<Store>),
    PartOf(Buffer),
}

/// A `lockstep_access`.
#[repr(C)]
pub struct Access<'a> {
    pub buffer: &'a Buffer,
    pub bits: u32,
}
mirrors!(Access<'static>: lockstep_access { buffer, bits });

impl Buffer {
    fn new(bytes: Range<usize>, owner: Kept, storage: Storage) -> Self {
        let (ending, foreign) = (OnceLock::new(), ProcessLock::new(Vec::new()));
        Self(Arc::new(View { bytes, ending, foreign, _owner: owner, storage }))
    }

    /// Where its contents lie on the host.
    pub fn addresses(&self) -> Range<usize> {
        self.store().site().addresses_of(self.bytes())
    }

    /// Its copy on the GPU, which is made now if there is none.
    pub fn mirror(&self) -> Option<Arc<Mirror>> {
        self.store().site().mirror().cloned()
    }

    /// Its face in a context of another interface, which `make` gives if it has none there yet.
    pub fn foreign(&self, context: usize, make: impl FnOnce() -> Result<Shared>) -> Result<Shared> {
        let find = |all: &[(usize, Shared)]| {
            all.iter().find(|(owner, _)| *owner == context).map(|(_, face)| Arc::clone(face))
        };
        if let Some(known) = self.0.foreign.with(|all| find(all)) {
            return Ok(known);
        }
        let made = make()?;
        self.0.foreign.with(|all| all.push((context, Arc::clone(&made))));
        Ok(made)
    }

    /// All such faces.
    pub fn foreigns(&self) -> Vec<Shared> {
        self.0.foreign.with(|all| all.iter().map(|(_, face)| Arc::clone(face)).collect())
    }

    /// Makes a new buffer share another interface's copy on the GPU, and its uses wait for `ready`.
    pub fn adopt(&self, mirror: Option<Arc<Mirror>>, ready: Option<&Event>) {
        mirror.into_iter().for_each(|mirror| self.store().home.adopt(mirror));
        let access = [Access { buffer: self, bits: header::LOCKSTEP_WRITES }];
        ready.into_iter().for_each(|event| Turn::take(&access, None).record(event));
    }

    pub(crate) fn guard(&self) -> Option<&Arc<Guard>> {
        self.store().guard.get()
    }

    /// What `update_host` has to do once the contents are on the host, if anything.
    pub(crate) fn host_update(&self) -> Option<Command<'static>> {
        let (buffer, site) = (self.clone(), self.store().site().addresses.start);
        let update = move || buffer.store().update_home(site, buffer.bytes());
        self.store().original.get().map(|_| Command::host(update))
    }

    fn bytes(&self) -> &Range<usize> {
        &self.0.bytes
    }

    fn store(&self) -> &Store {
        self.0.store()
    }

    /// Moves the contents to a copy, as a use that writes all of them.
    fn move_to(&self, copy: Site) {
        let access = [Access { buffer: self, bits: header::LOCKSTEP_WRITES }];
        let mut turn = Turn::take(&access, None);
        let earlier = turn.conflicts();
        if self.store().copy.set(copy).is_err() {
            return;
        }
        if earlier.is_empty() && self.guard().is_none() {
            return self.store().fill_copy();
        }
        // The contents are needed even if an earlier use fails.
        let needs = [Event::after_all(&earlier, Box::new(()))];
        let submission = Submission { needs: &needs, ..Submission::default() };
        let buffer = self.clone();
        let fill = Command::host(move || buffer.store().fill_copy());
        let queue = Queue::new(Device::cpu(), Mode::default(), None);
        if let Some(event) = queue.submit(fill, submission, || Box::new(())) {
            turn.record(&event);
        }
    }

    /// Says whether there were any.
    fn drop_foreigns(&self) -> bool {
        !self.0.foreign.with(std::mem::take).is_empty()
    }

    fn close(self, ending: Ending) {
        let users = Turn::take(&[Access { buffer: &self, bits: header::LOCKSTEP_WRITES }], None)
            .conflicts();
        let is_shared = self.drop_foreigns();
        if !Kept::is_being_released() {
            wait_for(&users);
            self.0.end(&ending);
            return failures::deliver(Listener::is_queue_released);
        }
        if is_shared {
            // The program may never release its handle, and so that cannot be what ends the view.
            let end = move |_| self.0.end(&ending);
            return Event::after_all(&users, Box::new(())).on_end(end);
        }
        self.0.ending.get_or_init(|| ending);
        // Each command keeps the buffers that it names, and those of a part may name the whole.
        if !self.0.is_whole() {
            Event::after_all(&users, Box::new(self));
        }
    }
}

impl View {
    fn store(&self) -> &Store {
        match &self.storage {
            Storage::Own(store) => store,
            Storage::PartOf(whole) => whole.store(),
        }
    }

    fn is_whole(&self) -> bool {
        matches!(self.storage, Storage::Own(_))
    }

    fn end(&self, ending: &Ending) {
        self.store().end(&self.bytes, self.is_whole(), ending);
    }
}

impl Drop for View {
    fn drop(&mut self) {
        if let Some(ending) = self.ending.get() {
            self.end(ending);
        }
    }
}

impl Access<'_> {
    /// Where a device finds the buffer, and what moves it there; nothing if it never moves.
    pub fn on(&self, device: Device) -> Result<Option<(usize, Use)>> {
        self.buffer.store().site().on(device, self.buffer.bytes(), self.intent())
    }

    /// What moves the buffer to the host for some other purpose than this access.
    pub fn on_host(&self, intent: Intent) -> Result<Option<Use>> {
        let place = self.buffer.store().site().on(Device::cpu(), self.buffer.bytes(), intent)?;
        Ok(place.map(|(_, needed)| needed))
    }

    /// Must come before the use is submitted.
    pub fn prepare(&self) -> Result {
        if self.writes() { self.buffer.store().prepare_write(self.buffer.bytes()) } else { Ok(()) }
    }

    /// Whether the two must run in the order of their submission.
    pub fn conflicts_with(&self, other: &Access) -> bool {
        let (own, others) = (self.buffer.bytes(), other.buffer.bytes());
        std::ptr::eq(self.buffer.store(), other.buffer.store())
            && own.start < others.end
            && others.start < own.end
            && (self.writes() || other.writes())
    }

    /// Whether all that conflicts with `other` also conflicts with this.
    pub fn covers(&self, other: &Access) -> bool {
        let (own, others) = (self.buffer.bytes(), other.buffer.bytes());
        self.conflicts_with(other)
            && self.writes()
            && own.start <= others.start
            && others.end <= own.end
    }

    fn writes(&self) -> bool {
        self.bits & header::LOCKSTEP_WRITES != 0
    }

    fn intent(&self) -> Intent {
        match self.bits {
            _ if !self.writes() => Intent::Read,
            bits if bits & header::LOCKSTEP_DISCARDS != 0 => Intent::Replace,
            _ => Intent::Change,
        }
    }
}

/// Copies the bytes at some offsets from one block of memory to another.
///
/// # Safety
/// Both blocks hold those bytes, and nothing else writes them meanwhile.
unsafe fn copy_bytes(from: usize, to: usize, bytes: &Range<usize>) {
    let (from, to) = ((from + bytes.start) as *const u8, (to + bytes.start) as *mut u8);
    // SAFETY: by the caller.
    unsafe { to.copy_from_nonoverlapping(from, bytes.len()) }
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
        let home = match *address {
            0 => Site::allocate(size, align)?,
            start => Site::at(start..start.checked_add(size).ok_or(Error::OutOfMemory(size))?),
        };
        *address = home.addresses.start;
        let storage = Storage::Own(Box::new(Store::new(home)));
        *buffer = Some(Box::new(Buffer::new(0..size, owner, storage)));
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
        let all = whole.bytes();
        if offset.saturating_add(size) > all.len() as u64 {
            return Err(Error::OutsideBuffer { offset, size, whole: all.len() });
        }
        let start = all.start + offset as usize;
        let storage = Storage::PartOf(whole.clone());
        *buffer = Some(Box::new(Buffer::new(start..start + size as usize, owner, storage)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_buffer_borrow(buffer: &Buffer) {
    let store = buffer.store();
    // SAFETY: the interface asks for memory that may be written.
    store.original.get_or_init(|| unsafe { Original::new(store.home.addresses.clone()) });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_guard(buffer: &Buffer, mutex: UserMutex) {
    or_default(|| _ = buffer.store().guard.set(Guard::of(mutex)));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_move(buffer: &Buffer, align: usize, address: &mut usize) -> Status {
    status(|| {
        if buffer.0.is_whole() && buffer.store().copy.get().is_none() {
            buffer.move_to(Site::allocate(buffer.bytes().len(), align)?);
        }
        *address = buffer.addresses().start;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_can_restore(buffer: &Buffer) -> u32 {
    (!buffer.store().original.get().is_some_and(Original::is_lost)).into()
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_close(buffer: Box<Buffer>, ending: Ending) {
    or_default(|| buffer.close(ending));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_buffer_release(buffer: Option<Box<Buffer>>, settle: u32) {
    or_default(|| match buffer {
        Some(buffer) if settle != 0 => {
            buffer.close(Ending { writes_back: 1, write: None, destination: Kept::NOTHING });
        }
        Some(buffer) => _ = buffer.drop_foreigns(),
        None => {}
    });
}
