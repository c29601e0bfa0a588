//! Chooses the loads that fetch ahead, for the tiles or the turns to come.
//!
//! A processor follows only so many streams, and looks past only a short body for its next loads.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Function, Op, Space, Value};
use lockstep_passes::roots::without_displacement;
use rustc_hash::FxHashSet;

use super::cost::Costs;
use super::latency::level_of;
use super::{BodyPlan, Setting};
use crate::analysis::shape::Spread;
use crate::regions::Region;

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
struct Leader {
    load: Value,
    level: Block,
    /// What a row of the tile reads.
    span: u64,
    /// How many places it is at in one group.
    places: u64,
}

/// Sets how far each leading load fetches ahead, where that pays.
pub fn plan_prefetches(setting: &Setting, body: &mut BodyPlan) {
    let region @ Region { function, nest, .. } = &setting.regions.list[body.region];
    let costs = Costs::new(setting, body);
    let mut turn = SecondaryMap::<Block, u32>::new();
    let mut straight = 0;
    for &block in &nest.order {
        for &value in &function[block].insts {
            let copies = body.tile.copies(body.shapes.repeats(function, value));
            turn[level_of(nest, block)] += costs.of(value) * copies;
        }
        if nest.loops.depth(block) == 0 {
            straight += costs.of_block(block);
        }
    }

    let leaders = leaders(setting, body);
    let outside_loops = leaders.iter().filter(|leader| leader.level == Function::ENTRY);
    let places: u64 = outside_loops.map(|leader| leader.places).sum();
    let share = (BYTES_IN_FLIGHT / places.max(1)).clamp(NEAREST, FURTHEST);
    // A narrower tile would ask for each line several times.
    for Leader { load, level, span, .. } in leaders.into_iter().filter(|it| it.span >= LINE_BYTES) {
        let distance = if level == Function::ENTRY {
            let pays = places > FOLLOWED_STREAMS || straight > SHORT_BODY;
            pays.then(|| share.max(span).next_multiple_of(LINE_BYTES) as i64)
        } else {
            let pays = |step: &i64| step.unsigned_abs() >= FAR_STEP && turn[level] >= LONG_TURN;
            advance(region, load, level).filter(pays).map(|step| step.wrapping_mul(TURNS_AHEAD))
        };
        body.accesses.entry(load).and_modify(|plan| plan.fetch_ahead = distance);
    }
}

/// How far a load moves in a turn of its loop.
fn advance(region: &Region, load: Value, header: Block) -> Option<i64> {
    let step = |index: usize| {
        let part = region.function[load].args[index];
        Some(region.indices.step(part, &region.nest.loops, header)?.amount)
    };
    step(0)?.checked_add(step(1)?)
}

fn leaders(setting: &Setting, body: &BodyPlan) -> Vec<Leader> {
    let Region { function, nest, indices, .. } = &setting.regions.list[body.region];
    // All rows of a group run before the next group goes on with the first.
    let rows = setting.layout.extent().map_or(body.tile.rows, |[_, y, z]| y * z);
    let mut seen = FxHashSet::default();
    let mut leaders = Vec::new();
    for &block in &nest.order {
        for &load in &function[block].insts {
            let (Op::Load(access), &[base, offset]) =
                (&function[load].op, &function[load].args[..])
            else {
                continue;
            };
            let address = body.shapes.address(base, offset);
            let Some(stride @ 1..=LINE_BYTES) = address.stride.amount().map(i64::cast_unsigned)
            else {
                continue;
            };
            let space = indices.roots.pointee(base, access.space).space(setting.kernel);
            let (start, displacement) = without_displacement(function, base);
            let neighbourhood = (displacement + NEAREST as i64 / 2).div_euclid(NEAREST as i64);
            if space == Space::Global && seen.insert((start, offset, neighbourhood)) {
                leaders.push(Leader {
                    load,
                    level: level_of(nest, block),
                    span: stride * u64::from(setting.layout.lanes * body.tile.columns),
                    places: if address.spread.meets(Spread::ROWS) { rows.into() } else { 1 },
                });
            }
        }
    }
    leaders
}
