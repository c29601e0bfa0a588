//! The blocks that seldom run, and those that a fast body can do without.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Function, Odds, Op};
use lockstep_passes::nest::Nest;

/// The blocks that run too seldom to count: those that only a rare one leads to.
pub fn rare_blocks(function: &Function, nest: &Nest) -> SecondaryMap<Block, bool> {
    below(nest, |block| function[block].odds >= Odds::Rare)
}

/// The exceptional blocks that come before any effect, and those that only they lead to. A tile
/// that reaches one can *retreat*: start again in another body.
pub fn retreats(function: &Function, nest: &Nest) -> SecondaryMap<Block, bool> {
    let end = first_effect(function, nest);
    below(nest, |block| function[block].odds == Odds::Exceptional && nest.position[block] <= end)
}

/// The position of the last block at whose start nothing can have had an effect.
pub fn first_effect(function: &Function, nest: &Nest) -> usize {
    let has_effect = |&block: &Block| {
        let mut ops = function[block].insts.iter().map(|&value| &function[value].op);
        ops.any(|op| op.has_effect() && *op != Op::Prefetch)
    };
    // An effect in a loop comes before all of the next turn.
    let outermost = |block| nest.loops.around(block).last().unwrap_or(block);
    let first = nest.order.iter().copied().find(has_effect);
    first.map_or(usize::MAX, |block| nest.position[outermost(block)])
}

fn below(nest: &Nest, is_hinted: impl Fn(Block) -> bool) -> SecondaryMap<Block, bool> {
    let mut is_below = SecondaryMap::new();
    for &block in &nest.order[1..] {
        // A block that is rare from one side may be the usual way from another.
        is_below[block] = is_hinted(block) && nest.cfg.predecessors(block).len() == 1
            || nest.cfg.dominator(block).is_some_and(|above| is_below[above]);
    }
    is_below
}
