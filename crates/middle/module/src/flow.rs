//! The order of a function's blocks.

use lockstep_llvm::{Block, Value};
use rustc_hash::FxHashSet;

/// The blocks that the entry reaches, each before its successors except around a cycle.
pub fn reverse_postorder(function: Value<'_>) -> Vec<Block<'_>> {
    let mut order = Vec::new();
    let mut seen: FxHashSet<_> = function.blocks().take(1).collect();
    let mut stack: Vec<_> = seen.iter().map(|&entry| (entry, entry.successors())).collect();
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(next) if seen.insert(next) => stack.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
