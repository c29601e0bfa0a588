//! Chooses the loads that fetch ahead, for the tiles or the turns to come.
//!
//! A processor follows only so many streams, and looks past only a short body for its next loads.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, CastOp, Function, Op, Space, Value};
use lockstep_passes::nest::Nest;
use lockstep_passes::origins::{Place, without_displacement};
use rustc_hash::FxHashSet;

use super::cost::Costs;
use super::latency::level_of;
use super::shape::Spread;
use crate::tiling::{Tile, spread_of};

/// Lanes that are no further apart touch every line between them.
pub const LINE_BYTES: u64 = 64;
/// What all streams together may have on their way into the first cache.
const BYTES_IN_FLIGHT: u64 = 16 << 10;
/// A processor needs no help with this many streams, in a body that costs no more than this.
const FOLLOWED_STREAMS: u64 = 4;
const SHORT_BODY: u32 = 96;
const NEAREST: u64 = 256;
const FURTHEST: u64 = 2048;
/// In a loop, a load fetches this many turns ahead if it moves this far in one that costs this much.
const TURNS_AHEAD: i64 = 2;
const FAR_STEP: u64 = 1024;
const LONG_TURN: u32 = 400;

/// A load of neighbours from global memory, which stands for those beside it too.
struct Stream {
    load: Value,
    level: Block,
    /// What a row of the tile reads.
    span: u64,
    /// How many places it is at in one group.
    places: u64,
}

/// For one load of each stream, how many bytes ahead it fetches, if that pays.
pub fn distances(costs: &Costs, nest: &Nest, tile: Tile) -> SecondaryMap<Value, Option<u64>> {
    let (function, streams) = (costs.function, streams(costs, nest, tile));
    let (mut turn, mut straight) = (SecondaryMap::<Block, u32>::new(), 0);
    for &block in &nest.order {
        for &value in &function[block].insts {
            let copies = tile.copies(spread_of(function, costs.shapes, value));
            turn[level_of(nest, block)] += costs.of(value) * copies;
        }
        straight += if nest.loops.depth(block) == 0 { costs.block(block) } else { 0 };
    }
    let outside_loops = streams.iter().filter(|stream| stream.level == Function::ENTRY);
    let places: u64 = outside_loops.map(|stream| stream.places).sum();
    let share = (BYTES_IN_FLIGHT / places.max(1)).clamp(NEAREST, FURTHEST);
    let (steps, mut distances) = (steps(function, nest), SecondaryMap::new());
    // A narrower tile would ask for each line several times.
    for Stream { load, level, span, .. } in streams.into_iter().filter(|it| it.span >= LINE_BYTES) {
        distances[load] = if level == Function::ENTRY {
            let pays = places > FOLLOWED_STREAMS || straight > SHORT_BODY;
            pays.then(|| share.max(span).next_multiple_of(LINE_BYTES))
        } else {
            let step = function[load].args.iter().map(|&part| steps.of(part, level).map(i64::from));
            let pays = |step: &i64| step.unsigned_abs() >= FAR_STEP && turn[level] >= LONG_TURN;
            step.sum::<Option<i64>>().filter(pays).map(|step| (TURNS_AHEAD * step) as u64)
        };
    }
    distances
}

fn streams(costs: &Costs, nest: &Nest, tile: Tile) -> Vec<Stream> {
    let &Costs { function, shapes, kernel, layout, .. } = costs;
    // All rows of a group run before the next group goes on with the first.
    let rows = layout.extent().map_or(tile.rows, |[_, y, z]| y * z);
    let mut seen = FxHashSet::default();
    let stream = |(block, load): (Block, Value)| {
        let (Op::Load(access), &[base, offset]) = (&function[load].op, &function[load].args[..])
        else {
            return None;
        };
        let address = shapes.address(base, offset);
        let stride = address.lanes.stride().filter(|it| (1..=LINE_BYTES as i64).contains(it))?;
        let is_global = Place::of(function, base, access.space).space(kernel) == Space::Global;
        let (start, displacement) = without_displacement(function, base);
        let neighbourhood = (displacement + NEAREST as i64 / 2).div_euclid(NEAREST as i64);
        (is_global && seen.insert((start, offset, neighbourhood))).then(|| Stream {
            load,
            level: level_of(nest, block),
            span: stride as u64 * u64::from(layout.lanes * tile.columns),
            places: if address.spread.meets(Spread::ROWS) { rows.into() } else { 1 },
        })
    };
    let insts = |&block: &Block| function[block].insts.iter().map(move |&value| (block, value));
    nest.order.iter().flat_map(insts).filter_map(stream).collect()
}

/// For each value, its loop, and what it gains in a turn of that if it is a constant.
struct Steps(SecondaryMap<Value, Option<(Block, Option<i32>)>>);

impl Steps {
    fn of(&self, value: Value, level: Block) -> Option<i32> {
        self.0[value].filter(|&(home, _)| home == level).map_or(Some(0), |(_, step)| step)
    }
}

fn steps(function: &Function, nest: &Nest) -> Steps {
    use BinaryOp::{Add, Mul, Shl, Sub};
    let mut steps = Steps(SecondaryMap::new());
    let constant = |value: Value| function.as_constant(value).map(|bits| bits as i32);
    for &block in &nest.order {
        let level = level_of(nest, block);
        let mut edges = nest.cfg.predecessors(block).iter().copied();
        let latch = edges.find(|&from| nest.continues(function, from) == Some(block));
        for (index, &param) in function[block].params.iter().enumerate() {
            let next = latch.map(|it| &function[function[it].terminator.edges()[0].args[index]]);
            let counts = next.filter(|it| it.op == Op::Binary(Add) && it.args[0] == param);
            steps.0[param] = Some((level, counts.and_then(|next| constant(next.args[1]))));
        }
        for &value in &function[block].insts {
            let args = &function[value].args;
            let of = |index: usize| steps.of(args[index], level);
            let step = || match &function[value].op {
                op if op.is_pure() && (0..args.len()).all(|index| of(index) == Some(0)) => Some(0),
                Op::PtrAdd | Op::Binary(Add) => of(0)?.checked_add(of(1)?),
                Op::Binary(Sub) => of(0)?.checked_sub(of(1)?),
                Op::Binary(Mul) => of(0)?.checked_mul(constant(args[1])?),
                Op::Binary(Shl) => of(0)?.checked_shl(constant(args[1])? as u32),
                Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => of(0),
                _ => None,
            };
            steps.0[value] = Some((level, step()));
        }
    }
    steps
}
