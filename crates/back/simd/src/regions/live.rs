//! Which values cross each barrier, and which of those are cheaper to compute again.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Cfg, Function, Op, Value};

/// The most instructions that are repeated to get one value back.
const RECOMPUTE_BUDGET: usize = 24;

/// The values that are live on entry to each of the `wanted` blocks.
pub fn live_values(function: &Function, cfg: &Cfg, wanted: &[Block]) -> Vec<BTreeSet<Value>> {
    let mut home = SecondaryMap::<Value, Option<Block>>::new();
    let mut users = SecondaryMap::<Value, Vec<Block>>::new();
    for &block in &cfg.order {
        let data = &function[block];
        for &value in data.params.iter().chain(&data.insts) {
            home[value] = Some(block);
        }
        let operands = data.insts.iter().flat_map(|&inst| function[inst].args.iter().copied());
        for value in operands.chain(data.terminator.uses()) {
            if home[value].is_some_and(|home| home != block) {
                users[value].push(block);
            }
        }
    }
    let mut index_of = SecondaryMap::<Block, Option<usize>>::new();
    for (index, &block) in wanted.iter().enumerate() {
        index_of[block] = Some(index);
    }
    let mut live = vec![BTreeSet::new(); wanted.len()];
    let mut last_seen = SecondaryMap::<Block, Option<Value>>::new();
    for (value, pending) in users.iter_mut() {
        while let Some(block) = pending.pop() {
            if home[value] != Some(block) && last_seen[block].replace(value) != Some(value) {
                pending.extend(cfg.predecessors(block));
                if let Some(index) = index_of[block] {
                    live[index].insert(value);
                }
            }
        }
    }
    live
}

/// Whether a few cheap instructions give `value` from constants, ids and other live values.
pub fn is_recomputable(function: &Function, value: Value, live: &BTreeSet<Value>) -> bool {
    let mut pending = vec![value];
    let mut seen = Vec::new();
    while let Some(next) = pending.pop() {
        if function.as_constant(next).is_some()
            || seen.contains(&next)
            || next != value && live.contains(&next)
        {
            continue;
        }
        if seen.len() == RECOMPUTE_BUDGET || !is_cheap(function, next) {
            return false;
        }
        seen.push(next);
        pending.extend(&function[next].args);
    }
    true
}

fn is_cheap(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Argument(_) => true,
        Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem) => {
            function.as_constant(inst.args[1]).is_some()
        }
        _ => inst.op.is_pure() && !inst.ty.is_float(),
    }
}
