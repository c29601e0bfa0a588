//! What a kernel does with each buffer as a whole.

use std::collections::BTreeMap;

use lockstep_ir::{AtomicOp, BinaryOp, Kernel, Op, Ordering, Scope, Space, Type};
use lockstep_passes::instructions;
use lockstep_passes::roots::{Root, Roots};
use lockstep_passes::tidy::remove_dead_code;
use lockstep_passes::used_values;

/// A use that allows a launch to treat a buffer specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferUse {
    /// It is written and never read, and the kernel tells nobody when.
    Written,
    /// Integers or sums of floats are only combined into it, and nothing in the kernel can tell when.
    /// So each thread may gather them in a copy of its own.
    Combined(BinaryOp, Type),
}

/// The buffers with such a use, by the offset of their pointer in the argument block. Only
/// `separate` pointers have one: any other may lead anywhere.
pub fn buffer_uses(kernel: &Kernel, separate: &[u32]) -> Vec<(u32, BufferUse)> {
    let mut function = kernel.function.clone();
    remove_dead_code(&mut function);
    let (roots, used) = (Roots::new(&function), used_values(&function));
    let mut uses = BTreeMap::<u32, Option<BufferUse>>::new();
    // Whether another thread could learn that an update is due, or this one reach it another way.
    let mut is_observant = false;
    // Whether the kernel could tell another thread that a store has happened.
    let mut releases = false;
    for value in instructions(&function) {
        let inst = &function[value];
        let (space, found) = match inst.op {
            Op::Load(access) | Op::Store(access) => {
                let is_volatile = access.volatile && is_shared(access.space);
                let writes = matches!(inst.op, Op::Store(_));
                is_observant |= is_volatile;
                releases |= is_volatile && writes;
                (access.space, (writes && !access.volatile).then_some(BufferUse::Written))
            }
            Op::Atomic(AtomicOp::Update(op), space, Ordering::Relaxed, _) => {
                releases |= is_shared(space);
                let op = combining(op);
                let is_regrouped = inst.ty.is_int() || op == BinaryOp::FAdd;
                let combines = !used[value] && is_regrouped && [32, 64].contains(&inst.ty.bits());
                (space, combines.then_some(BufferUse::Combined(op, inst.ty)))
            }
            Op::Atomic(op, space, ..) => {
                is_observant |= is_shared(space);
                releases |= is_shared(space) && op != AtomicOp::Load;
                (space, None)
            }
            ref op => {
                let is_fence = matches!(op, Op::Fence(Scope::Device | Scope::System, _));
                is_observant |= is_fence;
                releases |= is_fence;
                continue;
            }
        };
        match roots.root(inst.args[0]) {
            Some(root @ Root::Buffer(offset)) if separate.contains(&offset) => {
                let found = found.filter(|_| !roots.shows_address(root));
                let known = uses.entry(offset).or_insert(found);
                *known = found.filter(|_| *known == found);
            }
            Some(Root::Object(_)) => {}
            _ => is_observant |= is_shared(space),
        }
    }
    let is_unseen = |found: BufferUse| match found {
        BufferUse::Written => !releases,
        BufferUse::Combined(..) => !is_observant,
    };
    let uses = uses.into_iter().filter_map(|(offset, found)| Some((offset, found?)));
    uses.filter(|&(_, found)| is_unseen(found)).collect()
}

/// The operation that combines the operands of several updates into one.
pub fn combining(update: BinaryOp) -> BinaryOp {
    match update {
        BinaryOp::Sub => BinaryOp::Add,
        BinaryOp::FSub => BinaryOp::FAdd,
        _ => update,
    }
}

fn is_shared(space: Space) -> bool {
    !matches!(space, Space::Private | Space::Local)
}
