//! Gives each work-item its own part of a variable that a hierarchical kernel shares.
//!
//! A `private_memory` may be a member beside data that the group shares. Such a variable has two
//! homes: local memory, and a private twin of the same layout for what `item_address` leads to.

use lockstep_llvm::{Builder, Module, Opcode, Predicate, Value};

use crate::pointee::Pointees;

/// A variable that has moved to local memory.
pub struct Shared<'c> {
    pub address: Value<'c>,
    /// What it was, and now its twin.
    pub twin: Value<'c>,
    pub size: u64,
}

/// Replaces the calls to `item_address`.
pub fn resolve<'c>(
    module: &'c Module<'c>,
    kernel: Value<'c>,
    calls: Vec<Value<'c>>,
    shared: &[Shared<'c>],
) {
    let pointees = Pointees::new(kernel);
    let (byte, long) = (module.context().int(8), module.context().int(64));
    let roots: Vec<_> = calls.iter().map(|call| pointees.of(call.operand(0)).root).collect();
    for (call, root) in calls.into_iter().zip(roots) {
        let (b, pointer) = (Builder::before(call), call.operand(0));
        let mut own = pointer;
        for variable in shared {
            if root.is_some() && root != pointees.of(variable.address).root {
                continue;
            }
            let [at, start] =
                [pointer, variable.address].map(|it| b.cast(Opcode::PtrToInt, it, long));
            let within = b.binary(Opcode::Sub, at, start);
            let in_twin = b.element_ptr(byte, variable.twin, within);
            let is_inside = b.compare(Predicate::ULt, within, long.constant(variable.size as i64));
            own = if root.is_some() { in_twin } else { b.select(is_inside, in_twin, own) };
        }
        call.replace_uses(own);
        call.erase();
    }
}
