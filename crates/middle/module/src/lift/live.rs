//! Finds the instructions worth lifting. Hints to LLVM are not, nor is what only they use.

use lockstep_llvm::{Block, Opcode, Value, ValueKind};

use super::Lifter;
use crate::vocabulary::{Builtin, intrinsic_name};

const HINTS: [&str; 14] = [
    "assume",
    "debugtrap",
    "donothing",
    "experimental.noalias.scope.decl",
    "fake.use",
    "invariant.end",
    "invariant.start",
    "lifetime.end",
    "lifetime.start",
    "prefetch",
    "sideeffect",
    "stackrestore",
    "stacksave",
    "var.annotation",
];

impl<'c> Lifter<'_, 'c> {
    pub(super) fn find_live(&mut self, order: &[Block<'c>]) {
        let all = order.iter().flat_map(|block| block.instructions());
        let mut pending: Vec<_> =
            all.filter(|inst| has_effect(*inst) && !self.mirror_fills.contains(inst)).collect();
        while let Some(inst) = pending.pop() {
            if self.live.insert(inst) && self.argument_read(inst).is_none() {
                pending.extend(
                    inst.operands().filter(|operand| operand.kind() == ValueKind::Instruction),
                );
            }
        }
    }
}

fn has_effect(inst: Value<'_>) -> bool {
    match (inst.opcode(), inst.callee()) {
        (_, Some(callee)) => match intrinsic_name(callee) {
            // An intrinsic with an effect and a result is refused when that result is used.
            Some(name) => !HINTS.contains(&name.as_str()) && !inst.is_used(),
            None => !matches!(
                Builtin::of(callee),
                Some(
                    Builtin::Query(_)
                        | Builtin::AddressSpace
                        | Builtin::Descriptor
                        | Builtin::Sampler
                        | Builtin::SamplerMode
                )
            ),
        },
        (Some(Opcode::Load), _) => inst.is_volatile() || inst.ordering().is_some(),
        (
            Some(Opcode::Store | Opcode::Fence | Opcode::AtomicUpdate | Opcode::CompareExchange),
            _,
        ) => true,
        _ => inst.next().is_none(),
    }
}
