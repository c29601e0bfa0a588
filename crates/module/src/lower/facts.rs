//! Tells LLVM the range of each query, and replaces one that has a single answer.

use std::ops::Range;

use lockstep_ir::{Facts, Query};
use lockstep_llvm::{Module, Slot};

use crate::vocabulary::Builtin;

/// No device has groups this large.
const GROUP_BOUND: u64 = 1 << 16;

pub fn fold(module: &Module<'_>, facts: &Facts, sub_group_size: u32) {
    for function in module.functions() {
        let Some(Builtin::Query(query)) = Builtin::of(function) else { continue };
        match range(query, facts, sub_group_size.into()).filter(|range| !range.is_empty()) {
            Some(range) if range.end - range.start == 1 => {
                for call in
                    function.users().into_iter().filter(|user| user.callee() == Some(function))
                {
                    call.replace_uses(call.ty().constant(range.start as i64));
                    call.erase();
                }
            }
            Some(range) => {
                function.add_attribute(Slot::Result, module.context().range_attribute(range))
            }
            None => {}
        }
    }
}

fn range(query: Query, facts: &Facts, sub_group_size: u64) -> Option<Range<u64>> {
    let size = |dim: u8| facts.local_size.map(|size| u64::from(size[usize::from(dim)]).max(1));
    let items = (0..3).map(size).product::<Option<u64>>().unwrap_or(GROUP_BOUND);
    let groups = |dim| Facts::SMALL.div_ceil(size(dim).unwrap_or(1));
    let if_small = |range| facts.small_grid.then_some(range);
    match query {
        Query::GlobalOffset(_) if facts.zero_offset => Some(0..1),
        Query::GlobalId(_) | Query::GlobalOffset(_) => if_small(0..Facts::SMALL),
        Query::GlobalSize(_) => if_small(1..Facts::SMALL),
        Query::GroupId(dim) => if_small(0..groups(dim)),
        Query::NumGroups(dim) => if_small(1..groups(dim) + 1),
        Query::LocalId(dim) => Some(0..size(dim).unwrap_or(GROUP_BOUND)),
        Query::LocalSize(dim) | Query::EnqueuedLocalSize(dim) => {
            Some(size(dim).map_or(1..GROUP_BOUND, |size| size..size + 1))
        }
        Query::WorkDim => Some(1..4),
        Query::SubGroupId => Some(0..items.div_ceil(sub_group_size)),
        Query::SubGroupLocalId => Some(0..items.min(sub_group_size)),
    }
}
