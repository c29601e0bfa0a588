//! Memory that the user holds by address: what SVM and Intel's unified shared memory have in common.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use lockstep_runtime::{self as runtime, Allocation, Command, Fill, Transfer, lock};
use opencl_sys::{self as cl, cl_command_type};

use crate::boundary::{Array, Ref};
use crate::context::Context;
use crate::device::Device;
use crate::enqueue::Enqueue;
use crate::error::Result;
use crate::transfer::{check_apart, check_pointer, pattern_for};

/// A context's allocations, by address.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, (Block, Allocation)>>);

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
        let blocks = lock(&self.0);
        let (block, _) = blocks.range(..=address).next_back()?.1;
        block.range.contains(&address).then(|| block.clone())
    }

    /// Forgets the allocation that starts at `address`. Dropping the result frees it.
    pub fn take(&self, address: usize) -> Result<Allocation> {
        let (_, allocation) = lock(&self.0).remove(&address).ok_or_else(|| {
            error!(
                CL_INVALID_VALUE,
                "{address:#x} is not the start of an allocation of the context"
            )
        })?;
        Ok(allocation)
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
    let home = device.as_ref().map(|device| device.runtime).or(context.gpu());
    let reach = match kind {
        cl::CL_MEM_TYPE_HOST_INTEL => runtime::Kind::Host,
        cl::CL_MEM_TYPE_DEVICE_INTEL => runtime::Kind::Device,
        _ => runtime::Kind::Shared,
    };
    let allocation =
        Allocation::on(home.unwrap_or_else(runtime::Device::cpu), reach, size, align as usize)
            .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}"))?;
    let address = allocation.address();
    let block = Block { range: address..address + size, kind, device, flags };
    lock(&context.shared.0).insert(address, (block, allocation));
    Ok(address)
}

/// Frees the allocation at `address`, if that is not null, once the commands now in flight have
/// ended: through stored pointers any of them may reach it. Gives the event of that moment.
pub fn free(context: &Context, address: usize) -> Result<Option<runtime::Event>> {
    if address == 0 {
        return Ok(None);
    }
    let allocation = context.shared.take(address)?;
    let users = context.unfinished();
    Ok((!users.is_empty()).then(|| runtime::Event::after_all(&users, Box::new(allocation))))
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
