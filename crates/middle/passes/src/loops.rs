//! The natural loops of reducible control flow, each named by its header.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Cfg};

/// The loop forest.
#[derive(Default)]
pub struct Loops {
    innermost: SecondaryMap<Block, Option<Block>>,
    parent: SecondaryMap<Block, Option<Block>>,
    depth: SecondaryMap<Block, u32>,
    exits: SecondaryMap<Block, Vec<(Block, Block)>>,
}

impl Loops {
    /// Finds the loops.
    pub fn new(cfg: &Cfg) -> Self {
        let mut loops = Self::default();
        for &header in cfg.order.iter().rev() {
            let latches = cfg.predecessors(header).iter().filter(|&&at| cfg.dominates(header, at));
            let mut pending: Vec<Block> = latches.copied().collect();
            if !pending.is_empty() {
                loops.innermost[header] = Some(header);
            }
            while let Some(block) = pending.pop() {
                match loops.around(block).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        loops.parent[inner] = Some(header);
                        pending.extend(cfg.predecessors(inner));
                    }
                    None => {
                        loops.innermost[block] = Some(header);
                        pending.extend(cfg.predecessors(block));
                    }
                }
            }
        }
        for &block in &cfg.order {
            loops.depth[block] = loops.around(block).count() as u32;
            for &from in cfg.predecessors(block) {
                let left = loops.around(from).take_while(|&header| !loops.contains(header, block));
                for header in left.collect::<Vec<_>>() {
                    loops.exits[header].push((from, block));
                }
            }
        }
        loops
    }

    /// The headers of the loops that hold a block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block], |&header| self.parent[header])
    }

    /// The header of the smallest loop that holds a block.
    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block]
    }

    /// Whether a loop starts here.
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost[block] == Some(block)
    }

    /// How many loops hold a block.
    pub fn depth(&self, block: Block) -> u32 {
        self.depth[block]
    }

    /// How often a block is taken to run: 16 times for each loop around it, up to three.
    pub fn weight(&self, block: Block) -> u32 {
        16_u32.pow(self.depth(block).min(3))
    }

    /// Whether the loop of `header` holds a block.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around(block).any(|other| other == header)
    }

    /// Whether `to` lies outside a loop that holds `from`.
    pub fn leaves(&self, from: Block, to: Block) -> bool {
        self.innermost[from].is_some_and(|header| !self.contains(header, to))
    }

    /// The edges out of the innermost loop that holds a block.
    pub fn exits_around(&self, block: Block) -> &[(Block, Block)] {
        self.innermost[block].map_or(&[], |header| &self.exits[header])
    }
}
