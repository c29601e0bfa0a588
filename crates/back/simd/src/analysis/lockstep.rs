//! Whether work-items could see that they do not run in lockstep between two barriers.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Facts, Function, Kernel, Op, Scope, Space, reverse_postorder};
use lockstep_passes::roots::{Pointee, Roots};

/// Whether a work-item may read what another has stored since the last barrier. That is a race, but
/// code from GPUs relies on it.
pub fn may_read_fresh_stores(function: &Function, kernel: &Kernel, facts: &Facts) -> bool {
    let roots = Roots::new(function);
    let mut fresh_on_entry = SecondaryMap::<Block, Vec<Pointee>>::new();
    let mut pending = reverse_postorder(function);
    pending.reverse();
    while let Some(block) = pending.pop() {
        let mut fresh = fresh_on_entry[block].clone();
        for inst in function[block].insts.iter().map(|&value| &function[value]) {
            let (Op::Load(access) | Op::Store(access)) = inst.op else {
                match inst.op {
                    Op::Barrier(Scope::Group, _) | Op::Collective(Scope::Group, ..) => {
                        fresh.clear()
                    }
                    ref op if op.polls() => return true,
                    _ => {}
                }
                continue;
            };
            let pointee = roots.pointee(inst.args[0], access.space);
            let is_load = matches!(inst.op, Op::Load(_));
            let overlaps = |stored: &Pointee| stored.may_overlap(pointee, kernel, facts);
            if access.volatile || is_load && fresh.iter().any(overlaps) {
                return true;
            }
            if !is_load && pointee.space(kernel) != Space::Private && !fresh.contains(&pointee) {
                fresh.push(pointee);
            }
        }
        for next in function.successors(block) {
            let known = &mut fresh_on_entry[next];
            let new: Vec<Pointee> =
                fresh.iter().copied().filter(|it| !known.contains(it)).collect();
            if !new.is_empty() {
                known.extend(new);
                pending.push(next);
            }
        }
    }
    false
}
