//! Whether work-items could see that they do not run in lockstep between two barriers.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Facts, Function, Kernel, Op, Scope, Space, Value, reverse_postorder};
use lockstep_passes::roots::{Pointee, Roots};

/// More accesses between two barriers are not told apart, which keeps the analysis linear.
const MAX_RECENT: usize = 64;

/// An access to memory that work-items share.
#[derive(Clone, Copy, PartialEq)]
struct Touch {
    pointee: Pointee,
    address: [Value; 2],
    stores: bool,
}

/// Whether one work-item may write what another reads, with no barrier between. That is a race, but
/// code from GPUs relies on how it ends.
pub fn may_rely_on_lockstep(function: &Function, kernel: &Kernel, facts: &Facts) -> bool {
    let roots = Roots::new(function);
    let collides = |earlier: &Touch, later: Touch| {
        let is_update = !earlier.stores && earlier.address == later.address;
        earlier.stores != later.stores
            && !is_update
            && earlier.pointee.may_overlap(later.pointee, kernel, facts)
    };
    let mut on_entry = SecondaryMap::<Block, Vec<Touch>>::new();
    let mut pending = reverse_postorder(function);
    pending.reverse();
    while let Some(block) = pending.pop() {
        let mut recent = on_entry[block].clone();
        for inst in function[block].insts.iter().map(|&value| &function[value]) {
            let access = match inst.op {
                Op::Load(access) | Op::Store(access) if !access.volatile => access,
                Op::Barrier(Scope::Group, _) | Op::Collective(Scope::Group, ..) => {
                    recent.clear();
                    continue;
                }
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence(..) => return true,
                _ => continue,
            };
            let touch = Touch {
                pointee: roots.pointee(inst.args[0], access.space),
                address: [inst.args[0], inst.args[1]],
                stores: matches!(inst.op, Op::Store(_)),
            };
            if touch.pointee.space(kernel) == Space::Private {
                continue;
            }
            if recent.len() > MAX_RECENT || recent.iter().any(|earlier| collides(earlier, touch)) {
                return true;
            }
            recent.extend((!recent.contains(&touch)).then_some(touch));
        }
        for next in function.successors(block) {
            let known = &mut on_entry[next];
            let new: Vec<Touch> = recent.iter().copied().filter(|it| !known.contains(it)).collect();
            if !new.is_empty() {
                known.extend(new);
                pending.push(next);
            }
        }
    }
    false
}
