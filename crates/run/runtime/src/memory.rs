//! Memory that kernels can reach, and the registry that finds an allocation from any address in it.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::backend::Block;
use crate::card::Card;
use crate::check::{self, QUARANTINE, is_checking};
use crate::pages::{HUGE_PAGE, Pages};
use crate::{Device, lock};

/// The least alignment of any allocation: that of the largest type, a vector of 16 doubles.
pub const ALIGNMENT: usize = 128;

/// Huge pages keep the low address bits, so blocks that all started on one would compete for the
/// same cache sets. Large blocks start at one of several offsets within this span instead.
const STAGGER_SPAN: usize = 64 << 10;
/// Five pages: coprime with the span's sixteen, and far from the previous block's offset.
const STAGGER_STEP: usize = 5 << 12;

/// The size of each live allocation, and its place if a card made it, by address.
pub(crate) type Registry = BTreeMap<usize, (usize, Option<Placement>)>;
pub(crate) static REGISTRY: Mutex<Registry> = Mutex::new(BTreeMap::new());

/// The card that made an allocation, and of which kind.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub card: &'static Card,
    pub kind: MemoryKind,
}

/// Counts the allocations that have been freed.
static FREES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static RECENT: Recent = const { Recent::new() };
}

/// The allocations that a thread has found since the last free. With them, threads that launch
/// kernels on the same memory again and again need not take turns at the registry.
struct Recent {
    frees: Cell<usize>,
    /// The start and the size of each.
    found: [Cell<(usize, usize)>; 16],
    next: Cell<usize>,
}

impl Recent {
    const fn new() -> Self {
        Self { frees: Cell::new(0), found: [const { Cell::new((0, 0)) }; 16], next: Cell::new(0) }
    }

    fn find(&self, address: usize) -> Option<Range<usize>> {
        let frees = FREES.load(Relaxed);
        if self.frees.replace(frees) != frees {
            self.found.iter().for_each(|entry| entry.set((0, 0)));
        }
        let mut known = self.found.iter().map(Cell::get).map(|(start, size)| start..start + size);
        known.find(|range| range.contains(&address)).or_else(|| {
            let (range, _) = entry_holding(address)?;
            let index = self.next.replace((self.next.get() + 1) % self.found.len());
            self.found[index].set((range.start, range.len()));
            Some(range)
        })
    }
}

/// The system refused an allocation.
#[derive(Debug, thiserror::Error)]
#[error("cannot allocate {0} bytes")]
pub struct OutOfMemory(pub usize);

/// Who must be able to reach some memory, besides its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// The host, where it stays.
    Host,
    /// Nobody.
    Device,
    /// The host; it may move between them.
    Shared,
}

/// A block of memory with unspecified contents, freed on drop.
#[derive(Debug)]
pub struct Allocation {
    address: usize,
    size: usize,
    source: Source,
    is_quarantined: bool,
}

#[derive(Debug)]
enum Source {
    Heap(Layout),
    Pages(Option<Pages>),
    Card(#[expect(dead_code, reason = "held to be freed")] Block),
}

impl Allocation {
    /// Allocates `size` bytes, aligned to the power of two `align` and to [`ALIGNMENT`].
    pub fn new(size: usize, align: usize) -> Result<Self, OutOfMemory> {
        let align = align.max(ALIGNMENT);
        let large = size >= HUGE_PAGE && align <= STAGGER_SPAN;
        let placed = if large { in_pages(size, align) } else { on_heap(size, align) };
        let (address, source) = placed.ok_or(OutOfMemory(size))?;
        if is_checking() {
            // SAFETY: the block is new, and is padded to its alignment.
            unsafe { check::poison(address, size) };
        }
        lock(&REGISTRY).insert(address, (size, None));
        Ok(Self { address, size, source, is_quarantined: false })
    }

    /// As [`Allocation::new`], for a device.
    pub fn on(
        device: Device,
        kind: MemoryKind,
        size: usize,
        align: usize,
    ) -> Result<Self, OutOfMemory> {
        let Some(card) = device.card else { return Self::new(size, align) };
        let align = align.max(ALIGNMENT);
        let block = size.checked_add(align).filter(|_| card.loss().is_none());
        let block = block.and_then(|size| card.backend.allocate(kind, size).ok());
        let (start, block) = block.ok_or(OutOfMemory(size))?;
        let address = start.next_multiple_of(align);
        Card::note_memory();
        lock(&REGISTRY).insert(address, (size, Some(Placement { card, kind })));
        Ok(Self { address, size, source: Source::Card(block), is_quarantined: false })
    }

