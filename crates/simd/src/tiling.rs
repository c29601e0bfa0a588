//! Chooses how many vectors run through a region together.
//!
//! The vectors of a *tile* share what they have in common, such as a row of one matrix, and hide
//! each other's latencies in loops. A region has up to two bodies: a fast one for whole tiles away
//! from the edges of the launch, and a narrow one that takes everything else.

use lockstep_ir::{Block, Function, Value};
use rustc_hash::FxHashSet;

use crate::analysis::cost::{Costs, weight};
use crate::analysis::shape::{Lanes, Spread};
use crate::analysis::shapes::{Among, Shapes, Sources};
use crate::machine::Machine;
use crate::regions::{Region, Regions};
use crate::transform::instructions;

/// What an iteration costs however many vectors share it: the latency of its longest chain.
const ITERATION_COST: f64 = 24.0;
/// A larger tile must be this much cheaper, to pay for its compile time and its remainders.
const REQUIRED_GAIN: f64 = 1.15;
/// No body is made larger than this many instructions by tiling.
const MAX_TILED_SIZE: u32 = 1200;
/// A larger region gets a single body.
const MAX_VERSIONED_SIZE: usize = 1500;
/// Registers that are left for temporaries.
const SPARE_REGISTERS: u32 = 8;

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

    fn copies(self, spread: Spread) -> u32 {
        let count = |count: u32, direction| if spread.meets(direction) { count } else { 1 };
        count(self.columns, Spread::COLUMNS) * count(self.rows, Spread::ROWS)
    }
}

/// One way to run a region.
pub struct Version {
    pub tile: Tile,
    pub shapes: Shapes,
}

/// The bodies of a region; at least one.
pub struct Plan {
    pub fast: Option<Version>,
    pub narrow: Option<Version>,
}

pub fn plan(region: &Region, regions: &Regions, sources: &Sources, machine: &Machine) -> Plan {
    let layout = sources.layout;
    let version = |tile: Tile, among: fn(Spread) -> Among| Version {
        tile,
        shapes: Shapes::new(&region.function, &region.nest, sources, among(tile.spread())),
    };
    let narrow = || Some(version(layout.narrow, Among::Tile));
    if layout.lanes == 1 || instructions(&region.function).count() > MAX_VERSIONED_SIZE {
        return Plan { fast: None, narrow: narrow() };
    }

    // A scan needs the vectors in linear order.
    let scans =
        region.exits().any(|(_, next)| regions.list[next].after.is_some_and(|after| after.is_scan));
    let mut candidates = Vec::new();
    for columns in [1, 2, 4] {
        for rows in [1, 2, 4].map(|rows| rows * layout.narrow.rows) {
            let tile = Tile { columns, rows };
            let rows_allowed = rows == layout.narrow.rows || layout.has_rows && !scans;
            if tile != layout.narrow
                && rows_allowed
                && (layout.extent().is_none() || layout.is_covered_by(tile))
            {
                candidates.push(tile);
            }
        }
    }
    candidates.sort_by_key(|tile| tile.vectors());

    let mut fast = version(layout.narrow, Among::InnerTile);
    let estimate = |version: &Version| {
        let costs = Costs {
            function: &region.function,
            shapes: &version.shapes,
            lanes: layout.lanes,
            machine,
        };
        cost_per_vector(region, &costs, version.tile)
    };
    let mut best = estimate(&fast).unwrap_or(0.0);
    for tile in candidates {
        if best > 0.0 {
            let candidate = version(tile, Among::InnerTile);
            let gain = if tile.vectors() == fast.tile.vectors() { 1.0 } else { REQUIRED_GAIN };
            if let Some(cost) = estimate(&candidate).filter(|&cost| cost * gain < best) {
                (fast, best) = (candidate, cost);
            }
        }
    }
    let always_fits = layout.is_covered_by(fast.tile)
        && (regions.converges || std::ptr::eq(region, &regions.list[0]));
    let assumes = fast.shapes.assumed.values().any(|&assumed| assumed);
    Plan { narrow: if always_fits && !assumes { None } else { narrow() }, fast: Some(fast) }
}

/// None if the tile is too large for the registers or for the compiler.
fn cost_per_vector(region: &Region, costs: &Costs, tile: Tile) -> Option<f64> {
    let (function, nest) = (&region.function, &region.nest);
    let (mut total, mut size) = (0.0, 0);
    for &block in &nest.order {
        let mut cost = 0.0;
        if nest.loops.is_header(block) {
            cost += ITERATION_COST;
            if pressure(region, costs, tile, block) + SPARE_REGISTERS > costs.machine.registers {
                return None;
            }
        }
        for &value in &function[block].insts {
            let copies = tile.copies(spread_of(function, costs.shapes, value));
            cost += f64::from(costs.of(value) * copies);
            size += copies;
        }
        // The more lanes share a mask, the longer they wait for the slowest.
        if costs.shapes.schedule[block].mask_of != Some(Function::ENTRY) {
            cost *= 1.0 + 0.08 * f64::from(tile.vectors().ilog2());
        }
        total += weight(nest, block) * cost;
    }
    (size <= MAX_TILED_SIZE).then_some(total / f64::from(tile.vectors()))
}

/// The directions in which an instruction has to be repeated.
pub fn spread_of(function: &Function, shapes: &Shapes, value: Value) -> Spread {
    let operands = function[value].args.iter().map(|&arg| shapes.of(arg).spread);
    match function[value].op {
        lockstep_ir::Op::Store(_) => operands.fold(Spread::NONE, |all, spread| all | spread),
        _ => shapes.of(value).spread,
    }
}

/// The vector registers that stay occupied throughout a loop.
fn pressure(region: &Region, costs: &Costs, tile: Tile, header: Block) -> u32 {
    let (function, nest) = (&region.function, &region.nest);
    let blocks = nest.order[nest.position[header]..]
        .iter()
        .take_while(|&&block| nest.loops.contains(header, block));
    let mut held = FxHashSet::from_iter(function[header].params.iter().copied());
    let mut defined = FxHashSet::default();
    for &block in blocks {
        defined.extend(function[block].params.iter().chain(&function[block].insts).copied());
        let operands = function[block].insts.iter().flat_map(|&inst| &function[inst].args);
        held.extend(operands.filter(|arg| !defined.contains(*arg)));
    }
    let registers = |&value: &Value| match costs.shapes.of(value) {
        shape if shape.lanes == Lanes::Varying => {
            costs.registers(function[value].ty) * tile.copies(shape.spread)
        }
        _ => 0,
    };
    held.iter().map(registers).sum()
}
