//! Chooses how many vectors run through a region together.
//!
//! The vectors of a *tile* share what they have in common, such as a row of one matrix, and hide
//! each other's latencies in loops. A region has up to two bodies: a fast one for whole tiles away
//! from the edges of the launch, and a narrow one that takes everything else.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Function, Op, Value};
use lockstep_passes::instructions;

use crate::analysis::cost::{Costs, weight};
use crate::analysis::latency::{Waits, level_of, waits};
use crate::analysis::rarity::{rare_blocks, retreats};
use crate::analysis::shape::{Lanes, Spread};
use crate::analysis::shapes::{Among, Shapes, Sources};
use crate::machine::Machine;
use crate::regions::{Region, Regions};

/// What a turn of a loop costs however many vectors share it.
const TURN_COST: f64 = 8.0;
/// A test of the tile's masks, with its share of the branches that no processor can predict.
const GUARD_COST: f64 = 16.0;
/// The costs of vector work are cautious, and a wait counts for this much more beside them.
const WAIT_WEIGHT: f64 = 1.6;
/// What a vector costs in each pass for which it has no register.
const SPILL_COST: f64 = 10.0;
/// A larger tile must be this much cheaper, to pay for its compile time and its remainders.
const REQUIRED_GAIN: f64 = 1.15;
const MAX_VECTORS: u32 = 16;
/// No body is made larger than this many instructions by tiling, until the kernel has proven hot.
const MAX_FIRST_SIZE: u32 = 1200;
/// About what a processor keeps decoded.
const MAX_HOT_SIZE: u32 = 4000;
/// A larger region gets a single body.
const MAX_VERSIONED_SIZE: usize = 1500;
/// Registers that are left for constants and addresses.
const SPARE_REGISTERS: u32 = 4;

/// Vectors side by side along a row, in several rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    pub columns: u32,
    pub rows: u32,
}

impl Tile {
    pub fn vectors(self) -> u32 {
        self.columns * self.rows
    }

    /// The directions in which its vectors lie apart.
    pub fn spread(self) -> Spread {
        let along = |count: u32, direction| if count > 1 { direction } else { Spread::NONE };
        along(self.columns, Spread::COLUMNS) | along(self.rows, Spread::ROWS)
    }

    /// The first vector of the tile that has the same value as `vector`, for a value with `spread`.
    pub fn representative(self, vector: usize, spread: Spread) -> usize {
        let columns = self.columns as usize;
        let keep = |index: usize, direction| if spread.meets(direction) { index } else { 0 };
        keep(vector / columns, Spread::ROWS) * columns + keep(vector % columns, Spread::COLUMNS)
    }

    /// How many of its vectors differ, for a value with `spread`.
    pub fn copies(self, spread: Spread) -> u32 {
        let count = |count: u32, direction| if spread.meets(direction) { count } else { 1 };
        count(self.columns, Spread::COLUMNS) * count(self.rows, Spread::ROWS)
    }
}

/// One way to run a region.
pub struct Version {
    pub tile: Tile,
    pub shapes: Shapes,
    /// The blocks that it leaves to the narrow body.
    pub retreats: SecondaryMap<Block, bool>,
}

/// The bodies of a region; at least one.
pub struct Plan {
    pub fast: Option<Version>,
    pub narrow: Option<Version>,
    /// A hot kernel would get a larger tile.
    pub is_held_back: bool,
}

