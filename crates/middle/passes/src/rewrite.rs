//! Walks over a function, and replaces values in it.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Builder, Function, Value, reverse_postorder};
use rustc_hash::FxHashSet;

/// Which values stand for others.
#[derive(Default)]
pub struct Replacements(SecondaryMap<Value, Option<Value>>);

impl Replacements {
    /// Lets `new` stand for `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.0[old] = Some(new);
    }

    /// What stands for a value in the end.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            value = next;
        }
        value
    }

    /// Replaces every use.
    pub fn apply(&self, function: &mut Function) {
        for block in reverse_postorder(function) {
            function.map_uses(block, |value| self.resolve(value));
        }
    }
}

/// Offers each instruction to `rule`, definitions before uses, with a builder just before it.
/// A value in return takes the instruction's place. The rule may go on in another block.
pub fn rewrite(
    function: &mut Function,
    mut rule: impl FnMut(&mut Builder, Value) -> Option<Value>,
) {
    let mut replacements = Replacements::default();
    for block in reverse_postorder(function) {
        let insts = std::mem::take(&mut function[block].insts);
        let terminator = std::mem::take(&mut function[block].terminator);
        let mut b = Builder::new(function, block);
        for inst in insts {
            for arg in &mut b.function[inst].args {
                *arg = replacements.resolve(*arg);
            }
            b.location = b.function[inst].location;
            match rule(&mut b, inst) {
                Some(new) => replacements.insert(inst, new),
                None => b.function[b.block].insts.push(inst),
            }
        }
        b.function[b.block].terminator = terminator;
    }
    replacements.apply(function);
}

/// The instructions that the entry reaches, definitions before uses.
pub fn instructions(function: &Function) -> impl Iterator<Item = Value> {
    reverse_postorder(function).into_iter().flat_map(|block| function[block].insts.iter().copied())
}

/// The values that `results` are computed from, with the results, operands first. Constants are
/// left out.
pub fn expression(function: &Function, results: &[Value]) -> Vec<Value> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending: Vec<_> = results.iter().rev().map(|&value| (value, false)).collect();
    while let Some((value, has_operands)) = pending.pop() {
        if has_operands {
            order.push(value);
        } else if function.as_constant(value).is_none() && seen.insert(value) {
            pending.push((value, true));
            pending.extend(function[value].args.iter().rev().map(|&arg| (arg, false)));
        }
    }
    order
}

/// Whether anything uses each value.
pub fn used_values(function: &Function) -> SecondaryMap<Value, bool> {
    let mut used = SecondaryMap::new();
    for data in reverse_postorder(function).into_iter().map(|block| &function[block]) {
        let operands = data.insts.iter().flat_map(|&inst| function[inst].args.iter().copied());
        operands.chain(data.terminator.uses()).for_each(|value| used[value] = true);
    }
    used
}
