//! Keeps the user's variables in memory, where a debugger can read and change them.

use lockstep_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::source::is_users;

/// No pass knows what this function does with an address.
const PIN: &str = "lockstep.pin";

pub fn pin_variables<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let mut declared: Vec<_> = kernel.instructions().flat_map(Value::declared_variables).collect();
    // Images and samplers must be traced back to their parameters.
    declared.retain(|(address, place)| {
        is_users(place)
            && address.is(Opcode::Alloca)
            && address.allocated_type().kind() != TypeKind::Handle
    });
    for (variable, next) in declared.into_iter().filter_map(|(it, _)| Some((it, it.next()?))) {
        let pin = module.declare(PIN, module.context().void().function(&[variable.ty()]));
        Builder::before(next).call(pin, &[variable]);
    }
}

pub fn unpin_variables(module: &Module<'_>) {
    module.function(PIN).into_iter().flat_map(Value::users).for_each(Value::erase);
}
