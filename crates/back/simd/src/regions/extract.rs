//! Copies each region out of the kernel.

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use lockstep_ir::{
    Block, Builder, Cfg, Collective, Function, Op, Terminator, Type, Until, Value, Variable,
    reverse_postorder,
};
use lockstep_passes::promote::promote_variables;
use lockstep_passes::tidy::forward_params;
use rustc_hash::FxHashMap;

use super::live::{is_recomputable, live_values};
use super::{Combination, Region, cut_number};

/// Where a region starts.
struct Start {
    block: Block,
    /// The barrier or collective before it.
    cut: Option<Value>,
    live: BTreeSet<Value>,
    /// The live values that are not recomputed.
    saved: Vec<Value>,
}

/// The regions of a function without variables, and the slots between them.
pub fn regions(mut function: Function) -> (Vec<Region>, PrimaryMap<Variable, Type>) {
    let cuts = end_blocks_at_cuts(&mut function);
    if cuts.is_empty() {
        return (vec![Region::new(function, None, None)], PrimaryMap::new());
    }
    let blocks: Vec<Block> = cuts.iter().map(|cut| cut.1).collect();
    let live = live_values(&function, &Cfg::new(&function), &blocks);
    let mut starts =
        vec![Start { block: Function::ENTRY, cut: None, live: BTreeSet::new(), saved: Vec::new() }];
    let mut slots = PrimaryMap::new();
    let mut slot_of = SecondaryMap::<Value, Option<Variable>>::new();
    for ((cut, block), live) in cuts.into_iter().zip(live) {
        let is_saved = |&value: &Value| !is_recomputable(&function, value, &live);
        let saved: Vec<Value> = live.iter().copied().filter(is_saved).collect();
        for &value in &saved {
            slot_of[value].get_or_insert_with(|| slots.push(function[value].ty));
        }
        starts.push(Start { block, cut: Some(cut), live, saved });
    }
    let regions = starts.iter().map(|start| {
        let mut copy = Function { variables: slots.clone(), ..Function::default() };
        Copier {
            source: &function,
            starts: &starts,
            slot_of: &slot_of,
            b: Builder::new(&mut copy, Function::ENTRY),
            copies: FxHashMap::default(),
            carriers: FxHashMap::default(),
        }
        .copy_region(start);
        promote_variables(&mut copy, slots.next_key());
        forward_params(&mut copy);
        drop_unchanged_saves(&mut copy);
        let after = start.cut.and_then(|cut| combination(&function, cut, slot_of[cut]));
        Region::new(copy, after, start.cut.and_then(|cut| pause(&function, cut)).map(|it| it.0))
    });
    (regions.collect(), slots)
}

/// Makes each cut the last instruction of its block, and numbers it by the region that follows.
/// Gives the cuts, each with the block in which that region starts.
fn end_blocks_at_cuts(function: &mut Function) -> Vec<(Value, Block)> {
    let mut cuts = Vec::new();
    for mut block in reverse_postorder(function) {
        let terminator = std::mem::take(&mut function[block].terminator);
        for inst in std::mem::take(&mut function[block].insts) {
            function[block].insts.push(inst);
            if cut_number(&function[inst].op).is_some() {
                let rest = function.add_block();
                function[block].terminator = Terminator::Jump(rest.into());
                block = rest;
                cuts.push((inst, rest));
            }
        }
        function[block].terminator = terminator;
    }
    cuts.sort_by_key(|&(cut, _)| (pause(function, cut).is_none(), pause(function, cut)));
    for (&(cut, _), region) in cuts.iter().zip(1..) {
        if let Op::Barrier(_, number) | Op::Collective(_, _, number) | Op::Pause(_, number) =
            &mut function[cut].op
        {
            *number = region;
        }
    }
    cuts
}

fn pause(function: &Function, cut: Value) -> Option<(Until, u32)> {
    match function[cut].op {
        Op::Pause(until, rank) => Some((until, rank)),
        _ => None,
    }
}

