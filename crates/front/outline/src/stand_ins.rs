//! Leaves the lines and variables of kernels in the host's debug information.
//!
//! A debugger knows a kernel only once it is loaded. Until then it would move a breakpoint to the
//! next line of the host's, and refuse a condition on the kernel's variables. So each function of
//! the user's that only kernels call keeps a *stand-in*, which never runs and refers to nothing.
//! So does the variable that has the work-item's ids.

use lockstep_llvm::{Linkage, Module, Slot, TypeKind, Value, ValueKind};
use lockstep_module::stepwise::{WORK_ITEM, work_item_text};

use crate::Error;
use crate::diagnostic::Location;

const LIST: &str = "lockstep.stand_ins";

/// `prune` are the passes that remove what the host does not need.
pub fn keep(host: &mut Module<'_>, prune: &str) -> Result<(), Error> {
    let mut needed = host.clone();
    host.link(host.context().parse_text(&work_item_text(true))?)?;
    needed.run_passes(prune, None)?;
    let is_users = |function: &Value<'_>| {
        function.instructions().find_map(Location::of).is_some_and(|place| place.is_users)
    };
    let unneeded = host.functions().filter(|it| needed.function(&it.name()).is_none());
    let mut kept: Vec<_> = unneeded.filter(is_users).collect();
    kept.iter().for_each(|&function| make_stand_in(host, function));
    kept.extend(host.variable(WORK_ITEM));
    kept.iter().for_each(|global| global.set_linkage(Linkage::Internal));
    host.add_constant(LIST, host.context().record(&kept)).set_linkage(Linkage::Exported);
    let keeper = format!(
        "@{LIST} = external global i8\n\
         @llvm.compiler.used = appending global [1 x ptr] [ptr @{LIST}], section \"llvm.metadata\""
    );
    host.link(host.context().parse_text(&keeper)?)?;
    host.variable(LIST).into_iter().for_each(|list| list.set_linkage(Linkage::Internal));
    Ok(())
}

fn make_stand_in<'c>(host: &'c Module<'c>, function: Value<'c>) {
    function.leave_section_group();
    for name in ["alwaysinline", "minsize", "optsize"] {
        function.remove_attribute(Slot::Function, name);
    }
    for name in ["optnone", "noinline", "null_pointer_is_valid"] {
        function.add_attribute(Slot::Function, host.context().attribute(name, 0));
    }
    // Some intrinsics take nothing but a variable.
    let is_ordinary = |inst: &Value<'_>| !inst.callee().is_some_and(Value::is_intrinsic);
    for inst in function.instructions().filter(is_ordinary) {
        for (index, operand) in (0..).zip(inst.operands().collect::<Vec<_>>()) {
            let is_own = matches!(operand.kind(), ValueKind::Parameter | ValueKind::Instruction);
            if !is_own && matches!(operand.ty().kind(), TypeKind::Pointer(_)) {
                inst.set_operand(index, operand.ty().zero());
            }
        }
    }
}
