//! The stage `plan`: makes every decision that is left, and changes no code.
//!
//! ```text
//! v3 = load in, 4 * id                region 0, 4x1 vectors, Whole
//! v4 = load table, v3           =>        #3: load contiguous
//! store out, 8 * id, v4                   #4: load table of 64 bytes, or gather
//!                                         #5: store interleaved by 2
//! ```
//!
//! A region has up to two *bodies*: a fast one for whole tiles away from the edges of the launch,
//! and a narrow one that takes everything else.

pub mod access;
pub mod atomic;
mod body;
mod cost;
mod doubts;
mod latency;
mod prefetch;
mod pressure;
mod report;
pub mod tables;
mod tiles;

use cranelift_entity::PrimaryMap;
use lockstep_ir::{Kernel, Type, Value, Variable};
use lockstep_passes::instructions;
use lockstep_passes::roots::Root;

use self::access::Form;
pub use self::body::{BodyPlan, Entry};
use self::cost::Costs;
pub use self::doubts::Doubts;
pub use self::prefetch::LINE_BYTES;
pub use self::tiles::{MAX_TILE_COLUMNS, MAX_TILED_SIZE, Tile};
use crate::analysis::shapes::Sources;
use crate::frame::{Frame, Offsets, lay_out};
use crate::layout::Layout;
use crate::machine::Machine;
use crate::regions::Regions;
use crate::transform::interleave::Granules;

/// LLVM is slow to vectorize longer code, which is left alone until it is hot.
const MAX_OWN_LOOP_SIZE: usize = 500;

/// What plans are made for.
pub struct Setting<'a> {
    pub kernel: &'a Kernel,
    pub layout: &'a Layout,
    pub machine: &'a Machine,
    pub regions: &'a Regions,
    sources: Sources<'a>,
}

/// The decisions for a kernel.
pub struct Plan<'a> {
    pub setting: Setting<'a>,
    /// By region, with the one that runs most first.
    pub bodies: Vec<BodyPlan>,
    /// For each region.
    pub choices: Vec<Choice>,
    /// A hot kernel would get a larger tile somewhere.
    pub is_held_back: bool,
    /// The region that costs most, with each tile that came close to its own.
    pub other_tiles: Vec<(usize, Tile)>,
    pub frame: Frame,
    pub offsets: Offsets,
    pub variables: GroupVariables,
}

/// The indices of a region's bodies. It has at least one.
#[derive(Clone, Copy)]
pub struct Choice {
    pub fast: Option<usize>,
    pub narrow: Option<usize>,
}

/// The variables that the bodies share with the group function.
pub struct GroupVariables {
    /// The slots come first. Only those that are kept once a group stay variables.
    pub types: PrimaryMap<Variable, Type>,
    /// For each region, whether work-items wait to run it.
    pub pending: Vec<Variable>,
    /// For each region after a collective, what has been combined so far.
    pub totals: Vec<Option<Variable>>,
}

pub fn plan(setting: Setting) -> Plan {
    let mut bodies = Vec::new();
    let mut choices = Vec::new();
    let mut is_held_back = false;
    let (mut other_tiles, mut highest_cost) = (Vec::new(), 0.0);
    for region in 0..setting.regions.list.len() {
        let mut fast = None;
        if let Some(best) = tiles::best_fast_body(&setting, region) {
            is_held_back |= best.is_held_back;
            fast = Some(best.body);
            if best.cost > highest_cost {
                highest_cost = best.cost;
                other_tiles = best.others.into_iter().map(|tile| (region, tile)).collect();
            }
        }
        let takes_all =
            |body: &BodyPlan| setting.layout.is_covered_by(body.tile) && !body.may_retreat();
        let narrow = match &fast {
            Some(fast) if takes_all(fast) => None,
            _ => Some(BodyPlan::narrow(&setting, region, fast.as_ref())),
        };
        if let Some(fast) = &mut fast {
            prefetch::plan_prefetches(&setting, fast);
        }
        let [fast, narrow] = [fast, narrow].map(|body| {
            bodies.push(body?);
            Some(bodies.len() - 1)
        });
        choices.push(Choice { fast, narrow });
    }

    let wider = |x: Tile, y: Tile| if y.vectors() > x.vectors() { y } else { x };
    let widest = bodies.iter().map(|body| body.tile).fold(setting.layout.narrow, wider);
    let (frame, offsets) = lay_out(&setting, widest, windows(&bodies));
    let variables = GroupVariables::new(setting.regions, setting.layout.lanes);
    Plan { setting, bodies, choices, is_held_back, other_tiles, frame, offsets, variables }
}