pub fn plan(region: &Region, regions: &Regions, sources: &Sources, machine: &Machine) -> Plan {
    let layout = sources.layout;
    let version = |tile: Tile, among: fn(Spread) -> Among| Version {
        tile,
        shapes: Shapes::new(&region.function, &region.nest, sources, among(tile.spread())),
        retreats: match among(tile.spread()) {
            // Noting where lanes wait is an effect.
            Among::InnerTile(_) if regions.converges => retreats(&region.function, &region.nest),
            _ => SecondaryMap::new(),
        },
    };
    let narrow = || Some(version(layout.narrow, Among::Tile));
    if layout.lanes == 1
        || !layout.is_thorough
        || region.resumes.is_some()
        || instructions(&region.function).count() > MAX_VERSIONED_SIZE
    {
        return Plan { fast: None, narrow: narrow(), is_held_back: false };
    }

    // A scan needs the vectors in linear order, and so does the rounding of a sum.
    let mut combinations = region.exits().filter_map(|(_, next)| regions.list[next].after);
    let is_ordered = combinations.any(|after| after.is_scan || after.ty.is_float());
    let mut candidates = Vec::new();
    for columns in [1, 2, 4, 8] {
        for rows in [1, 2, 4].map(|rows| rows * layout.narrow.rows) {
            let tile = Tile { columns, rows };
            let rows_allowed = rows == layout.narrow.rows || layout.has_rows && !is_ordered;
            if tile != layout.narrow
                && rows_allowed
                && tile.vectors() <= MAX_VECTORS
                && (layout.extent().is_none() || layout.is_covered_by(tile))
            {
                candidates.push(tile);
            }
        }
    }
    candidates.sort_by_key(|tile| tile.vectors());

    let smallest = version(layout.narrow, Among::InnerTile);
    // A prefix ends within the first vectors of a row.
    candidates.retain(|tile| region.prefix.is_none() || tile.columns == 1);
    let estimate = |version: Version| {
        let (function, shapes) = (&region.function, &version.shapes);
        let costs = Costs { function, shapes, kernel: sources.kernel, layout, machine };
        (Estimate::of(region, &costs, &version), version)
    };
    let mut versions = vec![estimate(smallest)];
    if versions[0].0.cost > 0.0 && versions[0].0.size <= MAX_HOT_SIZE {
        versions.extend(candidates.into_iter().map(|it| estimate(version(it, Among::InnerTile))));
    }
    let [first, hot] = [MAX_FIRST_SIZE, MAX_HOT_SIZE].map(|limit| cheapest(&versions, limit));
    let (_, fast) = versions.swap_remove(if layout.is_hot { hot } else { first });
    let always_fits = layout.is_covered_by(fast.tile)
        && (regions.converges || std::ptr::eq(region, &regions.list[0]));
    let assumes = fast.shapes.assumed.values().chain(fast.retreats.values()).any(|&it| it);
    Plan {
        narrow: if always_fits && !assumes { None } else { narrow() },
        fast: Some(fast),
        is_held_back: !layout.is_hot && hot != first,
    }
}

/// The index of the best version within a size, or else 0. They rise in size.
fn cheapest(versions: &[(Estimate, Version)], limit: u32) -> usize {
    let cost = |index: usize| {
        let Estimate { cost, size } = versions[index].0;
        cost * (1.0 + f64::from(size) / f64::from(4 * limit))
    };
    let vectors = |index: usize| versions[index].1.tile.vectors();
    (1..versions.len()).filter(|&index| versions[index].0.size <= limit).fold(0, |best, next| {
        let gain = if vectors(next) == vectors(best) { 1.0 } else { REQUIRED_GAIN };
        if cost(next) * gain < cost(best) { next } else { best }
    })
}

/// What a version costs for each vector, and about how many instructions it has.
#[derive(Clone, Copy)]
struct Estimate {
    cost: f64,
    size: u32,
}

