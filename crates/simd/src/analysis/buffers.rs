//! What a kernel does with each buffer as a whole.

use std::collections::BTreeMap;

use lockstep_ir::{AtomicOp, BinaryOp, Kernel, Op, Ordering, Scope, Space, Type};
use lockstep_passes::instructions;
use lockstep_passes::origins::{Origins, Root};
use lockstep_passes::tidy::remove_dead_code;
use lockstep_passes::used_values;

/// A use that allows a launch to treat a buffer specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferUse {
    /// It is written and never read.
    Written,
    /// Integers are only combined into it, in any order, and nothing in the kernel can tell when.
    /// So each thread may gather them in a copy of its own.
    Combined(BinaryOp, Type),
}

/// The buffers with such a use, by the offset of their pointer in the argument block.
pub fn buffer_uses(kernel: &Kernel) -> Vec<(u32, BufferUse)> {
    let mut function = kernel.function.clone();
    remove_dead_code(&mut function);
    let (origins, used) = (Origins::new(&function), used_values(&function));
    let mut uses = BTreeMap::<u32, Option<BufferUse>>::new();
    // Whether another thread could learn that an update is due, or this one reach it another way.
    let mut is_observant = false;
    for value in instructions(&function) {
        let inst = &function[value];
        let (space, found) = match inst.op {
            Op::Load(access) | Op::Store(access) => {
                is_observant |= access.volatile && is_shared(access.space);
                let writes = matches!(inst.op, Op::Store(_)) && !access.volatile;
                (access.space, writes.then_some(BufferUse::Written))
            }
            Op::Atomic(AtomicOp::Update(op), space, Ordering::Relaxed, _) => {
                let op = if op == BinaryOp::Sub { BinaryOp::Add } else { op };
                let combines = !used[value] && [Type::I32, Type::I64].contains(&inst.ty);
                (space, combines.then_some(BufferUse::Combined(op, inst.ty)))
            }
            Op::Atomic(_, space, ..) => {
                is_observant |= is_shared(space);
                (space, None)
            }
            ref op => {
                is_observant |= matches!(op, Op::Fence(Scope::Device | Scope::System, _));
                continue;
            }
        };
        match origins.root(inst.args[0]) {
            Some(root @ Root::Buffer(offset)) => {
                let found = found.filter(|_| !origins.escapes(root));
                let known = uses.entry(offset).or_insert(found);
                *known = found.filter(|_| *known == found);
            }
            Some(Root::Object(_)) => {}
            None => is_observant |= is_shared(space),
        }
    }
    let uses = uses.into_iter().filter_map(|(offset, found)| Some((offset, found?)));
    uses.filter(|&(_, found)| found == BufferUse::Written || !is_observant).collect()
}

fn is_shared(space: Space) -> bool {
    !matches!(space, Space::Private | Space::Local)
}
