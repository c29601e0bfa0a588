//! Gives atomics and fences their scopes, which Clang drops for most targets.
//!
//! A scope or an order that is not a constant by now is taken to be the widest or the strongest.

use lockstep_llvm::{Builder, Module, Opcode, Ordering, Value};

use crate::Error;
use crate::pointee::accessed_pointer;
use crate::vocabulary::Builtin;

/// What the library passes for the scope of an atomic function of OpenCL 1.
const OPENCL_1: u64 = 5;

/// Makes constants of the scopes and orders that are known by now.
pub fn fold_operands(module: &mut Module<'_>) -> Result<(), Error> {
    if [Builtin::Scoped, Builtin::Fence].iter().any(|&it| calls(module, it).next().is_some()) {
        module.run_passes("function(sccp)", None)?;
    }
    Ok(())
}

/// Gives back the atomics of OpenCL 1.
pub fn apply<'c>(module: &'c Module<'c>) -> Vec<Value<'c>> {
    let mut opencl_1 = Vec::new();
    for call in calls(module, Builtin::Scoped) {
        for user in call.users() {
            if accessed_pointer(user) == Some(call) && user.ordering().is_some() {
                user.set_scope(scope_name(call.operand(1)));
                opencl_1.extend((call.operand(1).as_unsigned() == Some(OPENCL_1)).then_some(user));
            }
        }
        call.replace_uses(call.operand(0));
        call.erase();
    }
    for call in calls(module, Builtin::Fence).filter(|user| user.is(Opcode::Call)) {
        let order = match call.operand(0).as_unsigned() {
            Some(0) => None,
            Some(1 | 2) => Some(Ordering::Acquire),
            Some(3) => Some(Ordering::Release),
            Some(4) => Some(Ordering::AcquireRelease),
            _ => Some(Ordering::Sequential),
        };
        if let Some(order) = order {
            let fence = Builder::before(call).fence(order);
            fence.set_scope(scope_name(call.operand(1)));
        }
        call.erase();
    }
    opencl_1
}

fn calls<'c>(module: &'c Module<'c>, wanted: Builtin) -> impl Iterator<Item = Value<'c>> {
    module.functions().filter(move |&it| Builtin::of(it) == Some(wanted)).flat_map(Value::users)
}

fn scope_name(scope: Value<'_>) -> &'static str {
    match scope.as_unsigned() {
        Some(0 | 1) => "subgroup",
        Some(2) => "workgroup",
        Some(3 | OPENCL_1) => "device",
        _ => "",
    }
}
