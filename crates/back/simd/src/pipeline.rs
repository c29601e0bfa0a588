//! The stages of the vectorizer, in their order. `tests/stages` has a file of examples for each.
//!
//! | Stage | What it does | Dialect |
//! |---|---|---|
//! | `split` | Splits a work-item's own vectors into scalars | `Item` |
//! | `promote` | Turns variables into values | `Item` |
//! | `prefetch` | Fetches ahead in loops that stride over the launch | `Item` |
//! | `pause` | Lets others run while a work-item waits | `Paused` |
//! | `exchange` | Makes the dimension of the lanes the first | `Paused` |
//! | `queries` | Expresses ids by the few that the loops provide | `Paused` |
//! | `narrow` | Gives accesses to small objects 32-bit offsets | `Paused` |
//! | `interleave` | Lays private arrays out by lane | `Paused` |
//! | `cut` | Makes a function of each region between barriers | `Paused` |
//! | `unroll` | Unrolls a work-item's walk along its own row | `Paused` |
//! | `coalesce` | Joins accesses to neighbouring bytes | `Paused` |
//! | `plan` | Chooses each region's tiles, and each access's form | Tables |
//! | `predicate` | Turns divergent branches into masks | `Masked` |
//! | `widen` | Makes vectors, with a copy for each of the tile | `Vector` |
//! | `expand` | Writes each access, atomic and collective in its form | `Tile` |
//! | `wrap` | Writes the loops over groups and tiles | `Group` |
//!
//! Those from `exchange` to `coalesce` run for each way to deal work-items to lanes that is tried.

use cranelift_entity::EntityRef;
use lockstep_ir::{Cfg, Dialect, Dim, Facts, Function, Kernel, Storage, Variable};
use lockstep_passes::instructions;
use lockstep_passes::loops::Loops;
use lockstep_passes::promote::promote_variables;
use lockstep_passes::roots::Root;
use lockstep_passes::tidy::tidy;

use crate::analysis::indices::Indices;
use crate::expand::expand;
use crate::layout::Layout;
use crate::plan::{Plan, Setting, WorkItemCost, plan};
use crate::predicate::predicate;
use crate::regions::{Cutting, Regions};
use crate::transform::interleave::{Granules, choose_granules, interleave};
use crate::transform::{addresses, axes, pauses, prefetch, queries, split};
use crate::widen::widen;
use crate::wrap::wrap;
use crate::{Error, GroupFunction, MAX_PRIVATE_BYTES, Options, Reach, Trace, frame};

/// How much cheaper lanes must be along another dimension than along the one that the user put first.
const EXCHANGE_GAIN: f64 = 1.25;

/// Vectorizes a kernel for the launches of which `facts` hold.
pub fn vectorize(
    kernel: &Kernel,
    facts: &Facts,
    options: &Options,
    trace: &mut Trace,
) -> Result<GroupFunction, Error> {
    check(kernel)?;
    let options = Options { machine: options.machine.for_code(&kernel.function), ..*options };
    let function = scalar_code(kernel, trace)?;
    let Arrangement { layout, granules, regions, .. } =
        cheapest_arrangement(&function, kernel, facts, &options, trace)?;

    let plan = plan(Setting::new(kernel, &layout, &granules, &regions, &options.machine));
    trace.keep("plan", &plan.bodies);

    Ok(GroupFunction {
        function: vector_code(&plan, trace)?,
        frame: plan.frame,
        work: plan.work(),
        is_held_back: plan.is_held_back,
        why_lanes: layout.why_lanes,
        remarks: plan.remarks(),
        sized_buffers: plan.sized_buffers(),
    })
}

/// The stages that do not depend on the lanes.
fn scalar_code(kernel: &Kernel, trace: &mut Trace) -> Result<Function, Error> {
    let mut function = match kernel.is_explicit {
        true => kernel.function.clone(),
        false => split::split_vectors(&kernel.function),
    };
    trace.after("split", Dialect::Item, [&function])?;

    promote_variables(&mut function, Variable::new(0));
    function.variables.clear();
    tidy(&mut function);
    trace.after("promote", Dialect::Item, [&function])?;

    prefetch::prefetch_far_strides(&mut function);
    trace.after("prefetch", Dialect::Item, [&function])?;

    pauses::add_pauses(&mut function);
    trace.after("pause", Dialect::Paused, [&function])?;
    Ok(function)
}

/// A kernel with its work-items dealt out to lanes, ready to be planned.
struct Arrangement {
    layout: Layout,
    granules: Granules,
    regions: Regions,
    cost: WorkItemCost,
}

