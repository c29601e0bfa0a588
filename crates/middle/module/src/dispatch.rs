//! Turns each call through a pointer into a choice among the functions that it can lead to.
//!
//! In device code, the address of a function is a number, its *id*. A front end defines a function
//! named by [`target_name`] for each that may be called so, and perhaps another, named by
//! [`host_address_name`], that gives the address by which the host knows it.

use lockstep_llvm::{Builder, Module, Opcode, Predicate, Type, Value, ValueKind};
use rustc_hash::FxHashMap;

use crate::prepare::traps;

const TARGET: &str = "lockstep.target.";

/// The name of the function that a pointer with this id leads to.
pub fn target_name(id: u64) -> String {
    format!("{TARGET}{id:x}")
}

/// The name of the function that gives the host's address for this id, as an `i64`.
pub fn host_address_name(id: u64) -> String {
    format!("lockstep.host_address.{id:x}")
}

/// Whether an instruction calls through a pointer.
pub fn is_indirect_call(inst: Value<'_>) -> bool {
    let is_direct =
        |callee: Value<'_>| matches!(callee.kind(), ValueKind::Function | ValueKind::Assembly);
    inst.callee().is_some_and(|callee| !is_direct(callee))
}

/// A call for whose type there is no target stays, and is refused.
pub(crate) fn resolve<'c>(module: &'c Module<'c>) {
    let mut targets = FxHashMap::<Type, Vec<(u64, Value)>>::default();
    for function in module.functions() {
        let id =
            function.name().strip_prefix(TARGET).and_then(|id| u64::from_str_radix(id, 16).ok());
        if let Some(id) = id {
            targets.entry(function.content_type()).or_default().push((id, function));
        }
    }
    if targets.is_empty() {
        return;
    }
    let code = module.functions().flat_map(Value::instructions);
    let mut dispatchers = FxHashMap::default();
    for call in code.filter(|&inst| is_indirect_call(inst)).collect::<Vec<_>>() {
        let Some(targets) = targets.get(&call.called_type()) else { continue };
        let arguments: Vec<_> = call.callee().into_iter().chain(call.arguments()).collect();
        let number = dispatchers.len();
        let dispatcher = dispatchers.entry(call.called_type()).or_insert_with(|| {
            let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            let function =
                module.declare(&format!("lockstep.dispatch.{number}"), call.ty().function(&types));
            define_dispatcher(module, function, targets);
            function
        });
        call.replace_uses(Builder::before(call).call(*dispatcher, &arguments));
        call.erase();
    }
}

/// Its first parameter is the pointer.
fn define_dispatcher<'c>(
    module: &'c Module<'c>,
    function: Value<'c>,
    targets: &[(u64, Value<'c>)],
) {
    let parameters: Vec<_> = function.params().collect();
    let b = Builder::at_end(function.add_block());
    let pointer = b.cast(Opcode::PtrToInt, parameters[0], module.context().int(64));
    let mut cases = Vec::new();
    for &(id, target) in targets {
        let block = function.add_block();
        let b = Builder::at_end(block);
        b.return_result(b.call(target, &parameters[1..]));
        cases.push((id as i64, block));
    }
    let mut unknown = function.add_block();
    b.switch(pointer, &cases, unknown);
    for (id, block) in cases {
        let Some(host_address) = module.function(&host_address_name(id as u64)) else { continue };
        let b = Builder::at_end(unknown);
        unknown = function.add_block();
        b.branch(b.compare(Predicate::Eq, pointer, b.call(host_address, &[])), block, unknown);
    }
    let reason = "called through a pointer that leads to no function for devices";
    traps::end_with(module, &Builder::at_end(unknown), reason);
}
