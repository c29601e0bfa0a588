//! Turns each trap into a report to the host, after which the work-item ends, and each exit into
//! a return.

use lockstep_llvm::{Builder, Module, Opcode, Value};

use super::entry;
use crate::Error;
use crate::print::TRAP;
use crate::source::{shown_path, user_frame};
use crate::vocabulary::{Builtin, PREFIX, called_intrinsic};

/// The metadata of a trap that says what the work-item did.
const REASON: &str = "lockstep.reason";

/// Ends a block with a trap of the compiler's own. `reason` follows "the work-item" in its report.
pub fn end_with<'c>(module: &'c Module<'c>, b: &Builder<'c>, reason: &str) {
    let context = module.context();
    let trap = b.call(module.declare("llvm.trap", context.void().function(&[])), &[]);
    trap.set_metadata(context.metadata_kind(REASON), Some(context.node(&[context.string(reason)])));
    b.unreachable();
}

/// Leaves a failed assertion where each trap was. Calls must be inlined, so that the line is known.
pub fn lower<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let context = module.context();
    let (pointer, int) = (context.pointer(0), context.int(32));
    let is_trap =
        |&inst: &Value<'c>| matches!(&*called_intrinsic(inst), "trap" | "ubsantrap" | "debugtrap");
    for trap in kernel.instructions().filter(is_trap) {
        let frame = user_frame(trap);
        let file = frame.map_or(pointer.zero(), |frame| {
            let path = shown_path(&frame.path()) + "\0";
            module.add_constant("file", context.bytes(path.as_bytes()))
        });
        let line = int.constant(frame.map_or(0, |frame| frame.line.into()));
        let b = Builder::before(trap);
        let marker = context.int(64).constant(TRAP as i64);
        let marker = b.cast(Opcode::IntToPtr, marker, pointer);
        let ty = context.void().function(&[pointer, pointer, int, pointer]);
        let report = module.declare(&format!("{PREFIX}assert_fail.0"), ty);
        let reason = trap.metadata(context.metadata_kind(REASON));
        let reason = reason.and_then(|node| node.items().first()?.as_string());
        let reason = reason.map_or(pointer.zero(), |reason| {
            module.add_constant("reason", context.bytes((reason + "\0").as_bytes()))
        });
        b.call(report, &[marker, file, line, reason]);
        trap.erase();
    }
}

/// Calls must be inlined.
pub fn lower_exits(module: &mut Module<'_>) -> Result<(), Error> {
    let is_exit = |inst: &Value<'_>| inst.callee().and_then(Builtin::of) == Some(Builtin::Exit);
    let exits: Vec<_> = entry(module).instructions().filter(is_exit).collect();
    if exits.is_empty() {
        return Ok(());
    }
    for exit in exits {
        Builder::at_end(exit.split_block()).return_result(exit);
        exit.erase();
    }
    Ok(module.run_passes("function(unreachableblockelim)", None)?)
}
