//! The shape of a function's control flow: order, predecessors and dominators.

use cranelift_entity::SecondaryMap;

use crate::{Block, Function};

/// Facts about the blocks that the entry reaches. Editing an edge makes them stale.
pub struct Cfg {
    /// Reverse postorder: a block comes after its dominators.
    pub order: Vec<Block>,
    position: SecondaryMap<Block, Option<usize>>,
    predecessors: SecondaryMap<Block, Vec<Block>>,
    dominator: SecondaryMap<Block, Option<Block>>,
    children: SecondaryMap<Block, Vec<Block>>,
    /// The range of preorder numbers under each node of the dominator tree.
    subtree: SecondaryMap<Block, (usize, usize)>,
}

impl Cfg {
    /// Analyzes a function.
    pub fn new(function: &Function) -> Self {
        let mut cfg = Self {
            order: reverse_postorder(function),
            position: SecondaryMap::new(),
            predecessors: SecondaryMap::new(),
            dominator: SecondaryMap::new(),
            children: SecondaryMap::new(),
            subtree: SecondaryMap::new(),
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = Some(position);
            for successor in function.successors(block) {
                cfg.predecessors[successor].push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg
    }

    /// Whether the entry reaches the block.
    pub fn reaches(&self, block: Block) -> bool {
        self.position[block].is_some()
    }

    /// The block's index in [`Self::order`]; past the end, if it is not reached.
    pub fn position(&self, block: Block) -> usize {
        self.position[block].unwrap_or(self.order.len())
    }

    /// The blocks that jump here, once an edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The immediate dominator, which the entry lacks.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.dominator[block]
    }

    /// The blocks that this one dominates immediately, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.children[block]
    }

    /// Whether every path to `below` passes `above`. A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.subtree[above];
        self.reaches(below) && (start..end).contains(&self.subtree[below].0)
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.position(a) > self.position(b) { &mut a } else { &mut b };
            *later = self.dominator[*later].unwrap_or(Function::ENTRY);
        }
        a
    }

    fn find_dominators(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let seen = |&p: &Block| p == Function::ENTRY || self.dominator[p].is_some();
                let predecessors = self.predecessors[block].iter().copied().filter(seen);
                let dominator = predecessors.reduce(|a, b| self.common_dominator(a, b));
                changed |= self.dominator[block] != dominator;
                self.dominator[block] = dominator;
            }
        }
    }

    fn number_subtrees(&mut self) {
        let mut size = SecondaryMap::with_default(1);
        for &block in self.order.iter().rev() {
            if let Some(parent) = self.dominator[block] {
                size[parent] += size[block];
            }
        }
        self.subtree[Function::ENTRY] = (0, size[Function::ENTRY]);
        for &block in &self.order {
            let Some(parent) = self.dominator[block] else { continue };
            let start = match self.children[parent].last() {
                Some(&sibling) => self.subtree[sibling].1,
                None => self.subtree[parent].0 + 1,
            };
            self.subtree[block] = (start, start + size[block]);
            self.children[parent].push(block);
        }
    }
}

/// The blocks that the entry reaches, each before its successors except around a cycle.
pub fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(Function::ENTRY, function.successors(Function::ENTRY))];
    seen[Function::ENTRY] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(next) if !std::mem::replace(&mut seen[next], true) => {
                stack.push((next, function.successors(next)));
            }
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
