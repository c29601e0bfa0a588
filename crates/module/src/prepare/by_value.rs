//! Aggregates passed by value lie in the argument block, which all work-items share and none may
//! write. One that the kernel may write gets a private copy.

use lockstep_llvm::{Builder, Module, Opcode, Slot, Value};
use rustc_hash::FxHashSet;

use crate::vocabulary::intrinsic_name;

/// Says whether it made a copy.
pub fn copy_if_written<'c>(module: &Module<'c>, kernel: Value<'c>) -> bool {
    let context = module.context();
    let mut copied = false;
    for (index, param) in (0..).zip(kernel.params()) {
        let Some(ty) = kernel.by_value_type(index) else { continue };
        if let Some(first) = kernel.instructions().next().filter(|_| may_be_written(param)) {
            let align = kernel.param_align(index).unwrap_or(1).max(module.layout().align(ty));
            let b = Builder::before(first);
            let copy = b.alloca(ty, align);
            copy.set_name(&format!("{}.copy", param.name()));
            param.replace_uses(b.cast(Opcode::SpaceCast, copy, param.ty()));
            b.copy(copy, param, context.int(64).constant(module.layout().size(ty) as i64), align);
            copied = true;
        }
        // Together these say that the memory never changes.
        for name in ["noalias", "readonly"] {
            kernel.add_attribute(Slot::Param(index), context.attribute(name, 0));
        }
    }
    copied
}

fn may_be_written(param: Value<'_>) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending = vec![param];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::Load) => {}
                Some(Opcode::ElementPtr | Opcode::SpaceCast | Opcode::Select | Opcode::Phi) => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                _ => {
                    let name = user.callee().and_then(intrinsic_name);
                    let copies = matches!(name.as_deref(), Some("memcpy" | "memmove"));
                    if !copies || user.operand(0) == pointer {
                        return true;
                    }
                }
            }
        }
    }
    false
}