fn combination(function: &Function, cut: Value, slot: Option<Variable>) -> Option<Combination> {
    let ty = function[cut].ty;
    match function[cut].op {
        Op::Collective(_, Collective::Reduce(op), _) => {
            Some(Combination { op, ty, is_scan: false, result: slot })
        }
        Op::Collective(_, Collective::InclusiveScan(op) | Collective::ExclusiveScan(op), _) => {
            Some(Combination { op, ty, is_scan: true, result: None })
        }
        _ => None,
    }
}

fn drop_unchanged_saves(function: &mut Function) {
    for block in reverse_postorder(function) {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&inst| match function[inst].op {
            Op::Set(slot) => function[function[inst].args[0]].op != Op::Get(slot),
            _ => true,
        });
        function[block].insts = insts;
    }
}

struct Copier<'a> {
    source: &'a Function,
    starts: &'a [Start],
    slot_of: &'a SecondaryMap<Value, Option<Variable>>,
    b: Builder<'a>,
    copies: FxHashMap<Value, Value>,
    /// A live value may be defined again in the region, as in a loop, so a variable holds it.
    carriers: FxHashMap<Value, Variable>,
}

impl Copier<'_> {
    fn copy_region(&mut self, start: &Start) {
        for &value in &start.saved {
            let restored = self.slot_of[value].map(|slot| (value, self.b.get(slot)));
            self.copies.extend(restored);
        }
        for &value in &start.live {
            let copy = self.recompute(value);
            let carrier = self.b.variable(self.source[value].ty);
            self.b.set(carrier, copy);
            self.carriers.insert(value, carrier);
        }

        // Any search order will do: it reaches a block's dominators before the block.
        let mut blocks = FxHashMap::from_iter([(start.block, Function::ENTRY)]);
        let mut pending = vec![start.block];
        while let Some(block) = pending.pop() {
            self.b.block = blocks[&block];
            if self.copy_block(block) {
                continue;
            }
            let mut terminator = self.source[block].terminator.clone();
            terminator.map_uses(|value| self.operand(value));
            for edge in terminator.edges_mut() {
                edge.target = *blocks.entry(edge.target).or_insert_with(|| {
                    pending.push(edge.target);
                    self.b.function.add_block()
                });
            }
            self.b.function[self.b.block].terminator = terminator;
        }
    }

    /// Says whether the block ends the region.
    fn copy_block(&mut self, block: Block) -> bool {
        let source = self.source;
        self.b.function[self.b.block].odds = source[block].odds;
        for &param in &source[block].params {
            let copy = self.b.function.add_param(self.b.block, source[param].ty);
            self.define(param, copy);
        }
        for &value in &source[block].insts {
            let args: Vec<Value> =
                source[value].args.iter().map(|&arg| self.operand(arg)).collect();
            let copy = self.emit_like(value, &args);
            self.define(value, copy);
        }
        let Some(&last) = source[block].insts.last() else { return false };
        let Some(next) = cut_number(&source[last].op) else { return false };
        // A reduction has its result only once the whole group has come.
        let is_reduction = matches!(source[last].op, Op::Collective(_, Collective::Reduce(_), _));
        for &value in
            self.starts[next].saved.iter().filter(|&&value| value != last || !is_reduction)
        {
            if let Some(slot) = self.slot_of[value] {
                let copy = self.operand(value);
                self.b.set(slot, copy);
            }
        }
        true
    }

    fn emit_like(&mut self, value: Value, args: &[Value]) -> Value {
        let inst = &self.source[value];
        self.b.location = inst.location;
        self.b.emit(inst.op.clone(), inst.ty, args)
    }

    fn define(&mut self, value: Value, copy: Value) {
        self.copies.insert(value, copy);
        if let Some(&carrier) = self.carriers.get(&value) {
            self.b.set(carrier, copy);
        }
    }

    fn operand(&mut self, value: Value) -> Value {
        match self.carriers.get(&value) {
            Some(&carrier) => self.b.get(carrier),
            None => self.recompute(value),
        }
    }

    fn recompute(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let source = self.source;
        let copy = match source.as_constant(value) {
            Some(bits) => self.b.function.constant(source[value].ty, bits),
            None => {
                let args: Vec<Value> =
                    source[value].args.iter().map(|&arg| self.recompute(arg)).collect();
                self.emit_like(value, &args)
            }
        };
        self.copies.insert(value, copy);
        copy
    }
}
