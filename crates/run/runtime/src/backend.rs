//! What a kind of hardware gives the runtime.
//!
//! Every device has a [`Backend`]. One with memory of its own is a *card*, and has a
//! [`CardBackend`]. The graph, the moves of buffers and the interfaces know only these.

pub(crate) mod cpu;
pub(crate) mod nvidia;
pub(crate) mod simulated;

use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;

use lockstep_codegen::Error;
use lockstep_codegen::gpu::Lack;
use lockstep_module::{Prepared, Signature};

use crate::{
    Arguments, Command, CompileError, Device, DeviceKind, Failure, Fill, Hardware, Kernel,
};
use crate::{LaunchGrid, MemoryKind, Transfer};

/// What a device can take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// What it reports to be.
    pub kind: DeviceKind,
    /// See [`Device::preference`].
    pub(crate) preference: u64,
    /// Its kernels are code of the process: they reach all its memory, and run on its threads.
    pub is_in_process: bool,
    /// The most work-items in a group.
    pub group_size: u64,
    /// The most in each of a group's dimensions.
    pub group_extent: [u64; 3],
    /// The most local memory that a launch may use.
    pub local_bytes: u64,
    /// The most bytes of arguments.
    pub argument_bytes: u32,
    /// The size of the sub-groups of a kernel that asks for none.
    pub usual_sub_group_size: u32,
    /// The largest that one may ask for.
    pub largest_sub_group_size: u32,
    /// How it is best given a reduction.
    pub reduction: ReductionCut,
}

/// How a reduction over a range is cut into groups. That decides how floats round, so it depends on
/// the kind of hardware and not on its size.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug)]
pub struct ReductionCut {
    pub items: u64,
    pub usual_groups: u64,
    pub most_groups: u64,
}

/// A launch that a back end is to plan.
pub(crate) struct Order<'a, 'b> {
    pub device: Device,
    pub kernel: &'a Kernel,
    pub arguments: Cow<'a, Arguments>,
    pub grid: &'b LaunchGrid,
    /// The size of the user's own memory at an address, where the caller knows it.
    pub borrowed: &'b dyn Fn(usize) -> Option<usize>,
}

pub(crate) trait Backend: Sync {
    fn limits(&self) -> &Limits;
    fn hardware(&self) -> &Hardware;
    /// What its code is made for, in words.
    fn code_name(&self) -> String;
    /// Of a device whose commands may each take `threads` of the host's.
    fn compute_units(&self, threads: usize) -> usize;
    fn vector_bytes(&self) -> u32;
    /// How much more memory it could give now, where that is known.
    fn free_bytes(&self) -> Option<u64>;
    fn max_allocation(&self) -> u64;
    /// What a kernel needs that it lacks.
    fn lack(&self, signature: &Signature) -> Option<Lack>;
    /// A size of group that divides the global size.
    fn suggest_local_size(&self, global: [u64; 3], threads: usize) -> [u64; 3];
    /// The kernel with its calls inlined.
    fn prepare<'a>(
        &'static self,
        device: Device,
        kernel: &'a Kernel,
    ) -> Result<&'a Prepared, Error>;
    /// Compiles the kernel if no variant fits the launch yet.
    fn plan<'a>(&'static self, order: Order<'a, '_>) -> Result<Command<'a>, CompileError>;
}

pub(crate) trait CardBackend: Backend {
    /// The address of one byte or more, and what frees them when it is dropped.
    fn allocate(&'static self, kind: MemoryKind, size: usize) -> Result<(usize, Block), Failure>;
    fn open_stream(&'static self) -> Result<Box<dyn Stream>, Failure>;
}

pub(crate) type Block = Box<dyn Any + Send + Sync>;

/// A line of work on a card. Each method returns once its work is in line.
pub(crate) trait Stream: Any + Send + Sync {
    /// Either side may be anywhere, also on another card of the same back end.
    fn copy(&self, transfer: &Transfer) -> Result<(), Failure>;
    fn fill(&self, fill: &Fill) -> Result<(), Failure>;
    /// Starts to bring shared memory closer.
    fn prefetch(&self, addresses: Range<usize>) -> Result<(), Failure>;
    /// A mark at the end of the line. One that takes the time costs more.
    fn mark(&self, is_timed: bool) -> Result<Box<dyn Mark>, Failure>;
    /// Moves one of its own marks there.
    fn move_mark(&self, mark: &dyn Mark) -> Result<(), Failure>;
    /// Whether all of its work is done. After an error, the card takes no more.
    fn is_idle(&self) -> Result<bool, Failure>;
    /// Returns when it is.
    fn finish(&self) -> Result<(), Failure>;
}

/// A place in a stream.
pub(crate) trait Mark: Any + Send {
    /// Whether the work before it is done. After an error, the card takes no more.
    fn is_reached(&self) -> Result<bool, Failure>;
    /// The nanoseconds from one timed mark that has been reached to this one.
    fn since(&self, earlier: &dyn Mark) -> Option<u64>;
}

/// A kernel that is loaded on a card, with its arguments. It is kept until it has run.
pub(crate) trait LoadedLaunch: Send + Sync {
    /// Puts it into a stream of its card.
    fn start(&self, stream: &dyn Stream, arguments: &Arguments) -> Result<(), Failure>;
    /// Whether it is expected to take some tens of microseconds at most.
    fn is_brief(&self) -> bool;
    /// Does what is left to the host once it has run, such as printing.
    fn finish(&self) -> Result<(), Failure>;
}

/// A launch on a card.
pub struct CardLaunch {
    pub(crate) loaded: Box<dyn LoadedLaunch>,
    /// It also keeps the variables alive.
    pub(crate) kernel: Kernel,
    pub(crate) arguments: Arguments,
    pub(crate) may_wait: bool,
}

/// A stream or a mark that a back end gets back, as its own type.
fn own<T: Any>(given: &dyn Any) -> Result<&T, Failure> {
    given.downcast_ref().ok_or(Failure::Internal)
}