/// By region, the accesses that may go through a window.
fn windows(bodies: &[BodyPlan]) -> impl Iterator<Item = (usize, Value)> {
    bodies.iter().flat_map(|body| {
        let accesses = body.accesses.iter().filter(|(_, plan)| plan.tries.contains(&Form::Window));
        accesses.map(|(&access, _)| (body.region, access))
    })
}

impl<'a> Setting<'a> {
    pub fn new(
        kernel: &'a Kernel,
        layout: &'a Layout,
        granules: &'a Granules,
        regions: &'a Regions,
        machine: &'a Machine,
    ) -> Self {
        let sources = Sources { kernel, layout, granules, saved: regions.saved.clone() };
        Self { kernel, layout, machine, regions, sources }
    }

    /// Whether only some lanes may be waiting when a region runs.
    fn tracks_lanes(&self, region: usize) -> bool {
        !self.regions.converges && region > 0
    }

    /// What a work-item costs in this layout.
    pub fn work_item_cost(&self) -> WorkItemCost {
        let mut total = WorkItemCost { as_lane: 0.0, alone: 0.0 };
        for region in 0..self.regions.list.len() {
            let body = BodyPlan::single(self, region);
            let costs = Costs::new(self, &body);
            total.as_lane += costs.of_vector() / f64::from(self.layout.lanes);
            total.alone += costs.of_lone_work_item();
        }
        total
    }
}

/// What a work-item costs.
#[derive(Clone, Copy)]
pub struct WorkItemCost {
    pub as_lane: f64,
    /// Without vectors.
    pub alone: f64,
}

impl Plan<'_> {
    /// The offsets of the buffers whose sizes the code relies on, in rising order.
    pub fn sized_buffers(&self) -> Vec<u32> {
        let accesses = self.bodies.iter().flat_map(|body| body.accesses.values());
        let buffers = accesses.flat_map(|access| access.forms()).filter_map(|form| match form {
            Form::Table(tables::Table { root: Root::Buffer(offset), .. }) => Some(offset),
            _ => None,
        });
        let mut offsets: Vec<u32> = buffers.collect();
        offsets.sort_unstable();
        offsets.dedup();
        offsets
    }

    /// See [`crate::GroupFunction::has_own_loops`].
    pub fn has_own_loops(&self) -> bool {
        let (layout, region) = (self.setting.layout, &self.setting.regions.list[0]);
        let is_short = instructions(&region.function).count() <= MAX_OWN_LOOP_SIZE;
        layout.is_alone() && layout.is_free && self.work().is_none() && (is_short || layout.is_hot)
    }

    /// Roughly the instructions for one vector of work-items; unknown if there are loops.
    pub fn work(&self) -> Option<u64> {
        let mut work = 0;
        for (index, region) in self.setting.regions.list.iter().enumerate() {
            let nest = &region.nest;
            let has_loop = nest.order.iter().any(|&block| nest.loops.is_header(block));
            if has_loop || region.exits().any(|(_, next)| next <= index) {
                return None;
            }
            let Choice { fast, narrow } = self.choices[index];
            let costs = Costs::new(&self.setting, &self.bodies[narrow.or(fast)?]);
            work +=
                nest.order.iter().map(|&block| 1 + u64::from(costs.of_block(block))).sum::<u64>();
        }
        Some(work)
    }
}

impl GroupVariables {
    fn new(regions: &Regions, lanes: u32) -> Self {
        let mut types = regions.slots.clone();
        let pending = regions.list.iter().map(|_| types.push(Type::BOOL)).collect();
        let totals = regions.list.iter().map(|region| {
            let after = region.after?;
            Some(types.push(after.ty.with_len(if after.is_scan { 1 } else { lanes })))
        });
        let totals = totals.collect();
        Self { types, pending, totals }
    }
}
