//! The stage `cut`: cuts a kernel at its group barriers, its group collectives and its pauses.
//!
//! ```text
//! x = load in, id                     region 0:  x = load in, id; barrier #1; set slot, x
//! barrier                       =>
//! store out, id, x                    region 1:  x = get slot; store out, id, x
//! ```
//!
//! A region is all that a work-item can run from the start, or from one barrier, up to the next.
//! It is a function of its own, in which a barrier ends its block and carries the index of the
//! region that follows. Values cross in *slots*, the only variables left: a region reads them
//! first thing and writes them beside its barriers.

mod extract;
mod live;
mod prefix;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use lockstep_ir::{BinaryOp, Block, Function, Kernel, Op, Scope, Type, Until, Value, Variable};
use lockstep_passes::instructions;
use lockstep_passes::nest::Nest;
use lockstep_passes::normalize::normalize;
use lockstep_passes::schedule::Schedule;
use lockstep_passes::tidy::remove_dead_code;

use crate::analysis::indices::Indices;
use crate::analysis::shape::{Shape, Spread, Stride};
use crate::analysis::shapes::{Among, Shapes, Sources, shapes_and_schedule};
use crate::layout::Layout;
use crate::transform::coalesce::coalesce;
use crate::transform::interleave::Granules;
use crate::transform::refill::main_loop;
use crate::transform::sides::{has_choices, load_both_sides};
use crate::transform::turns::copy_whole_turns;
use crate::transform::unroll::unroll_walks;

/// The regions of a kernel. It starts in the first, and those after pauses come next, by rank.
pub struct Regions {
    pub list: Vec<Region>,
    pub slots: PrimaryMap<Variable, Type>,
    /// The shape of each slot; never `Likely`.
    pub saved: SecondaryMap<Variable, Option<Shape>>,
    /// All work-items provably reach the same barriers. Otherwise each lane's place is tracked.
    pub converges: bool,
    /// The work-items of a group may leave the first region's main loop at different times.
    pub is_uneven: bool,
}

/// The code between barriers.
pub struct Region {
    pub function: Function,
    pub nest: Nest,
    pub indices: Indices,
    /// The group collective that leads here, if it is not a plain barrier.
    pub after: Option<Combination>,
    /// The pause that leads here, if it is one.
    pub resumes: Option<Until>,
    /// See [`prefix::prefix_test`].
    pub prefix: Option<Value>,
    /// Some load may be at one of two addresses.
    has_choices: bool,
}

/// A reduction or scan over the group.
#[derive(Clone, Copy)]
pub struct Combination {
    pub op: BinaryOp,
    pub ty: Type,
    pub is_scan: bool,
    /// The slot in which the region expects a reduction's result.
    pub result: Option<Variable>,
}

/// The number of a group barrier, a group collective or a pause; in a region, the index of the next region.
pub fn cut_number(op: &Op) -> Option<usize> {
    match *op {
        Op::Barrier(Scope::Group, number)
        | Op::Collective(Scope::Group, _, number)
        | Op::Pause(_, number) => Some(number as usize),
        _ => None,
    }
}

impl Region {
    fn new(mut function: Function, after: Option<Combination>, resumes: Option<Until>) -> Self {
        normalize(&mut function);
        let nest = Nest::new(&function);
        let indices = Indices::new(&function, &nest.cfg, &nest.loops);
        Self { function, nest, indices, after, resumes, prefix: None, has_choices: false }
    }

    /// Each block that ends at a barrier, with the region that follows.
    pub fn exits(&self) -> impl Iterator<Item = (Block, usize)> {
        self.nest.order.iter().filter_map(|&block| {
            let mut insts = self.function[block].insts.iter();
            Some((block, insts.find_map(|&value| cut_number(&self.function[value].op))?))
        })
    }
}

/// The regions while their stages run.
pub struct Cutting<'a> {
    list: Vec<Region>,
    slots: PrimaryMap<Variable, Type>,
    sources: Sources<'a>,
    /// For each region, among the whole group.
    shapes: Vec<(Shapes, Schedule)>,
}

