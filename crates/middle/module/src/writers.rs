//! Finds what may change an object.

use lockstep_llvm::{Opcode, Value};
use rustc_hash::FxHashSet;

use crate::vocabulary::intrinsic_name;

/// The instructions that may write to an object, or let its address go.
pub fn writers(object: Value<'_>) -> FxHashSet<Value<'_>> {
    let (mut seen, mut writers) = (FxHashSet::default(), FxHashSet::default());
    let mut pending = vec![object];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::Load | Opcode::ICmp) => {}
                Some(Opcode::ElementPtr | Opcode::SpaceCast | Opcode::Select | Opcode::Phi) => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                _ if is_copy(user) && user.operand(0) != pointer => {}
                _ => writers.extend([user]),
            }
        }
    }
    writers
}

pub fn is_copy(inst: Value<'_>) -> bool {
    inst.callee().and_then(intrinsic_name).is_some_and(|name| name == "memcpy" || name == "memmove")
}

pub fn is_lifetime(inst: Value<'_>) -> bool {
    inst.callee().and_then(intrinsic_name).is_some_and(|name| name.starts_with("lifetime."))
}
