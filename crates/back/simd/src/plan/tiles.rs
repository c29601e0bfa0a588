//! Chooses how many vectors run through a region together.
//!
//! The vectors of a *tile* share what they have in common, such as a row of one matrix, and hide
//! each other's latencies in loops.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Function, Op, Value};
use lockstep_passes::instructions;

use super::cost::Costs;
use super::latency::{Waits, level_of, waits};
use super::pressure::{self, pressure};
use super::{BodyPlan, Setting};
use crate::analysis::rarity::rare_blocks;
use crate::analysis::shape::Spread;
use crate::regions::Region;

/// The costs of vector work are cautious, and a wait counts for this much more beside them.
const WAIT_WEIGHT: f64 = 1.6;
/// A larger tile must be this much cheaper, to pay for its compile time and its remainders.
const REQUIRED_GAIN: f64 = 1.15;
pub const MAX_TILE_COLUMNS: u32 = 8;
const MAX_VECTORS: u32 = 16;
/// No body is made larger than this many instructions by tiling, until the kernel has proven hot.
const MAX_FIRST_SIZE: u32 = 1200;
/// About what a processor keeps decoded.
const MAX_HOT_SIZE: u32 = 4000;
/// A larger region gets a single body.
pub const MAX_TILED_SIZE: usize = 1500;
/// Registers that are left for constants and addresses.
pub const SPARE_REGISTERS: u32 = 4;
/// A spill that a loop carries costs as much as this many more: the next turn waits for memory.
const CARRIED_SPILL: u32 = 3;
/// A tile is worth a trial if the model has it at up to this many times the cost of the best.
const CLOSE_FACTOR: f64 = 1.6;
const MAX_CLOSE_TILES: usize = 2;

/// Vectors side by side along a row, in several rows.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Tile {
    pub columns: u32,
    pub rows: u32,
}

impl Tile {
    pub(crate) fn vectors(self) -> u32 {
        self.columns * self.rows
    }

    /// The directions in which its vectors lie apart.
    pub(crate) fn spread(self) -> Spread {
        let along = |count: u32, direction| if count > 1 { direction } else { Spread::NONE };
        along(self.columns, Spread::COLUMNS) | along(self.rows, Spread::ROWS)
    }

    /// The first vector of the tile that has the same value as `vector`, for a value with `spread`.
    pub(crate) fn representative(self, vector: usize, spread: Spread) -> usize {
        let columns = self.columns as usize;
        let keep = |index: usize, direction| if spread.meets(direction) { index } else { 0 };
        keep(vector / columns, Spread::ROWS) * columns + keep(vector % columns, Spread::COLUMNS)
    }

    /// The column and the row of a vector.
    pub(crate) fn position(self, vector: usize) -> [u32; 2] {
        [vector as u32 % self.columns, vector as u32 / self.columns]
    }

    /// How many of its vectors differ, for a value with `spread`.
    pub(crate) fn copies(self, spread: Spread) -> u32 {
        let count = |count: u32, direction| if spread.meets(direction) { count } else { 1 };
        count(self.columns, Spread::COLUMNS) * count(self.rows, Spread::ROWS)
    }
}

/// The fast body that was chosen.
pub struct Best {
    pub body: BodyPlan,
    /// A hot kernel would get a larger tile.
    pub is_held_back: bool,
    /// For each vector.
    pub cost: f64,
    /// The tiles that came close, the cheapest first.
    pub others: Vec<Tile>,
}

/// A body, with what it costs for each vector and about how many instructions it has.
struct Candidate {
    body: BodyPlan,
    cost: f64,
    size: u32,
}

/// The fast body of a region, if it is worth one.
pub fn best_fast_body(setting: &Setting, index: usize) -> Option<Best> {
    let (layout, region) = (setting.layout, &setting.regions.list[index]);
    if layout.lanes == 1
        || !layout.is_thorough
        || region.resumes.is_some()
        || instructions(&region.function).count() > MAX_TILED_SIZE
    {
        return None;
    }
    let candidate = |tile: Tile| estimate(setting, BodyPlan::fast(setting, index, tile));
    let mut candidates = vec![candidate(layout.narrow)];
    if candidates[0].cost > 0.0 && candidates[0].size <= MAX_HOT_SIZE {
        candidates.extend(larger_tiles(setting, region).into_iter().map(candidate));
    }
    let [first, hot] = [MAX_FIRST_SIZE, MAX_HOT_SIZE].map(|limit| cheapest(&candidates, limit));
    let is_wanted = |it: &Candidate| layout.wanted_tile == Some((index, it.body.tile));
    let fits = |it: &Candidate| it.size <= MAX_HOT_SIZE;
    let wanted = candidates.iter().position(|it| is_wanted(it) && fits(it));
    let chosen = wanted.unwrap_or(if layout.is_hot { hot } else { first });

    let Candidate { body, cost, .. } = candidates.swap_remove(chosen);
    candidates.retain(|other| fits(other) && other.cost <= CLOSE_FACTOR * cost);
    candidates.sort_by(|x, y| x.cost.total_cmp(&y.cost));
    let others = candidates.iter().take(MAX_CLOSE_TILES).map(|it| it.body.tile).collect();
    Some(Best { body, is_held_back: wanted.is_none() && chosen != hot, cost, others })
}

