//! Memory that the card can reach.

use std::ptr::null_mut;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use cudarc::driver::sys;

use crate::card::CardContext;
use crate::{Card, Error, Result, check, fetch};

/// How much freed memory the pool keeps for later blocks.
pub(crate) const SPARE_BYTES: u64 = 256 << 20;

/// A smaller block is rounded up to a power of two, and kept for the next of its size. Asking the
/// driver takes longer than many a kernel does.
const SMALL_BYTES: usize = 64 << 10;
const MAX_SPARES: usize = 64;

/// The placement, the size and the address of each small block that is free.
pub(crate) type Spares = Vec<(Placement, usize, u64)>;

/// Where a block lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// On the card, out of the host's reach.
    Card,
    /// In the host's memory, pinned.
    Pinned,
    /// Wherever it was last touched.
    Managed,
}

/// A block of memory, aligned to 256 bytes. Nothing may still use it when it is dropped.
pub struct Block {
    card: &'static Card,
    placement: Placement,
    address: u64,
    size: usize,
}

impl Block {
    /// Allocates one byte or more.
    pub fn new(card: &'static Card, placement: Placement, size: usize) -> Result<Self> {
        if size as u64 > card.description.memory_bytes && placement != Placement::Pinned {
            return Err(Error::OUT_OF_MEMORY);
        }
        let size = if size <= SMALL_BYTES { size.next_power_of_two() } else { size };
        let mut block = Self { card, placement, address: 0, size };
        let claimed = card.claimed.fetch_add(block.claim(), Relaxed) + block.claim();
        let mut spares = card.spares.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = spares.iter().position(|it| (it.0, it.1) == (placement, size));
        let spare = spare.map(|index| spares.swap_remove(index).2);
        drop(spares);
        let fresh = || card.within(|context| allocate(context, placement, size, claimed));
        block.address = spare.map_or_else(fresh, Ok)?;
        Ok(block)
    }

    /// The address of the first byte.
    pub fn address(&self) -> usize {
        self.address as usize
    }

    fn claim(&self) -> usize {
        if self.placement == Placement::Pinned { 0 } else { self.size }
    }
}

impl Card {
    /// How much more memory it could give now.
    pub fn free_bytes(&self) -> Result<u64> {
        self.within(|_| free_bytes()).map(|bytes| bytes as u64)
    }

    /// Reads memory that the driver gave out. It waits for none of the streams.
    pub fn read(&self, address: usize, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; len];
        let to = bytes.as_mut_ptr() as u64;
        // SAFETY: the vector has the room until the copy has ended, and the driver checks the source.
        self.within(|CardContext { allocations, .. }| unsafe {
            check(sys::cuMemcpyAsync(to, address as u64, len, allocations.0))?;
            check(sys::cuStreamSynchronize(allocations.0))
        })?;
        Ok(bytes)
    }

    /// Whether an address is in memory that the driver gave out, so that it can be copied from.
    pub fn knows(&self, address: u64) -> bool {
        let kind = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        // SAFETY: the call writes only to its local, which has the attribute's size.
        let ask =
            |found: *mut u32| unsafe { sys::cuPointerGetAttribute(found.cast(), kind, address) };
        self.within(|_| fetch(0, ask)).is_ok()
    }
}

fn allocate(
    context: &CardContext,
    placement: Placement,
    size: usize,
    claimed: usize,
) -> Result<u64> {
    // SAFETY: the pool and the stream are live, and each call writes only to its local.
    unsafe {
        match placement {
            Placement::Card => {
                let Some(pool) = &context.pool else {
                    return fetch(0, |at| sys::cuMemAlloc_v2(at, size));
                };
                let (pool, stream) = (pool.0, context.allocations.0);
                let address = fetch(0, |at| sys::cuMemAllocFromPoolAsync(at, size, pool, stream))?;
                check(sys::cuStreamSynchronize(stream)).map(|()| address)
            }
            Placement::Pinned => {
                let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
                fetch(null_mut(), |at| sys::cuMemHostAlloc(at, size, flags)).map(|at| at as u64)
            }
            // The driver would grant more than there is, and can then hang. Blocks that have not
            // moved to the card yet do not show in what is free.
            Placement::Managed if size > free_bytes()? || claimed > context.first_free => {
                Err(Error::OUT_OF_MEMORY)
            }
            Placement::Managed => {
                let flags = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
                fetch(0, |at| sys::cuMemAllocManaged(at, size, flags))
            }
        }
    }
}

pub(crate) fn free_bytes() -> Result<usize> {
    // SAFETY: the call writes only to the two locals.
    fetch(0, |free| unsafe { sys::cuMemGetInfo_v2(free, &mut 0) })
}

impl Drop for Block {
    fn drop(&mut self) {
        self.card.claimed.fetch_sub(self.claim(), Relaxed);
        if self.address == 0 {
            return;
        }
        let mut spares = self.card.spares.lock().unwrap_or_else(PoisonError::into_inner);
        if self.size <= SMALL_BYTES && spares.len() < MAX_SPARES {
            return spares.push((self.placement, self.size, self.address));
        }
        drop(spares);
        // SAFETY: this is the block's only owner. A failure means that the context is gone.
        let _ = self.card.within(|context| unsafe {
            match self.placement {
                Placement::Card if context.pool.is_some() => {
                    check(sys::cuMemFreeAsync(self.address, context.allocations.0))?;
                    check(sys::cuStreamSynchronize(context.allocations.0))
                }
                Placement::Pinned => check(sys::cuMemFreeHost(self.address as *mut _)),
                Placement::Card | Placement::Managed => check(sys::cuMemFree_v2(self.address)),
            }
        });
    }
}

impl std::fmt::Debug for Block {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} at {:#x}", self.placement, self.address)
    }
}
