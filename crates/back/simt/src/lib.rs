//! Turns a kernel into the code of one GPU thread. This crate is internal to Lockstep and has no
//! stable API.
//!
//! The result is kernel IR in which only what the hardware has is left. A *warp* is the threads
//! that the hardware runs together, and a set of them is an integer with a bit for each.
//!
//! | Operation | Operands | Meaning |
//! |---|---|---|
//! | `Query(LocalId)`, `Query(GroupId)` | | The hardware's ids, as `i32`s |
//! | `Collective(SubGroup, Shuffle)` | `word, lane, members` | The word of that lane of the warp |
//! | `Collective(SubGroup, Ballot)` | `bit, members` | A set that has the members whose bit is set |
//! | `Collective(SubGroup, Reduce)` | `word, members` | Only if [`Warp::reduces`] |
//! | `Collective(SubGroup, TileProduct)` | | As in a kernel |
//! | `Barrier(SubGroup)` | `members` | They wait for each other |
//! | `Barrier(Group)`, `Fence`, `Host(AddressSpace)` | | As in a kernel |
//! | `Atomic` | | Always relaxed, with fences beside it |
//!
//! A load from `Space::Constant` reads memory that does not change during the launch.

#![forbid(unsafe_code)]

mod atomics;
mod collectives;
mod context;
pub mod log;
mod memory;
mod reconverge;

use lockstep_ir::{Facts, Function, Kernel, Language, Op};
use lockstep_passes::rewrite;
use lockstep_passes::tidy::{remove_dead_code, tidy};

use crate::collectives::Collectives;
pub use crate::collectives::MEETING_BYTES;
use crate::context::Frame;
pub use crate::context::LaunchContext;
use crate::memory::Memories;
pub use crate::memory::Memory;

/// How a GPU runs threads together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Warp {
    /// 32 or 64 threads.
    pub size: u32,
    /// Threads that part ways may stay apart, unless the code makes them meet.
    pub drifts: bool,
    /// One instruction combines the 32-bit integers of any of its threads.
    pub reduces: bool,
}

/// The choices that are not the kernel's.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// What the code is for.
    pub warp: Warp,
    /// The size of the argument block.
    pub argument_bytes: u32,
    /// Threads beyond the end of the launch may be started, and must do nothing.
    pub has_surplus: bool,
    /// More local memory than this must be asked for by the launch.
    pub max_declared_bytes: u64,
}

/// A kernel as the code of one thread.
pub struct ThreadFunction {
    /// The parameters of its entry are the addresses of `memories`.
    pub function: Function,
    /// All that it can name.
    pub memories: Vec<Memory>,
    /// How much of [`Memory::Launched`] it needs for itself, before the local arguments.
    pub launched_bytes: u64,
}

/// Lowers a kernel for the launches of which `facts` hold. Its sub-groups must fit in a warp.
pub fn lower(kernel: &Kernel, facts: &Facts, options: &Options) -> ThreadFunction {
    let mut function = kernel.function.clone();
    tidy(&mut function);
    memory::mark_constant_loads(&mut function, facts);
    let may_return_early = Language::of(&kernel.name) == Language::Cuda;
    let gatherings = reconverge::gather(&mut function, options.warp, may_return_early);

    let memories = Memories::new(&mut function, kernel, options);
    let frame = Frame::new(memories.parameters, facts, options);
    let collectives = Collectives {
        frame: &frame,
        warp: options.warp,
        sub_group_size: kernel.sub_group_size,
        gatherings,
        meeting: memories.meeting,
    };
    rewrite(&mut function, |b, value| {
        let inst = b.function[value].clone();
        match inst.op {
            Op::Argument(offset) => Some(frame.argument(b, inst.ty, offset)),
            Op::Address(object) => Some(memories.address(b, &frame, object)),
            Op::Query(query) => Some(frame.query(b, query, kernel.sub_group_size)),
            Op::Barrier(..) | Op::Collective(..) => collectives.lower(b, value),
            Op::Atomic(..) => Some(atomics::lower(b, &inst)),
            Op::Host(service) => log::record(b, &frame, service, &inst.args),
            _ => None,
        }
    });
    if options.has_surplus {
        frame.turn_away_surplus(&mut function);
    }
    remove_dead_code(&mut function);
    ThreadFunction { function, launched_bytes: memories.launched_bytes, memories: memories.list }
}
