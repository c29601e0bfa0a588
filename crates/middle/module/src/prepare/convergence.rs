//! Tells LLVM what the vocabulary may do, and hides what only holds for a single thread.
//!
//! A query is a pure function that may be hoisted. A barrier or a collective is convergent, may
//! touch any memory, and calls a function of its own, so that no two sites are ever merged.

use lockstep_llvm::{Builder, Context, Module, Slot, Value};

use crate::image::Descriptor;
use crate::vocabulary::{Builtin, PREFIX};

/// Work-items pass on values that only some of them have set. `noundef` would turn the condition
/// under which they are set into an assumption.
pub fn allow_undefined<'c>(module: &'c Module<'c>, function: Value<'c>) {
    let noundef = module.context().metadata_kind("noundef");
    for inst in function.instructions() {
        inst.set_metadata(noundef, None);
        if inst.callee().is_some() {
            slots(inst).for_each(|slot| inst.remove_attribute(slot, "noundef"));
        }
    }
}

/// Where a whole sub-group must be together, the checker wants a barrier. Others want nothing there,
/// and no notes.
pub fn resolve_marks(module: &Module<'_>, is_checked: bool) {
    let is_note = |&function: &Value<'_>| matches!(Builtin::of(function), Some(Builtin::Note(_)));
    for call in module.functions().filter(|it| !is_checked && is_note(it)).flat_map(Value::users) {
        if call.is_used() {
            call.replace_uses(call.operand(0));
        }
        call.erase();
    }
    let marks = module.functions().filter(|&f| Builtin::of(f) == Some(Builtin::Together));
    for call in marks.flat_map(Value::users) {
        if is_checked {
            let barrier = module.declare(&format!("{PREFIX}sub_group_barrier"), call.called_type());
            Builder::before(call).call(barrier, &[]);
        }
        call.erase();
    }
}

pub fn defend<'c>(module: &'c Module<'c>, kernel: Value<'c>, sub_group_size: u32) {
    let context = module.context();
    let scopes = ["noalias", "alias.scope"].map(|name| context.metadata_kind(name));
    let mut sites = 0;
    for inst in kernel.instructions() {
        let Some(callee) = inst.callee() else { continue };
        let Some(builtin) = Builtin::of(callee) else { continue };
        slots(inst).chain([Slot::Function]).for_each(|slot| inst.clear_attributes(slot));
        // Inlining a function with `restrict` parameters marks its calls as not touching them.
        scopes.iter().for_each(|&kind| inst.set_metadata(kind, None));
        inst.reset_convention();
        match builtin {
            Builtin::MaxSubGroupSize => {
                inst.replace_uses(inst.ty().constant(sub_group_size.into()));
                inst.erase();
            }
            Builtin::Barrier(..) | Builtin::Collective(..) => {
                number_site(module, inst, callee, sites);
                sites += 1;
            }
            _ => {}
        }
    }
    module.functions().for_each(|function| describe(context, function));
    // The host sets every bit of every argument.
    for index in 0..kernel.params().count() as u32 {
        kernel.add_attribute(Slot::Param(index), context.attribute("noundef", 0));
    }
}

fn slots(call: Value<'_>) -> impl Iterator<Item = Slot> {
    (0..call.arguments().count() as u32).map(Slot::Param).chain([Slot::Result])
}

fn number_site<'c>(module: &'c Module<'c>, call: Value<'c>, callee: Value<'c>, site: u32) {
    let own = module.declare(&format!("{}.{site}", callee.name()), call.called_type());
    call.set_callee(own);
}

/// Gives a function of the vocabulary its attributes, and leaves any other alone.
pub fn describe<'c>(context: &'c Context, function: Value<'c>) {
    let Some(builtin) = Builtin::of(function) else { return };
    let params = (0..function.params().count() as u32).map(Slot::Param);
    params.chain([Slot::Result, Slot::Function]).for_each(|slot| function.clear_attributes(slot));
    function.reset_convention();
    // An attribute's number is 0 here: for `memory`, that means none.
    let names: &[&str] = match builtin {
        Builtin::Query(_)
        | Builtin::AddressSpace
        | Builtin::Unary(_)
        | Builtin::Binary(_)
        | Builtin::ExponentUnit
        | Builtin::Undefined
        | Builtin::LocalMemory
        | Builtin::Descriptor
        | Builtin::Sampler
        | Builtin::SamplerMode => {
            &["nounwind", "willreturn", "nosync", "nofree", "speculatable", "memory"]
        }
        Builtin::Barrier(..) | Builtin::Collective(..) => {
            &["nounwind", "willreturn", "nofree", "convergent", "nomerge"]
        }
        _ => &["nounwind", "nofree"],
    };
    for name in names {
        function.add_attribute(Slot::Function, context.attribute(name, 0));
    }
    // Its fields may be read ahead of the conditions that they are read under.
    if builtin == Builtin::Descriptor {
        for (name, bytes) in [("dereferenceable", Descriptor::BYTES.into()), ("align", 8)] {
            function.add_attribute(Slot::Result, context.attribute(name, bytes));
        }
    }
    if let Builtin::Query(_) | Builtin::Collective(..) = builtin {
        function.add_attribute(Slot::Result, context.attribute("noundef", 0));
    }
}
