//! Unified shared memory: allocations that remember where they came from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use lockstep_runtime::{Allocation, Device, MemoryKind};

use crate::error::{Error, Status, or_default, status};
use crate::fork::ProcessLock;
use crate::header;
use crate::mirrors::mirrors;
use crate::pending::{self, Freed, Reach};
use crate::process::next_serial;
use crate::{device, foreign};

/// By their addresses.
static LIVE: ProcessLock<BTreeMap<usize, Block>> = ProcessLock::new(BTreeMap::new());

/// A `lockstep_origin`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Origin {
    /// A `lockstep_memory_kind`.
    pub kind: u32,
    /// The device's number.
    pub device: u32,
    /// The context's serial number.
    pub context: usize,
}
mirrors!(Origin: lockstep_origin { kind, device, context });

#[derive(Clone)]
struct Block {
    memory: Arc<Allocation>,
    origin: Origin,
    serial: u64,
}

/// The live allocation that an address lies in, which a command may keep past its `free`.
pub fn memory_holding(address: usize) -> Option<Arc<Allocation>> {
    block_holding(address).map(|block| block.memory)
}

/// The addresses and the origin of the live allocation that an address lies in.
pub fn allocation_holding(address: usize) -> Option<(Range<usize>, Origin)> {
    let Block { memory, origin, .. } = block_holding(address)?;
    Some((memory.address()..memory.address() + memory.size(), origin))
}

fn block_holding(address: usize) -> Option<Block> {
    LIVE.with(|live| {
        let (start, block) = live.range(..=address).next_back()?;
        (address - start < block.memory.size()).then(|| block.clone())
    })
}

fn allocate(device: Device, number: u32, size: usize, align: usize) -> Option<Allocation> {
    let kind = match number {
        header::LOCKSTEP_MEMORY_HOST => MemoryKind::Host,
        header::LOCKSTEP_MEMORY_SHARED => MemoryKind::Shared,
        header::LOCKSTEP_MEMORY_DEVICE => MemoryKind::Device,
        _ => return Allocation::on(device, MemoryKind::Device, size, align).ok(),
    };
    // After a fault or a fork a card gives nothing, and its context's CPU still needs host memory.
    match Allocation::unified(device, kind, size, align) {
        Err(_) if kind == MemoryKind::Host && device.fault().is_some() => {
            Allocation::new(size, align).ok()
        }
        allocated => allocated.ok(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_allocate(origin: &Origin, size: usize, align: usize) -> usize {
    let address = or_default(|| {
        let device = device::numbered(origin.device).ok()?;
        if size == 0 || !(align == 0 || align.is_power_of_two()) {
            return None;
        }
        let memory = Arc::new(allocate(device, origin.kind, size, align)?);
        let address = memory.address();
        let block = Block { memory, origin: *origin, serial: next_serial() };
        LIVE.with(|live| live.insert(address, block));
        Some(address)
    });
    address.unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_free(address: usize) -> Status {
    status(|| {
        if address == 0 {
            return Ok(());
        }
        let block = LIVE.with(|live| live.remove(&address)).ok_or(Error::NotAllocated(address))?;
        let users: &[Reach] = match block.origin.kind {
            header::LOCKSTEP_MEMORY_HOST | header::LOCKSTEP_MEMORY_SHARED => {
                &[Reach::AnyMemory, Reach::HostMemory]
            }
            header::LOCKSTEP_MEMORY_DEVICE => &[Reach::AnyMemory],
            _ => &[],
        };
        let freed = Freed { serial: block.serial, _memory: block.memory };
        users.iter().for_each(|&reach| pending::keep_for(reach, &freed));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_origin_of(address: usize, found: &mut Origin) -> u32 {
    let own = || block_holding(address).map(|block| block.origin);
    let Some(origin) = or_default(|| own().or_else(|| foreign::origin_of(address))) else {
        return 0;
    };
    *found = origin;
    1
}
