//! Unified shared memory: allocations that remember where they came from.

use std::collections::BTreeMap;
use std::sync::Mutex;

use lockstep_runtime::{Allocation, Event, Kind, lock};

use crate::error::{Error, Status, or_default, status};
use crate::{device, queue};

// The values of `lockstep_memory_kind`.
const HOST: u32 = 0;
const SHARED: u32 = 2;
const TEMPORARY: u32 = 3;

/// A `lockstep_origin`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Origin {
    kind: u32,
    device: u32,
    context: usize,
}

static LIVE: Mutex<BTreeMap<usize, (Allocation, Origin)>> = Mutex::new(BTreeMap::new());

#[unsafe(no_mangle)]
extern "C" fn lockstep_allocate(origin: &Origin, size: usize, align: usize) -> usize {
    let allocate = || {
        let device = device::numbered(origin.device).ok()?;
        if size == 0 || !(align == 0 || align.is_power_of_two()) {
            return None;
        }
        let kind = match origin.kind {
            HOST => Kind::Host,
            SHARED => Kind::Shared,
            _ => Kind::Device,
        };
        let memory = Allocation::on(device, kind, size, align).ok()?;
        let address = memory.address();
        lock(&LIVE).insert(address, (memory, *origin));
        Some(address)
    };
    or_default(allocate).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_free(address: usize) -> Status {
    status(|| {
        if address == 0 {
            return Ok(());
        }
        let (memory, origin) = lock(&LIVE).remove(&address).ok_or(Error::NotAllocated(address))?;
        // Code that was written for CUDA frees without waiting.
        let users = if origin.kind == TEMPORARY { Vec::new() } else { queue::all_unfinished() };
        if !users.is_empty() {
            Event::after_all(&users, Box::new(memory));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_origin_of(address: usize, found: &mut Origin) -> u32 {
    or_default(|| match lock(&LIVE).range(..=address).next_back() {
        Some((start, (memory, origin))) if address - start < memory.size() => {
            *found = *origin;
            1
        }
        _ => 0,
    })
}
