//! The size of the sub-groups of a kernel that asks for none.

use std::sync::LazyLock;

use lockstep_ir::Space;
use lockstep_llvm::{Module, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::Error;
use crate::flow::reverse_postorder;
use crate::pointee::Pointees;
use crate::vocabulary::Builtin;

/// The size on the CPU. It is that of NVIDIA's warps, which ported code takes for granted.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 32;

/// The sizes that a user may choose.
pub const SUB_GROUP_SIZES: [u32; 6] = [1, 4, 8, 16, 32, 64];

/// The work-items that run in lockstep between barriers, where a kernel cannot ask for their
/// number. More would not fit the registers of most processors.
const UNOBSERVED_SIZE: u32 = 16;

/// The metadata of a kernel that was stored with another default than today's.
pub(crate) const STORED_SIZE: &str = "lockstep.stored_sub_group_size";

/// The size that `LOCKSTEP_SUB_GROUP_SIZE` gives to all kernels that ask for none.
pub fn chosen_sub_group_size() -> Result<Option<u32>, Error> {
    static CHOSEN: LazyLock<Result<Option<u32>, Error>> = LazyLock::new(|| {
        let text = std::env::var("LOCKSTEP_SUB_GROUP_SIZE").unwrap_or_default();
        match text.parse() {
            _ if text.is_empty() => Ok(None),
            Ok(size) if SUB_GROUP_SIZES.contains(&size) => Ok(Some(size)),
            _ => Err(Error::ChosenSubGroupSize(text)),
        }
    });
    CHOSEN.clone()
}

/// Gives each kernel of a module the default that it was stored with.
pub(crate) fn mark_stored_size(module: &Module<'_>, size: u32) {
    let context = module.context();
    let node = context.node(&[context.int(32).constant(size.into())]);
    for kernel in module.functions().filter(|function| function.is_kernel()) {
        kernel.set_metadata(context.metadata_kind(STORED_SIZE), Some(node));
    }
}

/// Whether a kernel whose calls have been inlined asks for the size of its sub-groups.
pub(crate) fn asks_for_size(kernel: Value<'_>) -> bool {
    let mut builtins = kernel.instructions().filter_map(Value::callee).filter_map(Builtin::of);
    builtins.any(|builtin| builtin == Builtin::MaxSubGroupSize)
}

/// Whether a kernel looks like code that leaves out barriers within a warp: it reads memory as
/// `volatile`, or may read what it has just written to local memory. An earlier turn of a loop does
/// not count, since most such loops only walk along the work-item's own row.
pub(crate) fn may_rely_on_lockstep<'c>(kernel: Value<'c>) -> bool {
    let pointees = Pointees::new(kernel);
    let accesses_local = |inst: Value<'c>, opcode, address| {
        inst.is(opcode) && pointees.of(inst.operand(address)).space == Space::Local
    };
    let is_barrier = |inst: Value<'_>| {
        matches!(
            inst.callee().and_then(Builtin::of),
            Some(Builtin::Barrier(..) | Builtin::Collective(..))
        )
    };
    // A block comes after all that lead to it, except around a loop.
    let mut follow_a_store = FxHashSet::default();
    for block in reverse_postorder(kernel) {
        let mut has_stored = follow_a_store.contains(&block);
        for inst in block.instructions() {
            if has_stored && accesses_local(inst, Opcode::Load, 0) {
                return true;
            }
            has_stored = accesses_local(inst, Opcode::Store, 1) || has_stored && !is_barrier(inst);
        }
        if has_stored {
            follow_a_store.extend(block.successors());
        }
    }
    kernel.instructions().any(|inst| inst.is(Opcode::Load) && inst.is_volatile())
}

/// The size that stands in for the default in the code of a kernel that cannot tell.
pub(crate) fn unobserved(promised: u32) -> u32 {
    promised.min(UNOBSERVED_SIZE)
}
