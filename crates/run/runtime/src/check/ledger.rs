//! The trail of each allocation, and the protection of its pages.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use lockstep_check::Trail;

use super::{allows_host_memory, faults};
use crate::{MemoryKind, lock};

static LEDGER: Mutex<Ledger> =
    Mutex::new(Ledger { entries: BTreeMap::new(), guarded: BTreeSet::new(), activity: 0 });

struct Ledger {
    /// By the addresses of their allocations.
    entries: BTreeMap<usize, Entry>,
    /// Those whose pages are protected until the host waits.
    guarded: BTreeSet<usize>,
    /// How often an allocation has been opened or closed.
    activity: u64,
}

pub struct Entry {
    pub addresses: Range<usize>,
    /// Present if the program has its address. Such an allocation has its pages to itself.
    pub kind: Option<MemoryKind>,
    /// Absent while a command has it.
    pub trail: Option<Trail>,
    /// The running commands that use it.
    pub users: usize,
    /// The pages that the host must not read, and those that it must not write.
    forbidden: [Range<usize>; 2],
    /// Tells one setting of the protection from the next.
    pub epoch: u64,
}

pub fn page_bytes() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(rustix::param::page_size);
    *BYTES
}

/// The pages that hold some addresses.
pub fn pages_of(addresses: Range<usize>) -> Range<usize> {
    addresses.start / page_bytes() * page_bytes()..addresses.end.next_multiple_of(page_bytes())
}

/// Where the system has no room for more mappings, pages stay as they are.
pub fn protect(pages: &Range<usize>, access: libc::c_int) {
    if !pages.is_empty() {
        // SAFETY: the pages are an allocation's own, and the handler of faults opens them again.
        unsafe { libc::mprotect(pages.start as *mut _, pages.len(), access) };
    }
}

impl Entry {
    fn new(addresses: Range<usize>, kind: Option<MemoryKind>) -> Self {
        let is_shared = kind.is_some_and(|kind| kind != MemoryKind::Device);
        let trail = Some(Trail::new(addresses.start as u64..addresses.end as u64, is_shared));
        Self { addresses, kind, trail, users: 0, forbidden: Default::default(), epoch: 0 }
    }

    /// Gives the pages the protection that they now need, and says whether that ends with a wait.
    fn settle(&mut self) -> bool {
        let wanted = match (self.kind, &self.trail) {
            _ if self.users > 0 => Default::default(),
            (Some(MemoryKind::Device), _) => [pages_of(self.addresses.clone()), 0..0],
            (Some(_), Some(trail)) => [false, true].map(|writes| {
                let Range { start, end } = trail.forbidden(writes);
                pages_of(start as usize..end as usize)
            }),
            _ => Default::default(),
        };
        self.forbid(wanted);
        !self.forbidden[1].is_empty()
    }

    fn forbid(&mut self, wanted: [Range<usize>; 2]) {
        if wanted == self.forbidden {
            return;
        }
        let [unreadable, unwritable] = std::mem::replace(&mut self.forbidden, wanted.clone());
        let all = if unwritable.is_empty() { unreadable } else { unwritable };
        protect(&all, libc::PROT_READ | libc::PROT_WRITE);
        if wanted.iter().any(|pages| !pages.is_empty()) {
            faults::catch();
        }
        protect(&wanted[1], libc::PROT_READ);
        protect(&wanted[0], libc::PROT_NONE);
        self.epoch += 1;
    }
}

/// Notes that the program gets the address of an allocation, which has its pages to itself.
pub fn lend(addresses: Range<usize>, kind: MemoryKind) {
    let kind = if allows_host_memory() { MemoryKind::Shared } else { kind };
    let mut entry = Entry::new(addresses, Some(kind));
    let mut ledger = lock(&LEDGER);
    entry.settle();
    ledger.entries.insert(entry.addresses.start, entry);
}

/// Notes that an allocation is freed.
pub fn forget(address: usize) {
    let mut ledger = lock(&LEDGER);
    ledger.guarded.remove(&address);
    if let Some(mut entry) = ledger.entries.remove(&address) {
        entry.forbid(Default::default());
    }
}

/// Lets a command access an allocation until [`close`]. Lends its trail, if no other has that.
pub fn open(addresses: Range<usize>) -> Option<Trail> {
    let mut ledger = lock(&LEDGER);
    ledger.activity += 1;
    let entry =
        ledger.entries.entry(addresses.start).or_insert_with(|| Entry::new(addresses, None));
    entry.users += 1;
    entry.settle();
    entry.trail.take()
}

/// Ends a command's use of the allocations at these addresses.
pub fn close(opened: impl IntoIterator<Item = usize>, trails: impl IntoIterator<Item = Trail>) {
    let Ledger { entries, guarded, activity } = &mut *lock(&LEDGER);
    *activity += 1;
    for trail in trails {
        let entry = entries.get_mut(&(trail.addresses.start as usize));
        // The allocation may have been freed, and another made in its place.
        if let Some(entry) = entry.filter(|entry| entry.trail.is_none()) {
            entry.trail = Some(trail);
        }
    }
    for address in opened {
        let Some(entry) = entries.get_mut(&address) else { continue };
        entry.users = entry.users.saturating_sub(1);
        if entry.settle() {
            guarded.insert(address);
        }
    }
}

/// Gives the host the pages whose commands it has now waited for.
pub fn release_known() {
    let Ledger { entries, guarded, .. } = &mut *lock(&LEDGER);
    guarded.retain(|address| entries.get_mut(address).is_some_and(Entry::settle));
}

/// A number that changes as commands start and end.
pub fn activity() -> u64 {
    lock(&LEDGER).activity
}

/// Visits the entry that has the page of an address to itself.
pub fn with_entry<T>(address: usize, visit: impl FnOnce(&mut Entry) -> T) -> Option<T> {
    let mut ledger = lock(&LEDGER);
    let (_, entry) = ledger.entries.range_mut(..=address).next_back()?;
    (entry.kind.is_some() && pages_of(entry.addresses.clone()).contains(&address))
        .then(|| visit(entry))
}