    /// As [`Allocation::on`], for memory whose address the program gets.
    pub fn unified(
        device: Device,
        kind: MemoryKind,
        size: usize,
        align: usize,
    ) -> Result<Self, OutOfMemory> {
        if !is_checking() {
            return Self::on(device, kind, size, align);
        }
        let memory = Self::new(size, align.max(check::page_bytes()))?;
        check::lend(memory.address..memory.address + size, kind);
        Ok(memory)
    }

    /// The address of the first byte.
    pub fn address(&self) -> usize {
        self.address
    }

    /// The size that was asked for.
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        lock(&REGISTRY).remove(&self.address);
        FREES.fetch_add(1, Relaxed);
        if !self.is_quarantined && is_checking() {
            check::forget(self.address);
            let (address, size) = (self.address, self.size);
            let source = std::mem::replace(&mut self.source, Source::Pages(None));
            let block = Self { address, size, source, is_quarantined: true };
            let released = lock(&QUARANTINE).admit(block);
            drop(released);
        }
        match &mut self.source {
            // SAFETY: `on_heap` allocated this address with this layout.
            Source::Heap(layout) => unsafe { alloc::dealloc(self.address as *mut u8, *layout) },
            Source::Pages(pages) => pages.take().into_iter().for_each(Pages::give_back),
            Source::Card(_) => {}
        }
    }
}

fn on_heap(size: usize, align: usize) -> Option<(usize, Source)> {
    // The spare byte keeps a pointer past the end out of the next allocation.
    let layout = Layout::from_size_align(size.checked_add(1)?, align).ok()?.pad_to_align();
    // SAFETY: the layout is not empty.
    let address = unsafe { alloc::alloc(layout) } as usize;
    (address != 0).then_some((address, Source::Heap(layout)))
}

fn in_pages(size: usize, align: usize) -> Option<(usize, Source)> {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let offset = (NEXT.fetch_add(STAGGER_STEP, Relaxed) % STAGGER_SPAN) & !(align - 1);
    let pages = Pages::take(size.checked_add(STAGGER_SPAN)?)?;
    Some((pages.start() + offset, Source::Pages(Some(pages))))
}

/// The addresses of the live allocation that holds `address`.
pub fn allocation_holding(address: usize) -> Option<Range<usize>> {
    RECENT.with(|recent| recent.find(address))
}

/// Whether an address is in an allocation that cards reach as it is.
pub fn cards_reach(address: usize) -> bool {
    Card::is_any_in_use() && placement_of(address).is_some()
}

/// Where an address is, if a card made its allocation.
pub(crate) fn placement_of(address: usize) -> Option<Placement> {
    entry_holding(address)?.1
}

fn entry_holding(address: usize) -> Option<(Range<usize>, Option<Placement>)> {
    let (&start, &(size, placement)) = lock(&REGISTRY).range(..=address).next_back()?;
    (address - start < size).then_some((start..start + size, placement))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interior_addresses_find_their_allocation() {
        for size in [1, 1000, 3 * HUGE_PAGE + 1] {
            let block = Allocation::new(size, 512).unwrap();
            let range = block.address()..block.address() + size;
            assert_eq!(range.start % 512, 0);
            assert_eq!(allocation_holding(range.end - 1), Some(range.clone()));
            assert_eq!(allocation_holding(range.end), None);
        }
    }

    #[test]
    fn a_freed_allocation_is_not_found_again() {
        let block = Allocation::new(1237, 1).unwrap();
        let range = block.address()..block.address() + block.size();
        assert_eq!(allocation_holding(range.start), Some(range.clone()));
        std::thread::spawn(|| drop(block)).join().unwrap();
        assert_ne!(allocation_holding(range.start), Some(range));
    }

    #[test]
    fn large_blocks_start_on_different_pages_of_a_huge_page() {
        let [a, b] = [(); 2].map(|()| Allocation::new(HUGE_PAGE, 1).unwrap());
        assert_eq!((a.address() % 4096, b.address() % 4096), (0, 0));
        assert_ne!(a.address() % STAGGER_SPAN, b.address() % STAGGER_SPAN);
    }

    #[test]
    fn impossible_sizes_are_errors() {
        assert!(Allocation::new(usize::MAX, 1).is_err());
        assert!(Allocation::new(1 << 60, 1).is_err());
    }
}
