//! The order in which a normalized function's blocks are laid out.
//!
//! It is a topological order in which each loop, and all that a block dominates, is contiguous.
//! What a block inside a loop dominates outside of it counts as dominated by the header instead.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Cfg, Function};

use crate::loops::Loops;

/// The layout order and the tree behind it.
pub struct Nest {
    /// The control flow.
    pub cfg: Cfg,
    /// Its loops.
    pub loops: Loops,
    /// The blocks, as they are laid out.
    pub order: Vec<Block>,
    /// The index of each in that order.
    pub position: SecondaryMap<Block, usize>,
    /// The last block that is sure to run before this one, once for each time that it runs.
    pub anchor: SecondaryMap<Block, Option<Block>>,
    /// Every path from the anchor leads here.
    pub rejoins: SecondaryMap<Block, bool>,
    /// Dominates no other block.
    pub is_leaf: SecondaryMap<Block, bool>,
}

impl Nest {
    /// Lays out a function.
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let mut children = SecondaryMap::<Block, Vec<Block>>::new();
        let mut anchor = SecondaryMap::<Block, Option<Block>>::new();
        for &block in &cfg.order {
            let Some(dominator) = cfg.dominator(block) else { continue };
            let left = loops.around(dominator).take_while(|&at| !loops.contains(at, block)).last();
            children[left.unwrap_or(dominator)].push(block);
            anchor[block] = left.map_or(Some(dominator), |header| cfg.dominator(header));
        }

        let mut order = Vec::new();
        let mut position = SecondaryMap::new();
        let mut is_leaf = SecondaryMap::new();
        let mut stack = vec![Function::ENTRY];
        while let Some(block) = stack.pop() {
            position[block] = order.len();
            order.push(block);
            is_leaf[block] = children[block].is_empty();
            children[block].sort_by_key(|&child| loops.leaves(block, child));
            stack.extend(children[block].iter().rev());
        }

        // The blocks between an anchor and a block are those that a path between them can pass.
        let furthest = |block: Block| {
            function.successors(block).map(|to| position[to]).max().unwrap_or(usize::MAX)
        };
        let mut scanned = SecondaryMap::<Block, (usize, usize)>::new();
        let mut rejoins = SecondaryMap::new();
        for &block in &order {
            let Some(anchor) = anchor[block] else { continue };
            let (end, reach) = &mut scanned[anchor];
            let between = &order[position[anchor].max(*end)..position[block]];
            *reach = between.iter().map(|&at| furthest(at)).fold(*reach, usize::max);
            *end = position[block];
            rejoins[block] = *reach <= position[block];
        }
        Self { cfg, loops, order, position, anchor, rejoins, is_leaf }
    }

    /// The header that a latch jumps back to.
    pub fn continues(&self, function: &Function, block: Block) -> Option<Block> {
        function.successors(block).find(|&to| self.position[to] <= self.position[block])
    }

    /// Whether the block's one edge comes out of a loop.
    pub fn is_loop_exit(&self, block: Block) -> bool {
        matches!(self.cfg.predecessors(block), &[from] if self.loops.leaves(from, block))
    }
}
