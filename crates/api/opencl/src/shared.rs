//! Memory that the user holds by address: what SVM and Intel's unified shared memory have in common.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lockstep_runtime::{self as runtime, Allocation, Command, Event, Fill, ForkSafe, Transfer};
use opencl_sys::{self as cl, cl_command_type};

use crate::boundary::{Array, Ref};
use crate::context::Context;
use crate::device::Device;
use crate::enqueue::Enqueue;
use crate::error::Result;
use crate::transfer::{check_apart, check_pointer, pattern_for};
use crate::users::{Beyond, Reach, Users};

/// A context's allocations, and the commands that may use them.
#[derive(Default)]
pub struct SharedMemory {
    state: ForkSafe<State>,
    is_used: AtomicBool,
}

#[derive(Default)]
struct State {
    /// By address.
    entries: BTreeMap<usize, Entry>,
    /// The commands that may use any allocation, and those of them that a blocking free waits for.
    possible_users: Users,
    awaited_users: Users,
}

struct Entry {
    block: Block,
    allocation: Allocation,
    /// The commands that were given it.
    users: Users,
}

impl State {
    fn holding(&mut self, address: usize) -> Option<&mut Entry> {
        let (_, entry) = self.entries.range_mut(..=address).next_back()?;
        entry.block.range.contains(&address).then_some(entry)
    }

    fn take(&mut self, address: usize) -> Result<Entry> {
        self.entries.remove(&address).ok_or_else(|| {
            error!(
                CL_INVALID_VALUE,
                "{address:#x} is not the start of an allocation of the context"
            )
        })
    }
}

/// What the user may ask about an allocation.
#[derive(Clone)]
pub struct Block {
    pub range: Range<usize>,
    pub kind: cl::cl_unified_shared_memory_type_intel,
    pub device: Option<Ref<Device>>,
    pub flags: cl::cl_mem_alloc_flags_intel,
}

impl SharedMemory {
    /// The allocation that holds `address`.
    pub fn holding(&self, address: usize) -> Option<Block> {
        self.state.with(|state| state.holding(address).map(|entry| entry.block.clone()))
    }

    /// Forgets the allocation that starts at `address`. Dropping the result frees it.
    pub fn take(&self, address: usize) -> Result<Allocation> {
        self.state.with(|state| state.take(address)).map(|entry| entry.allocation)
    }

    /// Whether there has ever been an allocation. Until then no command need be noted.
    pub fn is_used(&self) -> bool {
        self.is_used.load(Relaxed)
    }

    /// Notes a command in flight, with the addresses that it was given.
    pub fn add_user(&self, event: &Event, given: &[usize], reach: Reach<'_>) {
        self.state.with(|state| {
            for &address in given.iter().chain(reach.listed) {
                state.holding(address).into_iter().for_each(|entry| entry.users.add(event));
            }
            if reach.beyond != Beyond::Never {
                state.possible_users.add(event);
            }
            if reach.beyond == Beyond::Awaited {
                state.awaited_users.add(event);
            }
        });
    }

    /// Refuses a range that is null, or that starts in an allocation and leaves it.
    pub fn check_range(&self, address: usize, size: usize, name: &str) -> Result {
        check_pointer(address, name)?;
        let end = self.holding(address).map_or(usize::MAX, |block| block.range.end);
        ensure!(size <= end - address, CL_INVALID_VALUE, "{size} bytes pass the end of {name}");
        Ok(())
    }
}

/// Allocates memory in `context`. An alignment of 0 stands for that of the largest type.
pub fn allocate(
    context: &Context,
    size: usize,
    align: u32,
    kind: cl::cl_unified_shared_memory_type_intel,
    device: Option<Ref<Device>>,
    flags: cl::cl_mem_alloc_flags_intel,
) -> Result<usize> {
    context.check_size(size)?;
    ensure!(align.count_ones() <= 1, CL_INVALID_VALUE, "alignment {align} is not a power of two");
    let home = device.as_ref().map(|device| device.runtime).or(context.card());
    let reach = match kind {
        cl::CL_MEM_TYPE_HOST_INTEL => runtime::MemoryKind::Host,
        cl::CL_MEM_TYPE_DEVICE_INTEL => runtime::MemoryKind::Device,
        _ => runtime::MemoryKind::Shared,
    };
    let allocation =
        Allocation::unified(home.unwrap_or_else(runtime::Device::cpu), reach, size, align as usize)
            .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}"))?;
    let address = allocation.address();
    let block = Block { range: address..address + size, kind, device, flags };
    let entry = Entry { block, allocation, users: Users::default() };
    context.shared.is_used.store(true, Relaxed);
    context.shared.state.with(|state| state.entries.insert(address, entry));
    Ok(address)
}

/// Frees the allocation at `address`, if that is not null, once the commands in flight that may use
/// it have ended. Gives the events that a blocking free waits for.
pub fn free(context: &Context, address: usize) -> Result<Vec<Event>> {
    if address == 0 {
        return Ok(Vec::new());
    }
    let (mut entry, possible, awaited) = context.shared.state.with(|state| {
        let entry = state.take(address)?;
        Result::Ok((entry, state.possible_users.end(), state.awaited_users.end()))
    })?;
    let given = entry.users.end();
    let holders = Vec::from_iter(given.iter().cloned().chain(possible));
    if !holders.is_empty() {
        Event::after_all(&holders, Box::new(entry.allocation));
    }
    // A command that never touches the memory may wait for a user event that this thread sets next.
    let awaited = awaited.filter(|_| context.open_user_events.load(Relaxed) == 0);
    Ok(given.into_iter().chain(awaited).collect())
}

pub fn copy(
    enqueue: Enqueue,
    kind: cl_command_type,
    to: usize,
    from: usize,
    size: usize,
) -> Result {
    if size > 0 {
        enqueue.queue.context.shared.check_range(to, size, "dst_ptr")?;
        enqueue.queue.context.shared.check_range(from, size, "src_ptr")?;
    }
    check_apart(from, to, size)?;
    // SAFETY: the caller lends both ranges until the command ends.
    enqueue.submit(kind, Command::Transfer(unsafe { Transfer::linear(from, to, size) }), ())
}

/// # Safety
/// `pattern_size` is the length that the caller passed with `pattern`.
pub unsafe fn fill(
    enqueue: Enqueue,
    kind: cl_command_type,
    to: usize,
    pattern: &Array<u8>,
    pattern_size: usize,
    size: usize,
) -> Result {
    if size > 0 {
        enqueue.queue.context.shared.check_range(to, size, "the destination")?;
    }
    // SAFETY: by the caller, who also lends the range until the command ends.
    let fill = unsafe { Fill::new(to, size, pattern_for(pattern, pattern_size, to, size)?) };
    enqueue.submit(kind, Command::Fill(fill), ())
}
