//! Writes the group function: the loop over groups, and within it each region's loops over tiles.
//!
//! The output is written with variables, which are turned into SSA values at the end.

mod atomics;
mod body;
mod checks;
mod collectives;
mod copies;
mod division;
mod environment;
mod flow;
mod lanewise;
mod lookup;
mod memory;
mod pure;
mod scattered;
mod slots;
mod tiles;
mod transpose;
mod window;

use std::cell::RefCell;
use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use lockstep_ir::{
    Block, Builder, Function, Kernel, Op, Ordering, Predicate, Scope, Type, Value, Variable,
};
use lockstep_passes::instructions;
use lockstep_passes::promote::promote_variables;
use lockstep_passes::tidy::tidy;

use self::environment::Environment;
pub use self::window::MEMO_BYTES;
use crate::analysis::cost::Costs;
use crate::analysis::patterns::is_patterned;
use crate::analysis::tables::table_of;
use crate::frame::{Frame, Offsets, lay_out};
use crate::layout::Layout;
use crate::machine::Machine;
use crate::regions::{Region, Regions};
use crate::tiling::{Plan, plan};
use crate::transform::interleave::Granules;
use crate::{GroupFunction, Remark};

/// What all bodies of one group function share.
struct Group<'a> {
    kernel: &'a Kernel,
    layout: &'a Layout,
    machine: &'a Machine,
    regions: &'a Regions,
    frame: &'a Frame,
    offsets: Offsets,
    environment: Environment,
    /// For each slot that is kept once a group, what the running region has written to it.
    kept: SecondaryMap<Variable, Option<Variable>>,
    /// For each region, whether work-items wait to run it.
    pending: Vec<Variable>,
    /// For each region after a collective, what has been combined so far.
    totals: Vec<Option<Variable>>,
    remarks: RefCell<Vec<Remark>>,
    /// See [`GroupFunction::sized_buffers`].
    sized_buffers: RefCell<BTreeSet<u32>>,
}

pub fn group_function(
    kernel: &Kernel,
    layout: &Layout,
    granules: &Granules,
    regions: &Regions,
    machine: &Machine,
) -> GroupFunction {
    let sources = regions.sources(kernel, layout, granules);
    let plans: Vec<Plan> =
        regions.list.iter().map(|region| plan(region, regions, &sources, machine)).collect();
    let tiles = plans.iter().flat_map(|plan| &plan.fast).map(|version| version.tile);
    let widest = tiles.fold(layout.narrow, |a, b| if b.vectors() > a.vectors() { b } else { a });
    let patterned = patterned_accesses(kernel, regions, &plans, layout, machine);
    let (frame, offsets) = lay_out(kernel, layout, regions, widest.vectors(), &patterned);

    let mut function = Function::default();
    let [context, scratch, first, end] = [Type::PTR, Type::PTR, Type::I64, Type::I64]
        .map(|ty| function.add_param(Function::ENTRY, ty));
    let mut b = Builder::new(&mut function, Function::ENTRY);
    if let Some((&first, &last)) = offsets.memos.values().min().zip(offsets.memos.values().max()) {
        let (is_fresh, ready) = (environment::is_fresh(&mut b, context), b.function.add_block());
        require(&mut b, is_fresh, ready);
        window::forget(&mut b, scratch, first..last + MEMO_BYTES);
        b.jump(ready);
        b.block = ready;
    }
    let mut kept = SecondaryMap::new();
    for (slot, &ty) in regions.slots.iter().filter(|(slot, _)| offsets.saved[*slot].is_none()) {
        kept[slot] = Some(b.variable(ty));
    }
    let total_len = |is_scan: bool| if is_scan { 1 } else { layout.lanes };
    let mut group = Group {
        environment: Environment::load(
            &mut b,
            [context, scratch],
            kernel,
            regions,
            &frame,
            &offsets,
        ),
        pending: regions.list.iter().map(|_| b.variable(Type::BOOL)).collect(),
        totals: (regions.list.iter())
            .map(|region| {
                region.after.map(|after| b.variable(after.ty.with_len(total_len(after.is_scan))))
            })
            .collect(),
        kernel,
        layout,
        machine,
        regions,
        frame: &frame,
        offsets,
        kept,
        remarks: RefCell::default(),
        sized_buffers: RefCell::default(),
    };
    let cursor = group.environment.start_at(&mut b, first);
    counted(&mut b, first, end, 1, |b, _| {
        group.environment.enter_group(b, &cursor, layout);
        group.run_regions(b, &plans);
        group.environment.advance(b, &cursor);
    });

    if !layout.facts.streamed_buffers.is_empty() {
        b.emit(Op::Fence(Scope::Device, Ordering::Sequential), Type::VOID, &[]);
    }

    let (remarks, sized_buffers) = (group.remarks.into_inner(), group.sized_buffers.into_inner());
    promote_variables(&mut function, Variable::new(0));
    function.variables.clear();
    tidy(&mut function);
    let work = estimate_work(kernel, regions, &plans, layout, machine);
    GroupFunction {
        function,
        frame,
        tile: [widest.columns * layout.lanes, widest.rows],
        work,
        lanes: layout.lanes,
        axis: layout.axis,
        is_held_back: plans.iter().any(|plan| plan.is_held_back),
        why_lanes: layout.why_lanes,
        remarks,
        sized_buffers: sized_buffers.into_iter().collect(),
    }
}