impl<'a> Cutting<'a> {
    pub fn new(
        function: Function,
        kernel: &'a Kernel,
        layout: &'a Layout,
        granules: &'a Granules,
    ) -> Self {
        let (list, slots) = extract::regions(function);
        let mut sources = Sources { kernel, layout, granules, saved: SecondaryMap::new() };
        let shapes = settle_slots(&list, &mut sources);
        Self { list, slots, sources, shapes }
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> + Clone {
        self.list.iter().map(|region| &region.function)
    }

    pub fn unroll(&mut self) {
        self.change_loops(unroll_walks);
    }

    pub fn copy_whole_turns(&mut self) {
        self.change_loops(copy_whole_turns);
    }

    /// `change` says whether it has changed a region.
    fn change_loops(&mut self, change: fn(&mut Region, &Shapes) -> bool) {
        let layout = self.sources.layout;
        if layout.lanes == 1 || !layout.is_thorough {
            return;
        }
        let mut has_changed = false;
        for (region, (shapes, _)) in self.list.iter_mut().zip(&self.shapes) {
            if change(region, shapes) {
                let function = std::mem::take(&mut region.function);
                *region = Region::new(function, region.after, region.resumes);
                has_changed = true;
            }
        }
        if has_changed {
            self.shapes = settle_slots(&self.list, &mut self.sources);
        }
    }

    /// Also settles how the regions follow each other.
    pub fn coalesce(self) -> Regions {
        let Self { mut list, slots, sources, shapes } = self;
        let has_pauses = list.iter().any(|region| region.resumes.is_some());
        let exits_together = |(region, (_, schedule)): (&Region, &(Shapes, Schedule))| {
            region.exits().all(|(block, _)| schedule[block].mask_of == Some(Function::ENTRY))
        };
        let converges = !has_pauses && list.iter().zip(&shapes).all(exits_together);
        for (region, (shapes, _)) in list.iter_mut().zip(&shapes) {
            if converges {
                let is_kept_once = |slot| sources.saved[slot].is_none_or(is_kept_once);
                region.prefix = prefix::prefix_test(region, shapes, is_kept_once);
            }
            region.has_choices = has_choices(&region.function, shapes);
            let Region { function, nest, indices, .. } = region;
            if sources.layout.lanes > 1 && coalesce(function, &indices.roots, &sources, shapes) {
                remove_dead_code(function);
                *indices = Indices::new(function, &nest.cfg, &nest.loops);
            }
        }
        let mut saved = sources.saved;
        if !converges {
            // A vector cannot borrow a neighbour's value when the neighbour may never have come.
            for shape in saved.values_mut().flatten() {
                if shape.spread != Spread::NONE || shape.stride == Stride::Varying {
                    shape.spread = Spread::ALL;
                }
            }
        }
        let Region { function, nest, .. } = &list[0];
        let (_, schedule) = &shapes[0];
        let header = main_loop(function, &nest.cfg, &nest.loops);
        let is_uneven = header.is_some_and(|header| schedule[header].mask_of == Some(header));
        Regions { list, slots, saved, converges, is_uneven }
    }
}

impl Regions {
    pub fn functions(&self) -> impl Iterator<Item = &Function> + Clone {
        self.list.iter().map(|region| &region.function)
    }

    pub fn load_both_sides(&mut self, kernel: &Kernel, layout: &Layout, granules: &Granules) {
        let sources = Sources { kernel, layout, granules, saved: self.saved.clone() };
        for region in self.list.iter_mut().filter(|it| it.has_choices && layout.is_thorough) {
            let (shapes, _) = shapes_and_schedule(region, &sources, Among::Tile(Spread::NONE));
            let Region { function, nest, indices, .. } = region;
            if load_both_sides(function, &shapes, layout.lanes) {
                remove_dead_code(function);
                *indices = Indices::new(function, &nest.cfg, &nest.loops);
            }
        }
    }
}

/// Whether one copy of a saved value serves the whole group.
pub fn is_kept_once(shape: Shape) -> bool {
    shape.stride.is_exact() && shape.spread == Spread::NONE
}

/// Widens the shapes of the slots until they cover what every region writes.
fn settle_slots(list: &[Region], sources: &mut Sources) -> Vec<(Shapes, Schedule)> {
    loop {
        let mut changed = false;
        let mut all = Vec::new();
        for region @ Region { function, .. } in list {
            // Work-items pass a pause at different times, so they can share nothing across it.
            let is_out_of_step = region.resumes.is_some()
                || region.exits().any(|(_, next)| list[next].resumes.is_some());
            let (shapes, schedule) = shapes_and_schedule(region, sources, Among::Group);
            for inst in instructions(function).map(|value| &function[value]) {
                let Op::Set(slot) = inst.op else { continue };
                let written = shapes.of(inst.args[0]);
                let mut shape = sources.saved[slot].map_or(written, |old| old.join(written));
                if !shape.stride.is_exact() {
                    shape.stride = Stride::Varying;
                }
                if is_out_of_step {
                    shape = Shape::any(sources.layout.lanes);
                }
                changed |= sources.saved[slot].replace(shape) != Some(shape);
            }
            all.push((shapes, schedule));
        }
        if !changed {
            return all;
        }
    }
}
