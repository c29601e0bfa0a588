//! Aggregates passed by value lie in the argument block, which all work-items share and none may
//! write. One that the kernel may write gets a private copy, and so does one that needs more
//! alignment than the block has. Any other is read where it lies.

use lockstep_llvm::{Builder, Module, Opcode, Slot, Value};

use crate::writers::{is_copy, is_lifetime, writers};
use crate::{ARGUMENT_ALIGN, Signature};

/// Reads a parameter in place of the copies that passing it on by value has made.
pub fn forward_copies<'c>(module: &'c Module<'c>, kernel: Value<'c>, signature: &Signature) {
    for ((index, param), place) in (0..).zip(kernel.params()).zip(&signature.params) {
        if kernel.by_value_type(index).is_none() || !writers(param).is_empty() {
            continue;
        }
        let copy_made_by = |user: Value<'c>| {
            let copy = is_copy(user).then(|| user.operand(0)).filter(|to| to.is(Opcode::Alloca))?;
            let size = module.layout().size(copy.allocated_type());
            let is_whole = copy.operand(0).as_unsigned() == Some(1)
                && user.operand(2).as_unsigned() == Some(size);
            let fits = is_whole && copy.ty() == param.ty() && copy.align() <= place.align();
            (fits && writers(copy).iter().all(|&other| other == user || is_lifetime(other)))
                .then_some(copy)
        };
        while let Some(copy) = param.users().into_iter().find_map(copy_made_by) {
            writers(copy).into_iter().for_each(Value::erase);
            copy.replace_uses(param);
            copy.erase();
        }
    }
}

/// Says whether it made a copy.
pub fn copy_if_needed<'c>(module: &'c Module<'c>, kernel: Value<'c>) -> bool {
    let context = module.context();
    let mut copied = false;
    for (index, param) in (0..).zip(kernel.params()) {
        let Some(ty) = kernel.by_value_type(index) else { continue };
        let align = kernel.param_align(index).unwrap_or(1).max(module.layout().align(ty));
        let block_align = align.min(ARGUMENT_ALIGN);
        kernel.add_attribute(Slot::Param(index), context.attribute("align", block_align.into()));
        let needs_copy = block_align < align || !writers(param).is_empty();
        if let Some(first) = kernel.instructions().next().filter(|_| needs_copy) {
            let b = Builder::before(first);
            let copy = b.alloca(ty, align);
            copy.set_name(&format!("{}.copy", param.name()));
            param.replace_uses(b.cast(Opcode::SpaceCast, copy, param.ty()));
            let size = context.int(64).constant(module.layout().size(ty) as i64);
            b.copy(copy, param, size, block_align);
            copied = true;
        }
        // Together these say that the memory never changes.
        for name in ["noalias", "readonly"] {
            kernel.add_attribute(Slot::Param(index), context.attribute(name, 0));
        }
    }
    copied
}
