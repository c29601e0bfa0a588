//! Reports what a function uses although its `device_has` does not list it.

use lockstep_llvm::{Module, Opcode, TypeKind, Value, ValueKind};
use lockstep_module::readable;
use rustc_hash::FxHashSet;

use crate::Diagnostic;
use crate::marks::Marks;

/// Says whether an instruction needs an aspect.
type Need = fn(Value<'_>) -> bool;

/// The aspects that code can need, with their numbers in `sycl::aspect`.
const ASPECTS: [(&str, u64, Need); 3] = [
    ("fp16", 6, |inst| has_floats(inst, 16)),
    ("fp64", 7, |inst| has_floats(inst, 64)),
    ("atomic64", 8, is_wide_atomic),
];

/// The warnings for a module of device code.
pub fn unlisted(module: &Module<'_>, marks: &Marks) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for function in module.functions() {
        let Some(listed) = marks.annotation(function, "device_has") else { continue };
        for (name, _, needs) in ASPECTS.iter().filter(|it| !listed.numbers.contains(&it.1)) {
            let mut chain = Vec::new();
            if find_use(function, *needs, &mut chain, &mut FxHashSet::default()) {
                let owner = readable(&function.name());
                let message =
                    format!("this needs `aspect::{name}`, which `device_has` does not list");
                let warning = Diagnostic::new("aspect", message, &chain).into_warning();
                warnings.push(warning.with_note(listed.place.clone(), format!("on `{owner}`")));
            }
        }
    }
    warnings
}

/// Leaves the calls that lead to a use in `chain`, and then the use.
fn find_use<'c>(
    function: Value<'c>,
    needs: Need,
    chain: &mut Vec<Value<'c>>,
    seen: &mut FxHashSet<Value<'c>>,
) -> bool {
    function.instructions().any(|inst| {
        chain.push(inst);
        let callee =
            inst.callee().filter(|&it| it.kind() == ValueKind::Function && seen.insert(it));
        let is_found = needs(inst) || callee.is_some_and(|it| find_use(it, needs, chain, seen));
        if !is_found {
            chain.pop();
        }
        is_found
    })
}

fn has_floats(inst: Value<'_>, bits: u32) -> bool {
    inst.operands().any(|operand| operand.ty().scalar().kind() == TypeKind::Float(bits))
}

fn is_wide_atomic(inst: Value<'_>) -> bool {
    let accesses = [Opcode::Load, Opcode::Store, Opcode::AtomicUpdate, Opcode::CompareExchange];
    let is_wide =
        |value: Value<'_>| matches!(value.ty().kind(), TypeKind::Int(64) | TypeKind::Float(64));
    accesses.iter().any(|&opcode| inst.is(opcode))
        && inst.ordering().is_some()
        && inst.operands().chain([inst]).any(is_wide)
}