/// The stages for lanes that run along `axis`.
fn arrange(
    function: &Function,
    kernel: &Kernel,
    facts: &Facts,
    options: &Options,
    axis: Dim,
    trace: &mut Trace,
) -> Result<Arrangement, Error> {
    let mut function = axes::exchanged(function, axis);
    trace.after("exchange", Dialect::Paused, [&function])?;

    let layout = Layout::choose(&function, kernel, facts, options, axis);
    queries::lower_queries(&mut function, &layout);
    trace.after("queries", Dialect::Paused, [&function])?;

    let mut granules = Granules::new();
    if layout.lanes > 1 {
        let cfg = Cfg::new(&function);
        let indices = Indices::new(&function, &cfg, &Loops::new(&cfg));
        granules = choose_granules(kernel, &function, &indices.roots);
        addresses::narrow_offsets(&mut function, &indices, |root| match root {
            Root::Object(object) => kernel.objects[object].size < Facts::SMALL,
            Root::Buffer(offset) => layout.facts.small_buffers.contains(&offset),
        });
        trace.after("narrow", Dialect::Paused, [&function])?;

        interleave(&mut function, &granules, layout.lanes);
        trace.after("interleave", Dialect::Paused, [&function])?;
    }

    tidy(&mut function);
    let mut cutting = Cutting::new(function, kernel, &layout, &granules);
    trace.after("cut", Dialect::Paused, cutting.functions())?;

    cutting.unroll();
    trace.after("unroll", Dialect::Paused, cutting.functions())?;

    let regions = cutting.coalesce();
    trace.after("coalesce", Dialect::Paused, regions.list.iter().map(|region| &region.function))?;

    let cost =
        Setting::new(kernel, &layout, &granules, &regions, &options.machine).work_item_cost();
    Ok(Arrangement { layout, granules, regions, cost })
}

/// The stages that carry a plan out.
fn vector_code(plan: &Plan, trace: &mut Trace) -> Result<Function, Error> {
    let masked: Vec<_> = plan.bodies.iter().map(|body| predicate(&plan.setting, body)).collect();
    let both = || plan.bodies.iter().zip(&masked);
    trace.after("predicate", Dialect::Masked, masked.iter().map(|code| &code.function))?;
    trace.verify("predicate", || {
        both().try_for_each(|(body, code)| code.verify_branches(body.tile))
    })?;

    let mut bodies: Vec<_> = both().map(|(body, code)| widen(plan, body, code)).collect();
    trace.after("widen", Dialect::Vector, &bodies)?;

    for (body, function) in plan.bodies.iter().zip(&mut bodies) {
        expand(plan, body, function);
    }
    trace.after("expand", Dialect::Tile, &bodies)?;

    let function = wrap(plan, &bodies);
    trace.after("wrap", Dialect::Group, [&function])?;
    Ok(function)
}

/// Tries lanes along each long dimension, and then one work-item at a time.
fn cheapest_arrangement(
    function: &Function,
    kernel: &Kernel,
    facts: &Facts,
    options: &Options,
    trace: &mut Trace,
) -> Result<Arrangement, Error> {
    let mut best = arrange(function, kernel, facts, options, 0, trace)?;
    for axis in [1, 2] {
        let is_long = options.reach[usize::from(axis)] != Reach::One;
        let may_try = is_long && options.is_thorough && !kernel.is_explicit;
        if may_try && axes::may_exchange(function, axis) {
            let other = arrange(function, kernel, facts, options, axis, trace)?;
            if other.cost.as_lane * EXCHANGE_GAIN < best.cost.as_lane {
                best = other;
            }
        }
    }
    if best.layout.is_free && best.cost.alone < best.cost.as_lane {
        let one_lane = Options { lanes: Some(1), ..*options };
        best = arrange(function, kernel, facts, &one_lane, best.layout.axis, trace)?;
        best.layout.why_lanes = "gathers would cost more than running work-items one by one";
    }
    Ok(best)
}

fn check(kernel: &Kernel) -> Result<(), Error> {
    let private = kernel.objects.values().filter(|object| object.storage == Storage::Private);
    let bytes = private.fold(0u64, |sum, object| sum.saturating_add(frame::pitch(object)));
    if bytes > MAX_PRIVATE_BYTES {
        return Err(Error::PrivateMemory(bytes));
    }
    let mut ops = instructions(&kernel.function).map(|value| &kernel.function[value].op);
    let foreign = ops.find(|op| !Dialect::Item.has(op));
    foreign.map_or(Ok(()), |op| Err(Error::Operation(format!("{op:?}"))))
}
