//! Clears up after other passes, which may then be generous with what they emit.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    BinaryOp, Block, CastOp, Cfg, Function, Op, Terminator, Type, Value, reverse_postorder,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Replacements;

/// Folds constants, shares equal values, and removes what nothing uses.
pub fn tidy(function: &mut Function) {
    forward_params(function);
    share_values(function);
    remove_dead_code(function);
}

/// For each block, the edges into it, as a source and an index.
pub fn incoming_edges(function: &Function) -> SecondaryMap<Block, Vec<(Block, usize)>> {
    let mut incoming = SecondaryMap::<Block, Vec<_>>::new();
    for block in reverse_postorder(function) {
        for (index, target) in function.successors(block).enumerate() {
            incoming[target].push((block, index));
        }
    }
    incoming
}

/// Replaces each parameter that only ever receives one value by that value.
pub fn forward_params(function: &mut Function) {
    let incoming = incoming_edges(function);
    let order = reverse_postorder(function);
    let mut replacements = Replacements::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order {
            for (index, &param) in function[block].params.iter().enumerate() {
                if replacements.resolve(param) != param {
                    continue;
                }
                let mut passed = incoming[block]
                    .iter()
                    .map(|&(source, edge)| function[source].terminator.edges()[edge].args[index])
                    .map(|value| replacements.resolve(value))
                    .filter(|&value| value != param);
                let Some(first) = passed.next() else { continue };
                let same_constant = |other: Value| {
                    function.as_constant(first).is_some() && function[other] == function[first]
                };
                if passed.all(|other| other == first || same_constant(other)) {
                    replacements.insert(param, first);
                    changed = true;
                }
            }
        }
    }
    replacements.apply(function);
    retain_params(function, |param| replacements.resolve(param) == param);
}

fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    let order = reverse_postorder(function);
    for &block in &order {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function[block].terminator = terminator;
    }
    for &block in &order[1..] {
        function[block].params.retain(|&param| keep(param));
    }
}

fn share_values(function: &mut Function) {
    type Key = (Op, Type, SmallVec<[Value; 4]>);
    let cfg = Cfg::new(function);
    let mut replacements = Replacements::default();
    let mut constants = FxHashMap::<(Type, u128), Value>::default();
    let mut known = FxHashMap::<Key, (Value, Block)>::default();
    // In a preorder of the dominator tree, an entry that does not dominate is never wanted again.
    let mut stack = vec![Function::ENTRY];
    while let Some(block) = stack.pop() {
        stack.extend(cfg.children(block));
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            for index in 0..function[value].args.len() {
                let mut arg = replacements.resolve(function[value].args[index]);
                if let Some(bits) = function.as_constant(arg) {
                    arg = *constants.entry((function[arg].ty, bits)).or_insert(arg);
                }
                function[value].args[index] = arg;
            }
            if !function[value].op.is_pure() {
                return true;
            }
            let same = fold(function, value).unwrap_or_else(|| {
                let inst = &function[value];
                let key = (inst.op.clone(), inst.ty, inst.args.clone());
                let entry = known.entry(key).or_insert((value, block));
                if !cfg.dominates(entry.1, block) {
                    *entry = (value, block);
                }
                entry.0
            });
            if same != value {
                replacements.insert(value, same);
            }
            same == value
        });
        function[block].insts = insts;
    }
    replacements.apply(function);
    for &block in &cfg.order {
        if let Terminator::Branch(condition, edges) = &function[block].terminator
            && let Some(bit) = function.as_constant(*condition)
        {
            function[block].terminator = Terminator::Jump(edges[usize::from(bit == 0)].clone());
        }
    }
}

/// An existing value or a constant that equals the instruction.
fn fold(function: &mut Function, value: Value) -> Option<Value> {
    let (ty, args) = (function[value].ty, function[value].args.clone());
    let constant = |index: usize| function.as_constant(args[index]);
    if ty.bits() > 128 {
        return None;
    }
    match function[value].op {
        Op::Select => constant(0).map(|bit| args[if bit == 0 { 2 } else { 1 }]),
        Op::PtrAdd if constant(1) == Some(0) && function[args[0]].ty == ty => Some(args[0]),
        Op::Binary(op) => match (op, constant(0), constant(1)) {
            (_, Some(x), Some(y)) => {
                let bits = match op {
                    BinaryOp::Add => x.wrapping_add(y),
                    BinaryOp::Sub => x.wrapping_sub(y),
                    BinaryOp::Mul => x.wrapping_mul(y),
                    BinaryOp::And => x & y,
                    BinaryOp::Or => x | y,
                    BinaryOp::Shl => x << (y % u128::from(ty.bits())),
                    BinaryOp::LShr => x >> (y % u128::from(ty.bits())),
                    _ => return None,
                };
                Some(function.constant(ty, bits))
            }
            (BinaryOp::Add | BinaryOp::Or, Some(0), _) => Some(args[1]),
            (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Shl, _, Some(0))
            | (BinaryOp::Mul, _, Some(1)) => Some(args[0]),
            (BinaryOp::And, _, Some(y)) if y == ty.all_ones() => Some(args[0]),
            (BinaryOp::And, Some(x), _) if x == ty.all_ones() => Some(args[1]),
            _ => None,
        },
        Op::Cast(op) => {
            let source = &function[args[0]];
            let round_trip = || Some(source.args[0]).filter(|&first| function[first].ty == ty);
            match (op, &source.op) {
                (CastOp::Trunc | CastOp::ZExt, &Op::Const(bits)) => {
                    Some(function.constant(ty, bits))
                }
                (CastOp::SExt, &Op::Const(bits)) => {
                    Some(function.constant(ty, source.ty.signed(bits) as u128))
                }
                (CastOp::Trunc, Op::Cast(CastOp::ZExt | CastOp::SExt))
                | (CastOp::Bitcast, Op::Cast(CastOp::Bitcast)) => round_trip(),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Removes instructions and parameters on which no effect or branch depends.
pub fn remove_dead_code(function: &mut Function) {
    let order = reverse_postorder(function);
    let mut passed = SecondaryMap::<Value, Vec<Value>>::new();
    let mut pending = Vec::new();
    for &block in &order {
        let data = &function[block];
        pending.extend(data.insts.iter().filter(|&&inst| function[inst].op.has_effect()));
        pending.extend(data.terminator.condition());
        for edge in data.terminator.edges() {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                passed[param].push(arg);
            }
        }
    }
    let mut live = SecondaryMap::<Value, bool>::new();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            pending.extend(function[value].args.iter().chain(&passed[value]));
        }
    }
    for &block in &order {
        function[block].insts.retain(|&inst| live[inst]);
    }
    retain_params(function, |param| live[param]);
}
