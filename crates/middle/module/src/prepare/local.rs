//! A kernel's local memory: what it asks for through the vocabulary, and how much it has.

use lockstep_llvm::{Builder, Linkage, Module, Opcode, Type, TypeKind, Value};

use crate::pointee::LOCAL;
use crate::vocabulary::Builtin;
use crate::{Cause, constant};

/// Answers each request for local memory, once all of them have been inlined into the kernel.
pub fn place<'c>(module: &'c Module<'c>, kernel: Value<'c>) -> Result<(), Cause> {
    let calls = |wanted| {
        let functions = module.functions().filter(move |&f| Builtin::of(f) == Some(wanted));
        functions.flat_map(Value::users)
    };
    for call in calls(Builtin::LocalMemory) {
        let param = kernel.params().last().filter(is_local);
        let param = param.ok_or_else(|| Cause::unsupported(call))?;
        call.replace_uses(Builder::before(call).cast(Opcode::SpaceCast, param, call.ty()));
        call.erase();
    }
    for call in calls(Builtin::LocalVariable) {
        let [size, align] = [0, 1].map(|index| call.operand(index).as_unsigned());
        let align = align.and_then(|align| u32::try_from(align).ok());
        let request = size.zip(align.filter(|align| align.is_power_of_two()));
        let (size, align) = request.ok_or_else(|| Cause::unsupported(call))?;
        let ty = module.context().int(8).array(size);
        call.replace_uses(add_variable(module, "group_local_memory", ty, align));
        call.erase();
    }
    Ok(())
}

/// A new variable in local memory, as a plain pointer.
pub fn add_variable<'c>(module: &'c Module<'c>, name: &str, ty: Type<'c>, align: u32) -> Value<'c> {
    let variable = module.add_variable(name, ty, LOCAL);
    variable.set_initializer(ty.undefined());
    variable.set_linkage(Linkage::Internal);
    variable.set_align(align);
    variable.cast_space(module.context().pointer(0))
}

/// The size of the kernel's own local variables.
pub fn bytes(module: &Module<'_>) -> Result<u64, Cause> {
    let variables = module.variables().filter(is_local);
    variables.map(|variable| constant::checked_size(module.layout(), variable.content_type())).sum()
}

pub fn is_used<'c>(module: &'c Module<'c>, kernel: Value<'c>) -> bool {
    module.variables().chain(kernel.params()).filter(is_local).any(Value::is_used)
}

pub fn is_local(pointer: &Value<'_>) -> bool {
    pointer.ty().kind() == TypeKind::Pointer(LOCAL)
}
