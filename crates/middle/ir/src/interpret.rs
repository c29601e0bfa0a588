//! The interpreter: the oracle that compiled code is compared with.
//!
//! It runs one work-item at a time, until the item returns or must wait for others. It shares no
//! code with the vectorizer, and checks every access. Elements are limited to 128 bits.

mod arithmetic;
mod collective;
mod group;
mod item;
mod memory;
mod program;
mod ranks;

pub use collective::{Member, collective_results};
pub use memory::Memory;

use crate::{Grid, Kernel, Service, Value};

/// What a kernel is run with.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The work-items to run.
    pub grid: Grid,
    /// The argument block. Its pointers are addresses in the [`Memory`].
    pub arguments: &'a [u8],
    /// The size of all local arguments together.
    pub local_argument_bytes: u64,
    /// The address of the program's variables, if it has any.
    pub variables: u64,
    /// How many instructions the whole launch may execute.
    pub fuel: u64,
}

/// Answers [`Service::Print`] and [`Service::AssertFail`], given their operands.
pub type Host<'a> = &'a mut dyn FnMut(Service, &[u64], &Memory) -> i64;

/// Why a launch stopped, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: error: {fault}, in work-item {item:?}")]
pub struct Trap {
    /// What went wrong.
    pub fault: Fault,
    /// `FILE:LINE:COL` if the instruction has a location, and otherwise its name in the IR.
    pub place: String,
    /// The work-item's global id.
    pub item: [u64; 3],
}

/// What a work-item can do wrong.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("out-of-bounds: {bytes} bytes at offset {offset} of `{allocation}`, which has {size}")]
    OutOfBounds { allocation: String, size: u64, offset: i64, bytes: u64 },
    #[error("out-of-bounds: the address {0:#x} is in no object")]
    WildAddress(u64),
    #[error("read-only: a store to `{0}`")]
    ReadOnly(String),
    #[error("barrier-divergence: work-item {0:?} of the group does not wait here")]
    BarrierDivergence([u64; 3]),
    #[error("broadcast: the index {0} is outside the group, or is not the same for all")]
    Broadcast(u32),
    #[error("out-of-fuel: the launch has used up its instructions")]
    OutOfFuel,
    #[error("unsupported: the interpreter has no {0}")]
    Unsupported(&'static str),
}

impl Trap {
    fn new(kernel: &Kernel, fault: Fault, at: Value, item: [u64; 3]) -> Self {
        let place = match kernel.function[at].location {
            Some(at) => format!("{}:{}:{}", kernel.files[at.file], at.line, at.column),
            None => format!("{}:{at}", kernel.name),
        };
        Self { fault, place, item }
    }
}

/// Runs every group of a [verified](crate::verify) kernel, in rising order.
///
/// Private and local memory start as zeros. The kernel's own objects are gone from `memory`
/// when this returns.
pub fn interpret(
    kernel: &Kernel,
    launch: &Launch,
    memory: &mut Memory,
    host: Host,
) -> Result<(), Trap> {
    let program = program::Program::new(kernel, launch.grid.offset)?;
    let allocations = memory.allocations();
    let mut machine = group::Machine::new(&program, launch, memory, host);
    let [width, height, depth] = launch.grid.groups();
    let result = (0..depth)
        .flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
        .try_for_each(|group| machine.run_group(group));
    memory.truncate(allocations);
    result
}
