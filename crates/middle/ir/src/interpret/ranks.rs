//! Decides which work-items of a sub-group meet at the same dynamic instance of a collective.
//!
//! Blocks are ranked so that every edge leads forward, except to the head of a loop, and so that
//! each loop's blocks are consecutive. An item that goes round a loop waits at the loop's end.
//! If the waiting items of lowest rank always go first, then items meet again after a branch,
//! take each iteration together, and leave a loop together.

use cranelift_entity::SecondaryMap;

use crate::{Block, Function};

#[derive(Default)]
pub(super) struct Ranks {
    pub(super) block: SecondaryMap<Block, u32>,
    /// For the head of a loop: a rank after the loop's blocks, and before whatever follows it.
    pub(super) loop_end: SecondaryMap<Block, u32>,
}

enum Task {
    /// Rank these blocks, which are in reverse postorder.
    Split(Vec<Block>),
    /// Rank these blocks, each of which reaches all of the others.
    Component(Vec<Block>),
    EndLoop(Block),
}

impl Ranks {
    pub(super) fn new(function: &Function, order: &[Block]) -> Self {
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in order {
            function.successors(block).for_each(|next| predecessors[next].push(block));
        }
        let mut ranks = Self::default();
        let mut tasks = vec![Task::Split(order.to_vec())];
        let mut rank = 0;
        while let Some(task) = tasks.pop() {
            rank += 1;
            match task {
                Task::Split(blocks) => {
                    let components = components(&blocks, &predecessors);
                    tasks.extend(components.into_iter().rev().map(Task::Component));
                }
                Task::Component(mut blocks) => {
                    let head = blocks.remove(0);
                    ranks.block[head] = rank;
                    tasks.push(Task::EndLoop(head));
                    if !blocks.is_empty() {
                        tasks.push(Task::Split(blocks));
                    }
                }
                Task::EndLoop(head) => ranks.loop_end[head] = rank,
            }
        }
        ranks
    }
}

/// The strongly connected components among `blocks`, in topological order (Kosaraju).
fn components(blocks: &[Block], predecessors: &SecondaryMap<Block, Vec<Block>>) -> Vec<Vec<Block>> {
    let mut unclaimed = SecondaryMap::<Block, Option<usize>>::new();
    for (position, &block) in blocks.iter().enumerate() {
        unclaimed[block] = Some(position);
    }
    let mut components = Vec::new();
    for &root in blocks {
        let (mut positions, mut pending) = (Vec::new(), vec![root]);
        while let Some(block) = pending.pop() {
            if let Some(position) = unclaimed[block].take() {
                positions.push(position);
                pending.extend(&predecessors[block]);
            }
        }
        if !positions.is_empty() {
            positions.sort_unstable();
            components.push(positions.into_iter().map(|position| blocks[position]).collect());
        }
    }
    components
}
