//! The stages of the vectorizer, in their order. `tests/stages` has a file of examples for each.
//!
//! | Stage | What it does | Dialect |
//! |---|---|---|
//! | `split` | Splits a work-item's own vectors into scalars, unless it runs alone | `Item` |
//! | `guards` | Parts the tests on ids that LLVM has joined | `Item` |
//! | `promote` | Turns variables into values | `Item` |
//! | `prefetch` | Fetches ahead in loops that stride over the launch | `Item` |
//! | `pause` | Lets others run while a work-item waits | `Paused` |
//! | `exchange` | Makes the dimension of the lanes the first | `Paused` |
//! | `refill` | Lets a lane that has left a loop take the next work-item | `Paused` |
//! | `queries` | Expresses ids by the few that the loops provide | `Paused` |
//! | `pack` | Copies what all rows read in a loop into panels | `Paused` |
//! | `narrow` | Gives accesses to small objects 32-bit offsets | `Paused` |
//! | `interleave` | Lays private arrays out by lane | `Paused` |
//! | `columns` | Stores local arrays by columns | `Paused` |
//! | `cut` | Makes a function of each region between barriers | `Paused` |
//! | `unroll` | Unrolls a work-item's walk along its own row | `Paused` |
//! | `turns` | Copies a striding loop for the turns that all lanes take | `Paused` |
//! | `coalesce` | Joins accesses to neighbouring bytes | `Paused` |
//! | `sides` | Loads both sides of a choice between addresses | `Paused` |
//! | `plan` | Chooses each region's tiles, and each access's form | Tables |
//! | `predicate` | Turns divergent branches into masks | `Masked` |
//! | `widen` | Makes vectors, with a copy for each of the tile | `Vector` |
//! | `expand` | Writes each access, atomic and collective in its form | `Tile` |
//! | `wrap` | Writes the loops over groups and tiles | `Group` |
//!
//! Those from `exchange` to `sides` run for each way to deal work-items to lanes that is tried.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use lockstep_ir::{Cfg, Dialect, Facts, Function, Kernel, Storage, Variable};
use lockstep_passes::instructions;
use lockstep_passes::loops::Loops;
use lockstep_passes::promote::promote_variables;
use lockstep_passes::roots::Root;
use lockstep_passes::tidy::tidy;

use crate::analysis::indices::Indices;
use crate::choice::{Arrangement, choose};
use crate::expand::expand;
use crate::layout::Layout;
use crate::plan::{Plan, Setting, plan};
use crate::predicate::predicate;
use crate::regions::Cutting;
use crate::rivals::rivals;
use crate::transform::interleave::{Granules, choose_granules, interleave};
use crate::transform::pack::Packing;
use crate::transform::{
    addresses, axes, columns, guards, pauses, prefetch, queries, refill, split,
};
use crate::widen::widen;
use crate::wrap::wrap;
use crate::{Error, GroupFunction, MAX_PRIVATE_BYTES, Options, Strategy, Trace, frame};

/// Vectorizes a kernel for the launches of which `facts` hold.
pub fn vectorize(
    kernel: &Kernel,
    facts: &Facts,
    options: &Options,
    trace: &mut Trace,
) -> Result<GroupFunction, Error> {
    check(kernel)?;
    let Strategy { gathers, shares_buffers, .. } = options.strategy;
    let machine = gathers.map_or(options.machine, |it| options.machine.with_gathers(it));
    let options = Options { machine, ..*options };
    let chosen = choose(kernel, facts, &options, trace)?;
    let Arrangement { kernel, layout, granules, regions, transposable, packable, .. } =
        &chosen.best;

    let plan = plan(Setting::new(kernel, layout, granules, regions, &machine));
    trace.keep("plan", &plan.bodies);

    let strategy = Strategy { gathers, shares_buffers, ..layout.strategy() };
    Ok(GroupFunction {
        function: vector_code(&plan, trace)?,
        frame: plan.frame,
        work: plan.work(),
        is_held_back: plan.is_held_back,
        has_own_loops: plan.has_own_loops(),
        strategy,
        rivals: if options.is_thorough { rivals(&chosen, &plan, strategy) } else { vec![] },
        why_lanes: layout.why_lanes,
        transposed: if layout.transposes { transposable.clone() } else { Vec::new() },
        packed: if layout.packs { packable.clone() } else { Vec::new() },
        remarks: plan.remarks(),
        sized_buffers: plan.sized_buffers(),
    })
}

