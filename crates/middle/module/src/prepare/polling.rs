//! Finds the kernels whose work-items may wait for each other through memory.

use lockstep_ir::Space;
use lockstep_llvm::{Block, Opcode, Ordering, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::flow::reverse_postorder;
use crate::pointee::{Pointees, accessed_pointer};

/// Whether an instruction gives what another work-item may just have written.
pub fn polls(inst: Value<'_>) -> bool {
    match inst.opcode() {
        Some(Opcode::Load) => inst.is_volatile() || inst.ordering().is_some(),
        Some(Opcode::CompareExchange | Opcode::AtomicUpdate) => inst.is_used(),
        _ => false,
    }
}

/// Whether a loop polls or has a fence.
pub fn may_wait(kernel: Value<'_>) -> bool {
    has_polling_loop(&reverse_postorder(kernel))
}

/// The same for a loop that lies within these blocks, which are in reverse postorder.
pub fn has_polling_loop(order: &[Block<'_>]) -> bool {
    let positions: FxHashMap<_, usize> = order.iter().copied().zip(0..).collect();
    // A loop's blocks lie between the two ends of its edge back.
    let mut last_poll = None;
    for (position, block) in order.iter().enumerate() {
        if block.instructions().any(|inst| polls(inst) || inst.is(Opcode::Fence)) {
            last_poll = Some(position);
        }
        if block
            .successors()
            .filter_map(|next| positions.get(&next))
            .any(|&to| Some(to) <= last_poll)
        {
            return true;
        }
    }
    false
}

/// Makes relaxed read-modify-writes acquire and release.
pub fn order_updates<'c>(updates: impl IntoIterator<Item = Value<'c>>) {
    let is_update =
        |inst: &Value<'_>| inst.is(Opcode::AtomicUpdate) || inst.is(Opcode::CompareExchange);
    for update in updates.into_iter().filter(is_update) {
        if update.ordering() == Some(Ordering::Relaxed) {
            update.acquire_and_release();
        }
    }
}

/// Shows the checker what CUDA code may rely on. `volatile` in global memory is relaxed, as PTX says.
/// And NVIDIA's own examples have a fence before they set a flag, but none after they have read it.
pub fn order_as_in_cuda(kernel: Value<'_>) {
    let pointees = Pointees::new(kernel);
    for access in kernel.instructions() {
        let Some(pointer) = accessed_pointer(access) else { continue };
        let is_store = access.is(Opcode::Store);
        let ty = if is_store { access.operand(0).ty() } else { access.ty() };
        let is_word = matches!(ty.kind(), TypeKind::Int(32 | 64) | TypeKind::Float(32 | 64));
        let is_global = !matches!(pointees.of(pointer).space, Space::Local | Space::Private);
        let is_flag = access.ordering().is_none() && access.is_volatile() && is_word && is_global;
        if is_flag && is_store {
            access.set_ordering(Ordering::Relaxed);
        } else if is_flag || access.ordering() == Some(Ordering::Relaxed) && polls(access) {
            access.set_ordering(Ordering::Acquire);
        }
    }
}
