//! The vectorizer. This crate is internal to Lockstep and has no stable API.
//!
//! [`vectorize`] turns the code of one work-item into a function that runs whole groups on one
//! thread, with work-items as the lanes of vectors. It takes any kernel, in these steps:
//!
//! 1. Each work-item's own vectors are split, and addresses get 32-bit offsets (`transform`).
//! 2. The kernel is cut at its barriers into regions (`regions`).
//! 3. Each value gets a shape, and each block a place in a schedule (`analysis`).
//! 4. Each region becomes loops over the group, a tile of vectors at a time (`tiling`, `emit`).

#![forbid(unsafe_code)]

mod analysis;
mod emit;
mod frame;
mod layout;
mod machine;
mod regions;
mod tiling;
mod transform;

use lockstep_ir::{Facts, Function, Kernel, Op, Storage};

use crate::analysis::origins::{Origins, Root};
pub use crate::frame::{Context, Frame, MAX_PRIVATE_BYTES, Scratch};
use crate::layout::Layout;
pub use crate::layout::Rows;
pub use crate::machine::Machine;
use crate::regions::Regions;
use crate::transform::interleave::{Granules, choose_granules, interleave};
use crate::transform::{addresses, instructions, queries, split, tidy::tidy};

/// The choices that are not the kernel's.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// What the code is for.
    pub machine: Machine,
    /// Work-items in a vector: a power of two up to 64. By default it is chosen per kernel.
    /// A kernel that uses sub-groups always has one sub-group a vector.
    pub lanes: Option<u32>,
    /// What to tune for while the local size is unknown.
    pub rows: Rows,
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
    let mut function = split::split_vectors(&kernel.function);
    let first_variable = cranelift_entity::EntityRef::new(0);
    transform::promote::promote_variables(&mut function, first_variable);
    function.variables.clear();
    tidy(&mut function);

    let mut layout = Layout::choose(&function, kernel.sub_group_size, facts, options);
    let (mut regions, mut granules) = cut(function.clone(), kernel, facts, &layout);
    if layout.is_free && regions.prefers_one_lane(kernel, &layout, &granules, &options.machine) {
        layout = Layout::choose(&function, 1, facts, &Options { lanes: Some(1), ..*options });
        (regions, granules) = cut(function, kernel, facts, &layout);
    }
    Ok(emit::group_function(kernel, &layout, &granules, &regions, &options.machine))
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
            Op::MaskedLoad(_) | Op::MaskedStore(_) | Op::Gather(_) | Op::Scatter(_) | Op::Call
        )
    };
    ops.find(is_foreign).map_or(Ok(()), |op| Err(Error::Operation(format!("{op:?}"))))
}

/// Everything before emission that depends on the layout.
fn cut(
    mut function: Function,
    kernel: &Kernel,
    facts: &Facts,
    layout: &Layout,
) -> (Regions, Granules) {
    queries::lower_queries(&mut function, layout);
    let origins = Origins::new(&function);
    let granules = match layout.lanes {
        1 => Granules::new(),
        _ => choose_granules(kernel, &function, &origins),
    };
    if layout.lanes > 1 {
        addresses::narrow_offsets(&mut function, &origins, |root| match root {
            Root::Object(object) => kernel.objects[object].size < Facts::SMALL,
            Root::Buffer(offset) => facts.small_buffers.contains(&offset),
        });
        interleave(&mut function, &granules, layout.lanes);
    }
    tidy(&mut function);
    (Regions::new(function, kernel, layout, &granules), granules)
}
