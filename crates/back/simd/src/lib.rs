//! The vectorizer. This crate is internal to Lockstep and has no stable API.
//!
//! [`vectorize`] turns the code of one work-item into a function that runs whole groups on one
//! thread, with work-items as the lanes of vectors. It takes any kernel. `pipeline.rs` lists its stages.
//!
//! With one lane, a work-item keeps its own vectors.

#![forbid(unsafe_code)]

mod analysis;
mod choice;
mod control;
mod cost_table;
mod expand;
mod frame;
mod layout;
mod machine;
mod pipeline;
mod plan;
mod predicate;
mod regions;
mod remarks;
mod rivals;
mod strategy;
mod trace;
mod transform;
mod vectors;
mod widen;
mod wrap;

use lockstep_ir::{Function, Location, VerifyError};

pub use crate::analysis::buffers::{BufferUse, buffer_uses};
pub use crate::cost_table::CostTable;
pub use crate::frame::{Frame, LaunchContext, MAX_PRIVATE_BYTES};
pub use crate::layout::Reach;
pub use crate::machine::Machine;
pub use crate::pipeline::vectorize;
pub use crate::plan::Tile;
pub use crate::remarks::{Cause, Finding, Pattern, Remark};
pub use crate::rivals::Rival;
pub use crate::strategy::Strategy;
pub use crate::trace::{Output, Trace};
pub use crate::transform::settle::{CopyRecord, settle_copies};

/// The choices that are not the kernel's.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// What the code is for.
    pub machine: Machine,
    /// Work-items in a vector: a power of two up to 64. By default it is chosen per kernel.
    /// A kernel that uses sub-groups always has one sub-group a vector.
    pub lanes: Option<u32>,
    /// What to tune for while the local size is unknown.
    pub reach: [Reach; 3],
    /// How many work-items of the launch there are for each thread.
    pub share: Reach,
    /// The choices that have been made by measurement.
    pub strategy: Strategy,
    /// The code will run for long enough to repay several times the compile time.
    pub is_thorough: bool,
    /// It has already run for that long, so even very large code repays.
    pub is_hot: bool,
}

impl Options {
    /// For the best code for long rows.
    pub fn new(machine: Machine) -> Self {
        Self {
            machine,
            lanes: None,
            reach: [Reach::Long, Reach::One, Reach::One],
            share: Reach::Long,
            strategy: Strategy::default(),
            is_thorough: true,
            is_hot: true,
        }
    }
}

/// A kernel as code for one thread.
pub struct GroupFunction {
    /// `fn(context: *const LaunchContext, scratch: *mut u8, first: u64, end: u64)`: runs the groups with
    /// these linear ids, of which there must be at least one. It names only constant objects.
    pub function: Function,
    /// How it is launched.
    pub frame: Frame,
    /// Roughly the instructions for one vector of work-items; unknown if there are loops.
    pub work: Option<u64>,
    /// With [`Options::is_hot`], it would be other code.
    pub is_held_back: bool,
    /// It runs one work-item at a time, whose loops are left for LLVM to vectorize.
    pub has_own_loops: bool,
    /// The choices that lead to it.
    pub strategy: Strategy,
    /// Those that may be faster, the most promising first.
    pub rivals: Vec<Rival>,
    /// The reason for its number of lanes.
    pub why_lanes: &'static str,
    /// The names of the local arrays that it stores by columns.
    pub transposed: Vec<String>,
    /// Where the loads are that panels serve.
    pub packed: Vec<Option<Location>>,
    /// What became of the kernel's operations.
    pub remarks: Vec<Remark>,
    /// Those of [`lockstep_ir::Facts::sized_buffers`] whose size the code relies on.
    pub sized_buffers: Vec<u32>,
}

/// Why a kernel cannot be vectorized.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The limit is [`MAX_PRIVATE_BYTES`].
    #[error("a work-item needs {0} bytes of private memory, but the limit is {MAX_PRIVATE_BYTES}")]
    PrivateMemory(u64),
    /// Only the vectorizer itself emits these.
    #[error("a work-item's code cannot hold {0}")]
    Operation(String),
    /// A fault in the vectorizer, which is only looked for if [`Trace::verifies`].
    #[error("the stage `{stage}` of the vectorizer broke a rule: {fault}")]
    #[allow(missing_docs)]
    Stage { stage: &'static str, fault: Box<VerifyError> },
}
