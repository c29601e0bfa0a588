//! Finds the *quiet* accesses, which can race with no other through their origin: loads among loads,
//! atomics among atomics, and all where each work-item keeps to its own place. The monitor need not
//! see one that is within bounds.
//!
//! A buffer is judged over the whole kernel, and the launch checks that no other pointer leads to it.
//! Local memory is judged between one barrier and the next.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{AtomicOp, Block, Function, Op, Scope, Space, Value, reverse_postorder};
use lockstep_passes::roots::Root;
use rustc_hash::FxHashMap;

use super::origins::{Origin, Origins, space_of};
use super::places::Places;
use super::survey::Survey;
use crate::pattern::Pattern;

/// A bit for each barrier that may be the last before some place. Barriers may share a bit.
type Intervals = u128;

/// Where some memory is read and written plainly, and where it is written atomically.
#[derive(Clone, Copy, Default)]
struct Uses {
    reads: Intervals,
    writes: Intervals,
    updates: Intervals,
}

/// Each comes with the pattern that must keep work-items apart, if it relies on one.
pub fn quiet_accesses(
    function: &Function,
    origins: &Origins,
    survey: &Survey,
) -> FxHashMap<Value, Option<Pattern>> {
    if survey.has_copies {
        return FxHashMap::default();
    }
    let mut accesses = Vec::new();
    // Without an origin, those that may be to local memory.
    let mut uses = FxHashMap::<Option<Origin>, Uses>::default();
    for (value, intervals) in intervals_of_accesses(function, survey) {
        let (inst, origin) = (&function[value], origins.of(function[value].args[0]));
        let is_in_object = matches!(origins.roots.root(inst.args[0]), Some(Root::Object(_)));
        let intervals = match (origin, space_of(&inst.op)) {
            (Some(Origin::Local(..)), _) | (None, Some(Space::Local | Space::Generic)) => intervals,
            (Some(Origin::Buffer(_)), _) => Intervals::MAX,
            _ if is_in_object && origin.is_none() => intervals,
            _ => continue,
        };
        let uses = uses.entry(origin).or_default();
        match inst.op {
            Op::Load(_) | Op::Atomic(AtomicOp::Load, ..) => uses.reads |= intervals,
            Op::Store(_) => uses.writes |= intervals,
            _ => uses.updates |= intervals,
        }
        accesses.extend(origin.map(|origin| (value, origin, intervals)));
    }

    let (places, mut patterns) = (Places::new(function), FxHashMap::default());
    let judge = |&(value, origin, intervals): &(Value, Origin, Intervals)| {
        let meets = |rivals: Intervals| rivals & intervals != 0;
        let rivals = |uses: &Uses| match function[value].op {
            Op::Load(_) => uses.writes | uses.updates,
            Op::Atomic(op, ..) if op != AtomicOp::Load && !survey.synchronizes() => {
                uses.writes | uses.reads
            }
            _ => uses.writes | uses.reads | uses.updates,
        };
        let strays = uses.get(&None).filter(|_| matches!(origin, Origin::Local(..)));
        if strays.is_some_and(|strays| meets(rivals(strays))) {
            return None;
        } else if !meets(rivals(&uses[&Some(origin)])) {
            return Some((value, None));
        }
        let company = accesses.iter().filter(|other| other.1 == origin && meets(other.2));
        let pattern = patterns
            .entry((origin, intervals))
            .or_insert_with(|| places.pattern(company.map(|it| it.0)));
        pattern.clone().map(|pattern| (value, Some(pattern)))
    };
    accesses.iter().filter_map(judge).collect()
}

fn intervals_of_accesses(function: &Function, survey: &Survey) -> FxHashMap<Value, Intervals> {
    let order = reverse_postorder(function);
    let mut at_start = SecondaryMap::<Block, Intervals>::new();
    at_start[Function::ENTRY] = 1;
    let (mut found, mut changed) = (FxHashMap::default(), true);
    while std::mem::take(&mut changed) {
        let mut barriers = 0;
        for &block in &order {
            let mut intervals = at_start[block];
            for &value in &function[block].insts {
                match function[value].op {
                    Op::Barrier(Scope::Group, _) | Op::Collective(Scope::Group, ..)
                        if survey.orders(value)[0] =>
                    {
                        barriers += 1;
                        intervals = Intervals::rotate_left(1, barriers);
                    }
                    ref op if space_of(op).is_some() => _ = found.insert(value, intervals),
                    _ => {}
                }
            }
            for next in function.successors(block) {
                changed |= intervals & !at_start[next] != 0;
                at_start[next] |= intervals;
            }
        }
    }
    found
}
