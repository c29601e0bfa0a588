//! Decides whether lanes that have parted may meet before they are together again.

use lockstep_ir::{Collective, Scope};
use lockstep_llvm::{Opcode, Value};
use rustc_hash::FxHashSet;

use super::divergence::{Flow, Parting};
use super::{builtin, is_barrier, is_meeting};
use crate::vocabulary::Builtin;

const FULL_MASK: u64 = u32::MAX as u64;

/// A meeting that a lane may come to after a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Arrival<'c> {
    call: Value<'c>,
    /// The lane has passed the place where the warp gathers, or has begun another turn of a loop.
    is_late: bool,
}

pub fn may_meet_apart(kernel: Value<'_>, has_whole_warps: bool) -> bool {
    let flow = Flow::new(kernel);
    flow.partings(has_whole_warps).iter().any(|(&branch, parting)| {
        let ways = flow.successors[branch].iter();
        let ways: Vec<_> = ways.map(|&start| arrivals(&flow, parting, branch, start)).collect();
        ways.iter().enumerate().any(|(index, own)| {
            let others = || ways[..index].iter().chain(&ways[index + 1..]).flatten();
            let mut early = own.iter().filter(|arrival| !arrival.is_late);
            early.any(|first| others().any(|second| first != second && may_pair(first, second)))
        })
    })
}

/// A barrier ends the search, and so does a meeting that every lane must come to.
fn arrivals<'c>(
    flow: &Flow<'c>,
    parting: &Parting,
    branch: usize,
    start: usize,
) -> Vec<Arrival<'c>> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![(start, false)];
    'blocks: while let Some((block, was_late)) = pending.pop() {
        let is_late = was_late || !parting.apart.contains(&block);
        if !seen.insert((block, is_late)) {
            continue;
        }
        for call in flow.blocks[block].instructions() {
            if is_barrier(call) {
                continue 'blocks;
            } else if is_meeting(call) && !is_active_mask(call.operand(1)) {
                found.push(Arrival { call, is_late });
                if call.operand(1).as_unsigned() == Some(FULL_MASK) {
                    continue 'blocks;
                }
            }
        }
        let successors = flow.successors[block].iter();
        pending.extend(successors.map(|&next| (next, is_late || next <= block.min(branch))));
    }
    found
}

/// Whether it is `__activemask()`, which names only lanes that are there.
fn is_active_mask(mask: Value<'_>) -> bool {
    let votes = mask.is(Opcode::Trunc).then(|| builtin(mask.operand(0))).flatten();
    matches!(votes, Some(Builtin::Collective(Scope::SubGroup, Collective::Ballot, _)))
}

fn may_pair(first: &Arrival<'_>, second: &Arrival<'_>) -> bool {
    let may_agree = |index| match [first, second].map(|it| it.call.operand(index).as_unsigned()) {
        [Some(one), Some(other)] => one == other,
        _ => true,
    };
    may_agree(0) && may_agree(1)
}
