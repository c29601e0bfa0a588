//! Finds a barrier or group collective that an optimizer has split between the arms of a branch.
//!
//! Copies of a site are legal in themselves: unrolling makes them, and so does a uniform branch.
//! A split is reported only on evidence: the branch tells neighbouring work-items apart, each arm
//! is bound to wait at a copy of its own next, and neither copy leads to the other.
//!
//! Sub-group collectives are left out. They work over whichever items are active, so unrolling
//! `for (i = 0; i < 2; i++) if (id % 2 == i) collective();` gives a valid kernel of just this shape.

use cranelift_entity::SecondaryMap;

use super::{Result, VerifyError};
use crate::{BinaryOp, Block, Function, Op, Query, Scope, Terminator, Value};

/// Where a work-item that enters a block waits first.
#[derive(Clone, Copy, Default, PartialEq)]
enum Wait {
    #[default]
    Unknown,
    At {
        site: u32,
        block: Block,
    },
    /// It depends on the path, or the item may return.
    Varies,
}

pub(super) fn check(function: &Function, order: &[Block]) -> Result {
    let waits = first_waits(function, order);
    let tells_apart = item_dependent(function, order);
    for &branch in order {
        if let Terminator::Branch(condition, [then, otherwise]) = &function[branch].terminator
            && tells_apart[*condition]
            && let Wait::At { site, block: a } = waits[then.target]
            && let Wait::At { site: other, block: b } = waits[otherwise.target]
            && site == other
            && !leads_to(function, a, b, branch)
            && !leads_to(function, b, a, branch)
        {
            return Err(VerifyError::SplitSite { site, branch, copies: [a, b] });
        }
    }
    Ok(())
}

fn first_waits(function: &Function, order: &[Block]) -> SecondaryMap<Block, Wait> {
    let mut waits = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order.iter().rev() {
            let own = function[block].insts.iter().find_map(|&value| match function[value].op {
                Op::Barrier(_, site) | Op::Collective(Scope::Group, _, site) => {
                    Some(Wait::At { site, block })
                }
                _ => None,
            });
            let later =
                function.successors(block).map(|next| waits[next]).reduce(|a, b| match (a, b) {
                    (Wait::Unknown, known) | (known, Wait::Unknown) => known,
                    _ if a == b => a,
                    _ => Wait::Varies,
                });
            let wait = own.or(later).unwrap_or(Wait::Varies);
            changed |= std::mem::replace(&mut waits[block], wait) != wait;
        }
    }
    waits
}

/// The values that follow the lowest bit of a work-item's id, and the comparisons of those.
fn item_dependent(function: &Function, order: &[Block]) -> SecondaryMap<Value, bool> {
    let mut dependent = SecondaryMap::<Value, bool>::new();
    for &value in order.iter().flat_map(|&block| &function[block].insts) {
        let inst = &function[value];
        dependent[value] = match (&inst.op, &inst.args[..]) {
            (Op::Query(Query::GlobalId(0) | Query::LocalId(0) | Query::SubGroupLocalId), _) => true,
            (Op::Cast(_), &[x]) => dependent[x],
            (Op::Binary(BinaryOp::And), &[x, y]) => {
                dependent[x] && function.as_constant(y).is_some_and(|mask| mask & 1 == 1)
            }
            (Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Compare(_), &[x, y]) => {
                dependent[x] && is_launch_wide(function, y)
                    || dependent[y] && is_launch_wide(function, x)
            }
            _ => false,
        };
    }
    dependent
}

fn is_launch_wide(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Const(_) | Op::Argument(_))
}

fn leads_to(function: &Function, from: Block, to: Block, avoiding: Block) -> bool {
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut pending = vec![from];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut seen[block], true) && block != avoiding {
            pending.extend(function.successors(block));
        }
    }
    seen[to]
}
