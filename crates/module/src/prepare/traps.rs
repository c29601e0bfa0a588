//! Turns each trap into a report to the host, after which the work-item ends.

use lockstep_llvm::{Builder, Module, Opcode, Value};

use crate::print::TRAP;
use crate::source::{shown_path, user_frame};
use crate::vocabulary::{PREFIX, called_intrinsic};

/// Leaves a failed assertion where each trap was. Calls must be inlined, so that the line is known.
pub fn lower<'c>(module: &Module<'c>, kernel: Value<'c>) {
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
        b.call(report, &[marker, file, line, pointer.zero()]);
        trap.erase();
    }
}
