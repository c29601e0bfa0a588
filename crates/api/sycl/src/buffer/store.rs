//! Where a buffer's contents lie, and what becomes of them in the end.
//!
//! They start at *home*, the memory that the buffer was made with, and may move once, to a copy.
//! Ranges of bytes are offsets, and so mean the same in both.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use lockstep_runtime::{Allocation, Device, Intent, Mirror, Use, cards_reach};

use super::copy_bytes;
use super::guard::Guard;
use super::history::History;
use super::original::Original;
use crate::error::{Result, print_error};
use crate::fork::Section;
use crate::kept::Kept;
use crate::mirrors::mirrors;

/// What a buffer shares with its parts.
pub struct Store {
    pub history: Mutex<History>,
    pub home: Site,
    pub copy: OnceLock<Site>,
    /// Present if home is the program's, which expects results there.
    pub original: OnceLock<Original>,
    pub guard: OnceLock<Arc<Guard>>,
}

/// Memory of the host's that has room for the contents.
pub struct Site {
    pub addresses: Range<usize>,
    /// Made when a card first uses it.
    mirror: OnceLock<Arc<Mirror>>,
    _memory: Option<Allocation>,
}

/// A `lockstep_ending`.
#[repr(C)]
pub struct Ending {
    pub writes_back: u32,
    pub write: Option<extern "C" fn(*mut c_void, usize)>,
    pub destination: Kept,
}
mirrors!(Ending: lockstep_ending { writes_back, write, destination });

impl Site {
    pub fn at(addresses: Range<usize>) -> Self {
        Self { addresses, mirror: OnceLock::new(), _memory: None }
    }

    pub fn allocate(size: usize, align: usize) -> Result<Self> {
        let memory = Allocation::new(size, align)?;
        let addresses = memory.address()..memory.address() + size;
        Ok(Self { addresses, mirror: OnceLock::new(), _memory: Some(memory) })
    }

    pub fn addresses_of(&self, bytes: &Range<usize>) -> Range<usize> {
        self.addresses.start + bytes.start..self.addresses.start + bytes.end
    }

    /// Its copies on the cards, unless they reach it where it is.
    pub fn mirror(&self) -> Option<&Arc<Mirror>> {
        let new = || Mirror::new(self.addresses.clone(), true);
        (!cards_reach(self.addresses.start)).then(|| self.mirror.get_or_init(new))
    }

    pub fn adopt(&self, mirror: Arc<Mirror>) {
        self.mirror.get_or_init(|| mirror);
    }

    /// Where a device finds some bytes, and what moves them there; nothing if they never move.
    pub fn on(
        &self,
        device: Device,
        bytes: &Range<usize>,
        intent: Intent,
    ) -> Result<Option<(usize, Use)>> {
        let mirror = if device.limits().is_in_process { self.mirror.get() } else { self.mirror() };
        Ok(mirror.map(|mirror| mirror.on(device, self.addresses_of(bytes), intent)).transpose()?)
    }

    /// Brings some bytes from the cards. Their earlier uses have ended.
    pub fn fetch(&self, bytes: &Range<usize>, intent: Intent) -> Result {
        let Some((_, needed)) = self.on(Device::cpu(), bytes, intent)? else { return Ok(()) };
        let _section = Section::enter();
        Ok(needed.settle()?)
    }

    /// As `fetch`, where there is no caller to give an error to.
    fn fetch_or_say(&self, bytes: &Range<usize>) {
        if let Err(error) = self.fetch(bytes, Intent::Read) {
            print_error(format_args!("a buffer's contents are lost: {error}"));
        }
    }
}

impl Store {
    pub fn new(home: Site) -> Self {
        let (history, copy, original, guard) = Default::default();
        Self { history, home, copy, original, guard }
    }

    /// Where the uses that are submitted now find the contents.
    pub fn site(&self) -> &Site {
        self.copy.get().unwrap_or(&self.home)
    }

    pub fn prepare_write(&self, bytes: &Range<usize>) -> Result {
        // With a mutex, the program has seen each result, and may have made changes of its own.
        let is_undoable = self.copy.get().is_none() && self.guard.get().is_none();
        self.original.get().filter(|_| is_undoable).map_or(Ok(()), |it| it.save(bytes))
    }

    /// Gives the copy its first contents. All uses at home have ended.
    pub fn fill_copy(&self) {
        let Some(copy) = self.copy.get() else { return };
        let _locked = self.guard.get().map(|guard| guard.lock());
        let all = 0..self.home.addresses.len();
        self.home.fetch_or_say(&all);
        // SAFETY: both have this size, and uses of the copy wait for this.
        unsafe { copy_bytes(self.home.addresses.start, copy.addresses.start, &all) };
    }

    /// Shows the program some bytes, for good. They are in the host's memory, in a site that starts
    /// at `site`, and nothing writes them meanwhile.
    pub fn update_home(&self, site: usize, bytes: &Range<usize>) {
        let Some(original) = self.original.get() else { return };
        if site != self.home.addresses.start {
            // SAFETY: both hold the bytes, and the program has said that home may be written.
            unsafe { copy_bytes(site, self.home.addresses.start, bytes) };
        }
        original.renew(bytes);
    }

    /// Does what the end of the whole buffer, or of a part, asks for. Its uses have ended.
    pub fn end(&self, bytes: &Range<usize>, is_whole: bool, ending: &Ending) {
        let (site, writes_back) = (self.site(), ending.writes_back != 0);
        let (original, has_moved) =
            (self.original.get().filter(|_| is_whole), self.copy.get().is_some());
        let copies_home = writes_back && has_moved && original.is_some();
        let needs_lock = copies_home || ending.write.is_some();
        let _locked = self.guard.get().filter(|_| needs_lock).map(|guard| guard.lock());
        if writes_back || ending.write.is_some() {
            site.fetch_or_say(bytes);
        }

        // The final data is written last, since it may lie at home.
        let mut set_aside = None;
        match original {
            Some(_) if copies_home => self.update_home(site.addresses.start, bytes),
            Some(_) if writes_back => {}
            Some(original) if ending.write.is_some() && !has_moved => {
                set_aside = original.exchange();
            }
            Some(original) => original.restore(),
            None => {}
        }
        if let Some(write) = ending.write {
            let start = set_aside.as_ref().map_or(site.addresses.start, Allocation::address);
            write(ending.destination.data(), start + bytes.start);
        }
    }
}