impl Estimate {
    fn of(region: &Region, costs: &Costs, version: &Version) -> Self {
        let (function, nest, tile) = (&region.function, &region.nest, version.tile);
        let (mut work, mut size) = (SecondaryMap::<Block, f64>::new(), 0);
        let mut is_masked = SecondaryMap::<Block, bool>::new();
        let is_rare = rare_blocks(function, nest);
        for &block in nest.order.iter().filter(|&&block| !version.retreats[block]) {
            let level = level_of(nest, block);
            if is_rare[block] {
                size += tile.vectors() * function[block].insts.len() as u32;
                continue;
            }
            for &value in &function[block].insts {
                let copies = tile.copies(match &function[value] {
                    inst if inst.op == Op::Prefetch => Spread::ROWS,
                    inst if costs.is_contended(value) && inst.ty.is_int() => {
                        costs.shapes.of(inst.args[0]).spread
                    }
                    _ => spread_of(function, costs.shapes, value),
                });
                // More such streams evict each other's lines.
                let crowding = if costs.is_far_strided(value) { copies } else { 1 };
                work[level] += f64::from(costs.of(value) * copies * crowding);
                size += copies * costs.timing(value).instructions;
            }
            if costs.shapes.schedule[block].may_be_empty(block) && costs.needs_guard(nest, block) {
                work[level] += GUARD_COST;
            }
            is_masked[level] |= costs.shapes.schedule[block].mask_of != Some(Function::ENTRY);
        }
        let waits = waits(function, nest, |value| costs.timing(value));
        let (pressure, mut total) = (pressure(region, costs, tile), 0.0);
        for &level in
            nest.order.iter().filter(|&&block| level_of(nest, block) == block && !is_rare[block])
        {
            let spills =
                (pressure[level] + SPARE_REGISTERS).saturating_sub(costs.machine.registers);
            let turn = if level == Function::ENTRY { 0.0 } else { TURN_COST };
            let busy = work[level] + SPILL_COST * f64::from(spills) + turn;
            let Waits { exposed, carried } = waits[level];
            // Where work and waiting are about equal, neither hides all of the other.
            let mut cost = busy.hypot(WAIT_WEIGHT * exposed.max(carried));
            // The more lanes share a mask, the longer they wait for the slowest.
            if is_masked[level] {
                let loss = if costs.loop_diverges(nest, level) { 0.15 } else { 0.08 };
                cost *= 1.0 + loss * f64::from(tile.vectors().ilog2());
            }
            total += weight(nest, level) * cost;
        }
        Self { cost: total / f64::from(tile.vectors()), size }
    }
}

/// The directions in which an instruction has to be repeated.
pub fn spread_of(function: &Function, shapes: &Shapes, value: Value) -> Spread {
    let operands = function[value].args.iter().map(|&arg| shapes.of(arg).spread);
    match function[value].op {
        Op::Store(_) => operands.fold(Spread::NONE, |all, spread| all | spread),
        _ => shapes.of(value).spread,
    }
}

/// For each level, the most vector registers that its own values take at once. What a loop only
/// reads may as well be an operand in memory.
fn pressure(region: &Region, costs: &Costs, tile: Tile) -> SecondaryMap<Block, u32> {
    let (function, nest) = (&region.function, &region.nest);
    let mut home = SecondaryMap::<Value, Option<Block>>::new();
    for &block in &nest.order {
        for &value in function[block].params.iter().chain(&function[block].insts) {
            home[value] = Some(level_of(nest, block));
        }
    }
    let registers = |value: Value| match costs.shapes.of(value) {
        shape if shape.lanes == Lanes::Varying && function[value].ty.bits() > 1 => {
            costs.registers(function[value].ty) * tile.copies(shape.spread)
        }
        _ => 0,
    };
    let (mut now, mut peak) =
        (SecondaryMap::<Block, u32>::new(), SecondaryMap::<Block, u32>::new());
    let mut live = SecondaryMap::<Value, bool>::new();
    let is_rare = rare_blocks(function, nest);
    for &block in nest.order.iter().rev().filter(|&&block| !is_rare[block]) {
        let (data, level) = (&function[block], level_of(nest, block));
        let mut mark = |value: Value, is_live: bool| {
            if home[value] == Some(level) && std::mem::replace(&mut live[value], is_live) != is_live
            {
                now[level] = if is_live {
                    now[level] + registers(value)
                } else {
                    now[level] - registers(value)
                };
                peak[level] = peak[level].max(now[level]);
            }
        };
        data.terminator.uses().for_each(|value| mark(value, true));
        for &value in data.insts.iter().rev() {
            mark(value, false);
            function[value].args.iter().for_each(|&arg| mark(arg, true));
        }
        data.params.iter().for_each(|&param| mark(param, false));
    }
    peak
}