/// By region, the accesses that go through a window in some body.
fn patterned_accesses(
    kernel: &Kernel,
    regions: &Regions,
    plans: &[Plan],
    layout: &Layout,
    machine: &Machine,
) -> Vec<(usize, Value)> {
    let mut found = Vec::new();
    for (index, (Region { function, .. }, plan)) in regions.list.iter().zip(plans).enumerate() {
        let hottest = plan.fast.iter().chain(&plan.narrow).next().filter(|_| layout.is_thorough);
        let is_wanted = |&value: &Value| {
            hottest.is_some_and(|body| {
                is_patterned(function, &body.shapes, value, layout.lanes, machine)
            }) && table_of(function, value, kernel, layout, machine).is_none()
        };
        found.extend(instructions(function).filter(is_wanted).map(|value| (index, value)));
    }
    found
}

fn estimate_work(
    kernel: &Kernel,
    regions: &Regions,
    plans: &[Plan],
    layout: &Layout,
    machine: &Machine,
) -> Option<u64> {
    let mut work = 0;
    for (index, (region, plan)) in regions.list.iter().zip(plans).enumerate() {
        let shapes = &plan.narrow.as_ref().or(plan.fast.as_ref())?.shapes;
        let costs = Costs { function: &region.function, shapes, kernel, layout, machine };
        let repeats = region.nest.order.iter().any(|&block| region.nest.loops.is_header(block));
        if repeats || region.exits().any(|(_, next)| next <= index) {
            return None;
        }
        work +=
            region.nest.order.iter().map(|&block| 1 + u64::from(costs.block(block))).sum::<u64>();
    }
    Some(work)
}

/// Repeats `body` for `start`, `start + step` and so on below `end`, which must exceed `start`.
fn counted(
    b: &mut Builder,
    start: Value,
    end: Value,
    step: u32,
    body: impl FnOnce(&mut Builder, Value),
) {
    counted_while(b, start, end, step, body, |_, _| None);
}

/// As [`counted`], but stops before a later turn for which `is_wanted` gives a bit that is clear.
fn counted_while(
    b: &mut Builder,
    start: Value,
    end: Value,
    step: u32,
    body: impl FnOnce(&mut Builder, Value),
    is_wanted: impl FnOnce(&mut Builder, Value) -> Option<Value>,
) {
    if let (Some(start_bits), Some(end)) =
        (b.function.as_constant(start), b.function.as_constant(end))
        && end - start_bits <= u128::from(step)
    {
        return body(b, start);
    }
    let (head, after) = (b.function.add_block(), b.function.add_block());
    let counter = b.variable(Type::I64);
    b.set(counter, start);
    b.jump(head);
    b.block = head;
    let index = b.get(counter);
    body(b, index);
    let next = b.binary_int(lockstep_ir::BinaryOp::Add, index, step);
    b.set(counter, next);
    let more = b.compare(Predicate::ULt, next, end);
    require(b, more, after);
    match is_wanted(b, next) {
        Some(wanted) => b.branch(wanted, head, after),
        None => b.jump(head),
    }
    b.block = after;
}

/// Goes on only if the bit is set.
fn require(b: &mut Builder, bit: Value, otherwise: Block) {
    let next = b.function.add_block();
    b.branch(bit, next, otherwise);
    b.block = next;
}

impl Group<'_> {
    fn run_regions(&self, b: &mut Builder, plans: &[Plan]) {
        let starts: Vec<Block> = plans.iter().map(|_| b.function.add_block()).collect();
        let (stragglers, done) = (b.function.add_block(), b.function.add_block());
        for index in 0..plans.len() {
            self.reset(b, index);
        }
        b.jump(starts[0]);
        let pauses = self.regions.list.iter().filter(|region| region.resumes.is_some()).count();
        for (index, (region, plan)) in self.regions.list.iter().zip(plans).enumerate() {
            b.block = starts[index];
            if let (Some(slot), Some(total)) =
                (region.after.and_then(|after| after.result), self.totals[index])
                && let (Some(kept), Some(after)) = (self.kept[slot], region.after)
            {
                let total = b.get(total);
                let result = collectives::reduce(b, after.op, total);
                b.set(kept, result);
            }
            self.reset(b, index);
            self.run_tiles(b, index, plan);
            if pauses == 0 {
                self.resume_any(b, region.exits().map(|(_, next)| next), &starts);
            } else {
                // The pauses take turns, and none may be left when a barrier opens.
                self.resume_any(b, index + 1..=pauses, &starts);
            }
            b.jump(stragglers);
        }
        b.block = stragglers;
        if !self.regions.converges {
            // Those that have paused come first. Barriers that really diverge open all the same.
            self.resume_any(b, 1..plans.len(), &starts);
        }
        b.jump(done);
        b.block = done;
    }

    /// Notes that no work-item waits for a region.
    fn reset(&self, b: &mut Builder, index: usize) {
        let no = b.int(Type::BOOL, 0);
        b.set(self.pending[index], no);
        if let (Some(total), Some(after)) = (self.totals[index], self.regions.list[index].after) {
            let start = b.identity(after.op, b.function.variables[total]);
            b.set(total, start);
        }
    }

    fn resume_any(
        &self,
        b: &mut Builder,
        candidates: impl Iterator<Item = usize>,
        starts: &[Block],
    ) {
        for next in candidates {
            let (waits, rest) =
                (b.emit(Op::Get(self.pending[next]), Type::BOOL, &[]), b.function.add_block());
            b.branch(waits, starts[next], rest);
            b.block = rest;
        }
    }
}
