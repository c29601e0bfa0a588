//! The vectorizer. This crate is internal to Lockstep and has no stable API.
//!
//! [`vectorize`] turns the code of one work-item into a function that runs whole groups on one
//! thread, with work-items as the lanes of vectors. It takes any kernel, in these steps:
//!
//! 1. Each work-item's own vectors are split, and addresses get 32-bit offsets (`transform`).
//! 2. The kernel is cut into regions, at its barriers and where it waits (`regions`).
//! 3. Each value gets a shape, and each block a place in a schedule (`analysis`).
//! 4. Each region becomes loops over the group, a tile of vectors at a time (`tiling`, `emit`).
//!
//! An explicit kernel keeps its own vectors, and has one lane.

#![forbid(unsafe_code)]

mod analysis;
mod emit;
mod frame;
mod layout;
mod machine;
mod regions;
mod remarks;
mod tiling;
mod transform;

use lockstep_ir::{Dim, Facts, Function, Kernel, Op, Storage};
use lockstep_passes::instructions;
use lockstep_passes::origins::{Origins, Root};
use lockstep_passes::tidy::tidy;

pub use crate::analysis::buffers::{BufferUse, buffer_uses};
pub use crate::frame::{Context, Frame, MAX_PRIVATE_BYTES, Scratch};
use crate::layout::Layout;
pub use crate::layout::Reach;
pub use crate::machine::Machine;
use crate::regions::Regions;
pub use crate::remarks::{Cause, Finding, Remark, Way};
use crate::transform::interleave::{Granules, choose_granules, interleave};
use crate::transform::{addresses, axes, pauses, prefetch, queries, split};

/// How much cheaper lanes must be along another dimension than along the one that the user put first.
const EXCHANGE_GAIN: f64 = 1.25;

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
            is_thorough: true,
            is_hot: true,
        }
    }
}

/// A kernel as code for one thread.
pub struct GroupFunction {
    /// `fn(context: *const Context, scratch: *mut u8, first: u64, end: u64)`: runs the groups with
    /// these linear ids, of which there must be at least one. It names only constant objects.
    pub function: Function,
    /// How it uses the scratch memory.
    pub frame: Frame,
    /// The widest tile, in work-items. Groups that are a multiple of it run fastest.
    pub tile: [u32; 2],
    /// Roughly the instructions for one vector of work-items; unknown if there are loops.
    pub work: Option<u64>,
    /// Work-items in a vector.
    pub lanes: u32,
    /// The dimension that lanes run along. The caller exchanges it with the first in the grid.
    pub axis: Dim,
    /// With [`Options::is_hot`], it would be other code.
    pub is_held_back: bool,
    /// The reason for `lanes`.
    pub why_lanes: &'static str,
    /// What became of the kernel's operations.
    pub remarks: Vec<Remark>,
    /// Those of [`Facts::sized_buffers`] whose size the code relies on.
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
}

/// Vectorizes a kernel for the launches of which `facts` hold.
pub fn vectorize(
    kernel: &Kernel,
    facts: &Facts,
    options: &Options,
) -> Result<GroupFunction, Error> {
    check(kernel)?;
    let mut function = match kernel.is_explicit {
        true => kernel.function.clone(),
        false => split::split_vectors(&kernel.function),
    };
    let first_variable = cranelift_entity::EntityRef::new(0);
    lockstep_passes::promote::promote_variables(&mut function, first_variable);
    function.variables.clear();
    tidy(&mut function);

    prefetch::prefetch_far_strides(&mut function);
    pauses::add_pauses(&mut function);

    let arrange = |axis: Dim, options: &Options| {
        let function = axes::exchanged(&function, axis);
        let layout = Layout::choose(&function, kernel, facts, options, axis);
        Arrangement::new(function, kernel, layout, &options.machine)
    };
    let mut best = arrange(0, options);
    for axis in [1, 2].into_iter().filter(|_| !kernel.is_explicit) {
        let is_long = options.reach[usize::from(axis)] != Reach::One;
        if is_long && options.is_thorough && axes::may_exchange(&function, axis) {
            let other = arrange(axis, options);
            if other.as_lane * EXCHANGE_GAIN < best.as_lane {
                best = other;
            }
        }
    }
    if best.layout.is_free && best.alone < best.as_lane {
        best = arrange(best.layout.axis, &Options { lanes: Some(1), ..*options });
        best.layout.why_lanes = "gathers would cost more than running work-items one by one";
    }
    let Arrangement { layout, granules, regions, .. } = &best;
    Ok(emit::group_function(kernel, layout, granules, regions, &options.machine))
}

fn check(kernel: &Kernel) -> Result<(), Error> {
    let private = kernel.objects.values().filter(|object| object.storage == Storage::Private);
    let bytes = private.fold(0u64, |sum, object| sum.saturating_add(frame::pitch(object)));
    if bytes > MAX_PRIVATE_BYTES {
        return Err(Error::PrivateMemory(bytes));
    }
    let mut ops = instructions(&kernel.function).map(|value| &kernel.function[value].op);
    let is_foreign = |op: &&Op| {
        matches!(
            op,
            Op::Permute
                | Op::Claim
                | Op::StreamStore(_)
                | Op::MaskedLoad(_)
                | Op::MaskedStore(_)
                | Op::Gather(_)
                | Op::Scatter(_)
                | Op::Pause(..)
                | Op::Call
        )
    };
    ops.find(is_foreign).map_or(Ok(()), |op| Err(Error::Operation(format!("{op:?}"))))
}

/// A kernel with its work-items dealt out to lanes, ready to be emitted.
struct Arrangement {
    layout: Layout,
    granules: Granules,
    regions: Regions,
    /// What a work-item costs this way.
    as_lane: f64,
    /// What it would cost without vectors.
    alone: f64,
}

impl Arrangement {
    fn new(mut function: Function, kernel: &Kernel, layout: Layout, machine: &Machine) -> Self {
        queries::lower_queries(&mut function, &layout);
        let origins = Origins::new(&function);
        let mut granules = Granules::new();
        if layout.lanes > 1 {
            granules = choose_granules(kernel, &function, &origins);
            addresses::narrow_offsets(&mut function, &origins, |root| match root {
                Root::Object(object) => kernel.objects[object].size < Facts::SMALL,
                Root::Buffer(offset) => layout.facts.small_buffers.contains(&offset),
            });
            interleave(&mut function, &granules, layout.lanes);
        }
        tidy(&mut function);
        let regions = Regions::new(function, kernel, &layout, &granules);
        let [as_lane, alone] = regions.costs(kernel, &layout, &granules, machine);
        Self { layout, granules, regions, as_lane, alone }
    }
}