/// The tiles beyond the narrow one that a region may have, rising in size.
fn larger_tiles(setting: &Setting, region: &Region) -> Vec<Tile> {
    let layout = setting.layout;
    // A scan needs the vectors in linear order, and so does the rounding of a sum.
    let mut combinations = region.exits().filter_map(|(_, next)| setting.regions.list[next].after);
    let is_ordered = combinations.any(|after| after.is_scan || after.ty.is_float());
    let heights: &[u32] = if layout.has_rows && !is_ordered { &[1, 2, 4] } else { &[1] };
    // A prefix ends within the first vectors of a row.
    let widths: &[u32] = if region.prefix.is_some() { &[1] } else { &[1, 2, 4, MAX_TILE_COLUMNS] };

    let mut tiles = Vec::new();
    for &columns in widths {
        tiles.extend(heights.iter().map(|rows| Tile { columns, rows: rows * layout.narrow.rows }));
    }
    tiles.retain(|&tile| tile != layout.narrow && tile.vectors() <= MAX_VECTORS);
    tiles.retain(|&tile| layout.extent().is_none() || layout.is_covered_by(tile));
    tiles.sort_by_key(|tile| tile.vectors());
    tiles
}

/// The index of the best candidate within a size, or else 0. They rise in size.
fn cheapest(candidates: &[Candidate], limit: u32) -> usize {
    let cost = |it: &Candidate| it.cost * (1.0 + f64::from(it.size) / f64::from(4 * limit));
    let mut best = 0;
    for (index, next) in candidates.iter().enumerate().skip(1) {
        let is_larger = next.body.tile.vectors() > candidates[best].body.tile.vectors();
        let gain = if is_larger { REQUIRED_GAIN } else { 1.0 };
        if next.size <= limit && cost(next) * gain < cost(&candidates[best]) {
            best = index;
        }
    }
    best
}

fn estimate(setting: &Setting, body: BodyPlan) -> Candidate {
    let costs = Costs::new(setting, &body);
    let (function, nest, tile) = (costs.function, costs.nest, body.tile);
    let table = &setting.machine.costs;
    let mut size = 0;
    let mut work = SecondaryMap::<Block, f64>::new();
    let mut is_masked = SecondaryMap::<Block, bool>::new();
    let is_rare = rare_blocks(function, nest);
    for &block in nest.order.iter().filter(|&&block| !body.retreats[block]) {
        let level = level_of(nest, block);
        if is_rare[block] {
            size += tile.vectors() * function[block].insts.len() as u32;
            continue;
        }
        for &value in &function[block].insts {
            let copies = copies(&costs, value);
            // More such streams evict each other's lines.
            let crowding = if costs.is_far_strided(value) { copies } else { 1 };
            work[level] += f64::from(costs.of(value) * copies * crowding);
            size += copies * costs.timing(value).instructions;
        }
        if body.guards[block] {
            work[level] += f64::from(table.guard);
        }
        is_masked[level] |= body.schedule[block].mask_of != Some(Function::ENTRY);
    }

    let waits = waits(&costs, |value| costs.timing(value));
    let pressure = pressure(&costs);
    let mut total = 0.0;
    for level in costs.usual_blocks().into_iter().filter(|&block| level_of(nest, block) == block) {
        let excess =
            |wanted: u32| (wanted + SPARE_REGISTERS).saturating_sub(setting.machine.registers);
        let spills =
            excess(pressure[level]) + CARRIED_SPILL * excess(pressure::carried(&costs, level));
        let turn = if level == Function::ENTRY { 0 } else { table.turn };
        let busy = work[level] + f64::from(table.spill * spills + turn);
        let Waits { exposed, carried } = waits[level];
        // Where work and waiting are about equal, neither hides all of the other.
        let waiting = WAIT_WEIGHT * exposed.max(carried);
        let mut cost = (busy * busy + waiting * waiting).sqrt();
        // The more lanes share a mask, the longer they wait for the slowest.
        if is_masked[level] {
            let loss = if costs.loop_diverges(level) { 0.15 } else { 0.08 };
            cost *= 1.0 + loss * f64::from(tile.vectors().ilog2());
        }
        total += costs.weight(level) * cost;
    }
    Candidate { body, cost: total / f64::from(tile.vectors()), size }
}

/// How often a tile pays for an instruction.
fn copies(costs: &Costs, value: Value) -> u32 {
    let (inst, shapes) = (&costs.function[value], &costs.body.shapes);
    let spread = match inst.op {
        Op::Prefetch => Spread::ROWS,
        Op::Atomic(..) if costs.is_contended(value) && inst.ty.is_int() => {
            shapes.of(inst.args[0]).spread
        }
        _ => shapes.repeats(costs.function, value),
    };
    costs.body.tile.copies(spread)
}
