//! Follows the `Volatile` decoration. It is about an object's memory, so it holds for every pointer
//! that is derived from the decorated one, also in the functions that are given such a pointer.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::binary::{Id, Inst};
use crate::module::Module;

/// The `decorated` pointers, and all that are derived from them.
pub(crate) fn derived_pointers(module: &Module, decorated: Vec<Id>) -> FxHashSet<Id> {
    if decorated.is_empty() {
        return FxHashSet::default();
    }
    let flows = flows(module);
    let mut reached: FxHashSet<Id> = decorated.iter().copied().collect();
    let mut pending = decorated;
    while let Some(id) = pending.pop() {
        let targets = flows.get(&id).into_iter().flatten();
        pending.extend(targets.filter(|&&target| reached.insert(target)));
    }
    reached
}

/// For each id, those that may take an address from it. A function's id stands for its result.
fn flows(module: &Module) -> FxHashMap<Id, Vec<Id>> {
    let parameters = |&function: &Id| {
        let head = module.body(function).filter(|inst| inst.is(Op::FunctionParameter));
        (function, head.filter_map(|inst| inst.get(1)).collect::<Vec<_>>())
    };
    let parameters: FxHashMap<_, _> = module.functions.iter().map(parameters).collect();
    let mut flows = FxHashMap::<Id, Vec<Id>>::default();
    let mut add = |source: Id, target: Id| flows.entry(source).or_default().push(target);
    for &function in &module.functions {
        for inst in module.body(function) {
            match (inst.op(), inst.operands) {
                (Some(Op::ReturnValue), &[value]) => add(value, function),
                (Some(Op::FunctionCall), &[_, result, callee, ref arguments @ ..]) => {
                    add(callee, result);
                    let parameters = parameters.get(&callee).into_iter().flatten();
                    arguments.iter().zip(parameters).for_each(|(&from, &to)| add(from, to));
                }
                (_, &[_, result, ..]) => sources(inst).iter().for_each(|&from| add(from, result)),
                _ => {}
            }
        }
    }
    flows
}

/// The operands that the result of `inst` may take an address from.
fn sources(inst: Inst<'_>) -> &[Id] {
    let operands = inst.skip(2).operands;
    match inst.op() {
        Some(Op::Phi | Op::Select) => operands,
        Some(
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::Bitcast
            | Op::CopyObject
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::GenericCastToPtrExplicit,
        ) => operands.get(..1).unwrap_or_default(),
        _ => &[],
    }
}