/// The stages that do not depend on the lanes.
pub(crate) fn item_code(
    kernel: &Kernel,
    keeps_vectors: bool,
    trace: &mut Trace,
) -> Result<Function, Error> {
    let mut function = match keeps_vectors {
        true => kernel.function.clone(),
        false => split::split_vectors(&kernel.function),
    };
    trace.after("split", Dialect::Item, [&function])?;

    guards::part_guards(&mut function);
    trace.after("guards", Dialect::Item, [&function])?;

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

/// The stages for one layout.
pub(crate) fn arrange<'a>(
    function: &Function,
    kernel: &'a Kernel,
    mut layout: Layout,
    options: &Options,
    trace: &mut Trace,
) -> Result<Arrangement<'a>, Error> {
    let machine = &options.machine;
    let mut function = axes::exchanged(function, layout.axis);
    trace.after("exchange", Dialect::Paused, [&function])?;

    let mut kernel = Cow::Borrowed(kernel);
    if layout.refills {
        refill::refill_lanes(&mut function, kernel.to_mut());
        trace.after("refill", Dialect::Paused, [&function])?;
    }

    queries::lower_queries(&mut function, &layout);
    trace.after("queries", Dialect::Paused, [&function])?;

    let packing = Packing::find(&function, &kernel, &layout);
    layout.packs = !packing.is_empty() && options.strategy.packs.unwrap_or(packing.surely_pays());
    let packable = packing.locations(&function);
    if layout.packs {
        packing.pack(&mut function, kernel.to_mut());
        trace.after("pack", Dialect::Paused, [&function])?;
    }

    let (granules, transposable) = match layout.lanes {
        1 => Default::default(),
        _ => lay_out_memory(&mut function, &kernel, &layout, trace)?,
    };

    tidy(&mut function);
    let mut cutting = Cutting::new(function, &kernel, &layout, &granules);
    trace.after("cut", Dialect::Paused, cutting.functions())?;

    cutting.unroll();
    trace.after("unroll", Dialect::Paused, cutting.functions())?;

    if !machine.masks_are_cheap {
        cutting.copy_whole_turns();
        trace.after("turns", Dialect::Paused, cutting.functions())?;
    }

    let mut regions = cutting.coalesce();
    trace.after("coalesce", Dialect::Paused, regions.functions())?;

    regions.load_both_sides(&kernel, &layout, &granules);
    trace.after("sides", Dialect::Paused, regions.functions())?;

    let cost = Setting::new(&kernel, &layout, &granules, &regions, machine).work_item_cost();
    Ok(Arrangement { kernel, layout, granules, regions, cost, transposable, packable })
}

/// The stages that rewrite addresses. Also gives the names of the arrays that can be transposed.
fn lay_out_memory(
    function: &mut Function,
    kernel: &Kernel,
    layout: &Layout,
    trace: &mut Trace,
) -> Result<(Granules, Vec<String>), Error> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let indices = Indices::new(function, &cfg, &loops);
    let granules = choose_granules(kernel, function, &indices.roots);
    let matrices = columns::matrices(kernel, function, (&cfg, &loops), &indices);

    addresses::narrow_offsets(function, &indices, |root| match root {
        Root::Object(object) => kernel.objects[object].size < Facts::SMALL,
        Root::Buffer(offset) => layout.facts.small_buffers.contains(&offset),
    });
    trace.after("narrow", Dialect::Paused, [&*function])?;

    interleave(function, &granules, layout.lanes);
    trace.after("interleave", Dialect::Paused, [&*function])?;

    if layout.transposes {
        columns::transpose(function, &matrices);
        trace.after("columns", Dialect::Paused, [&*function])?;
    }
    Ok((granules, matrices.keys().map(|&object| kernel.objects[object].name.clone()).collect()))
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
