//! The memory that a program has from CUDA, or has told it of.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use lockstep_runtime::{Allocation, MemoryKind, lock};

use crate::device::{self, Context};
use crate::error::{Error, Out, Result, answer, code, require};
use crate::operation::Operation;
use crate::stream;

/// What CUDA promises.
const ALIGNMENT: usize = 256;

/// By their addresses.
static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());

/// The values of `cudaMemoryType`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Host = 1,
    Device = 2,
    Managed = 3,
}

#[derive(Clone)]
pub struct Block {
    pub addresses: Range<usize>,
    pub kind: Kind,
    context: &'static Context,
    owner: Owner,
}

#[derive(Clone)]
enum Owner {
    Program(Arc<Allocation>),
    /// The program's own memory.
    Registered,
    /// A variable of a module.
    Module,
}

pub fn block_holding(address: usize) -> Option<Block> {
    let blocks = lock(&BLOCKS);
    let (_, block) = blocks.range(..=address).next_back()?;
    block.addresses.contains(&address).then(|| block.clone())
}

pub fn allocate(context: &Context, kind: Kind, size: usize) -> Result<Arc<Allocation>> {
    let kind = match kind {
        Kind::Host => MemoryKind::Host,
        Kind::Device => MemoryKind::Device,
        Kind::Managed => MemoryKind::Shared,
    };
    Ok(Arc::new(Allocation::unified(context.device, kind, size, ALIGNMENT)?))
}

fn add(context: &'static Context, kind: Kind, addresses: Range<usize>, owner: Owner) {
    lock(&BLOCKS).insert(addresses.start, Block { addresses, kind, context, owner });
}

/// Lets copies and queries know a variable.
pub fn add_variable(context: &'static Context, kind: Kind, addresses: Range<usize>) {
    add(context, kind, addresses, Owner::Module);
}

pub fn remove_variable(address: usize) {
    lock(&BLOCKS).remove(&address);
}

pub fn free_all(context: &Context) {
    let stays =
        |it: &Block| it.context.number != context.number || matches!(it.owner, Owner::Module);
    lock(&BLOCKS).retain(|_, block| stays(block));
}

/// Forgets what the program has allocated at an address, as pinned memory or not.
fn take(address: usize, is_host: bool) -> Result<(&'static Context, Arc<Allocation>)> {
    let mut blocks = lock(&BLOCKS);
    match blocks.get(&address).cloned() {
        Some(Block { owner: Owner::Program(memory), kind, context, .. })
            if (kind == Kind::Host) == is_host =>
        {
            blocks.remove(&address);
            Ok((context, memory))
        }
        _ => Err(Error::InvalidValue),
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_allocate(mut address: Out<usize>, size: usize, kind: c_int) -> c_int {
    address.iter_mut().for_each(|address| **address = 0);
    answer(address, || {
        let mut kinds = [Kind::Host, Kind::Device, Kind::Managed].into_iter();
        let kind = kinds.find(|&it| it as c_int == kind).ok_or(Error::InvalidValue)?;
        let context = device::current()?;
        if size == 0 {
            return Ok(0);
        }
        let memory = allocate(context, kind, size)?;
        let start = memory.address();
        add(context, kind, start..start + size, Owner::Program(memory));
        Ok(start)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_free(address: usize, is_host: c_int) -> c_int {
    code(|| {
        let current = device::current()?;
        if address == 0 {
            return Ok(());
        }
        let (context, _memory) = take(address, is_host != 0)?;
        // Any device may be using it.
        device::contexts().iter().for_each(|other| _ = other.synchronize());
        current.check().and(context.check())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_free_after(address: usize, stream: usize) -> c_int {
    code(|| {
        let stream = stream::find(stream)?;
        if address == 0 {
            return Ok(());
        }
        // SAFETY: it reaches nothing.
        unsafe { stream.enqueue(&Arc::new(Operation::Free(take(address, false)?.1))) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_register_memory(address: usize, size: usize) -> c_int {
    code(|| {
        let end = address.checked_add(size).filter(|_| address != 0 && size != 0);
        let end = end.ok_or(Error::InvalidValue)?;
        let overlapping = lock(&BLOCKS).range(..end).next_back().map(|(_, block)| block.clone());
        match overlapping.filter(|block| block.addresses.end > address).map(|block| block.owner) {
            Some(Owner::Registered) => Err(Error::HostMemoryAlreadyRegistered),
            Some(_) => Err(Error::InvalidValue),
            None => {
                device::current().map(|it| add(it, Kind::Host, address..end, Owner::Registered))
            }
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_unregister_memory(address: usize) -> c_int {
    code(|| {
        let block = lock(&BLOCKS).get(&address).cloned().ok_or(Error::HostMemoryNotRegistered)?;
        require(matches!(block.owner, Owner::Registered), Error::InvalidValue)?;
        lock(&BLOCKS).remove(&address);
        block.context.synchronize()
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_describe(
    address: usize,
    kind: &mut c_int,
    device: &mut c_int,
    is_reached: &mut c_int,
) -> c_int {
    code(|| {
        device::current()?;
        let describe = |Block { kind, context, owner, .. }| {
            let is_reached =
                !matches!(owner, Owner::Registered) || context.device.limits().is_in_process;
            (kind as c_int, context.number as c_int, is_reached.into())
        };
        // That is CUDA's number for no device.
        (*kind, *device, *is_reached) = block_holding(address).map_or((0, -2, 0), describe);
        Ok(())
    })
}
