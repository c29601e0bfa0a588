//! Decides how lanes that disagree take turns, while uniform branches stay branches.
//!
//! This is partial linearization (Moll and Hack, PLDI 2018). Blocks are visited in layout order.
//! Where some lanes may wait at a block, it is *deferred*, and control always goes on to the
//! earliest of the deferred blocks and the wanted one. A loop is divergent if lanes can be waiting
//! outside of it when others come round again.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Function, Value};

use crate::nest::Nest;

/// How a block is entered and left.
#[derive(Clone, Default)]
pub struct Step {
    /// All lanes arrive over the one edge that control took, and there is at least one.
    /// Otherwise they are collected from several edges, or over several iterations.
    pub direct: bool,
    /// The block whose lanes are exactly this one's; itself if there is no earlier one.
    pub mask_of: Option<Block>,
    /// Where control goes if no lane is here. Absent when nothing is left to run.
    pub if_empty: Option<Block>,
    /// The lanes of its branch may disagree.
    pub diverges: bool,
    /// Where control goes for each edge, or just once if it `diverges` or returns.
    /// Absent when nothing is left to run.
    pub next: [Option<Block>; 2],
}

impl Step {
    /// Whether control can reach `block`, whose step this is, without any lane.
    pub fn may_be_empty(&self, block: Block) -> bool {
        !self.direct && self.mask_of == Some(block)
    }
}

/// The step of each block.
pub type Schedule = SecondaryMap<Block, Step>;

/// Schedules a normalized function, given which conditions are divergent.
pub fn schedule(
    function: &Function,
    nest: &Nest,
    is_divergent: impl Fn(Value) -> bool,
) -> Schedule {
    let mut divergent_loops = BTreeSet::new();
    loop {
        let known = divergent_loops.len();
        let mut steps = route(function, nest, &is_divergent, &mut divergent_loops);
        if divergent_loops.len() == known {
            share_masks(function, nest, &divergent_loops, &mut steps);
            return steps;
        }
    }
}

fn route(
    function: &Function,
    nest: &Nest,
    is_divergent: impl Fn(Value) -> bool,
    divergent_loops: &mut BTreeSet<Block>,
) -> Schedule {
    let mut steps = Schedule::with_default(Step { direct: true, ..Step::default() });
    let mut deferred = SecondaryMap::<Block, BTreeSet<usize>>::new();
    for &block in &nest.order {
        if divergent_loops.contains(&block) {
            let exits = nest.loops.exits_around(block).iter();
            deferred[block].extend(exits.map(|&(_, exit)| nest.position[exit]));
        }
        let waiting = deferred[block].clone();
        let successors: Vec<Block> = function.successors(block).collect();
        let diverges = function[block].terminator.condition().is_some_and(&is_divergent);
        let mut go = |steps: &mut Schedule, wanted: &[Block]| {
            let mut pending = waiting.clone();
            pending.extend(wanted.iter().map(|&to| nest.position[to]));
            let next = nest.order[pending.pop_first()?];
            for &to in wanted.iter().filter(|&&to| to != next || diverges) {
                steps[to].direct = false;
            }
            deferred[next].extend(pending);
            Some(next)
        };
        if !steps[block].direct {
            steps[block].if_empty = go(&mut steps, &[]);
        }
        steps[block].diverges = diverges;
        if let Some(header) = nest.continues(function, block) {
            steps[block].next[0] = Some(header);
            if !waiting.is_subset(&deferred[header]) {
                divergent_loops.insert(header);
            }
        } else if diverges || successors.is_empty() {
            steps[block].next[0] = go(&mut steps, &successors);
        } else {
            for (edge, &to) in successors.iter().enumerate() {
                steps[block].next[edge] = go(&mut steps, &[to]);
            }
        }
        if divergent_loops.contains(&block) {
            for &(_, exit) in nest.loops.exits_around(block) {
                steps[exit].direct = false;
            }
        }
    }
    steps
}

fn share_masks(
    function: &Function,
    nest: &Nest,
    divergent_loops: &BTreeSet<Block>,
    steps: &mut Schedule,
) {
    for &block in &nest.order {
        let uniform_loop =
            nest.continues(function, block).filter(|at| !divergent_loops.contains(at));
        let same_as = if divergent_loops.contains(&block) {
            None
        } else if let Some(header) = uniform_loop {
            steps[header].mask_of
        } else if nest.rejoins[block] {
            nest.anchor[block].and_then(|anchor| steps[anchor].mask_of)
        } else if steps[block].direct {
            let mut masks = nest.cfg.predecessors(block).iter().map(|&from| steps[from].mask_of);
            masks.next().flatten().filter(|&first| masks.all(|mask| mask == Some(first)))
        } else {
            None
        };
        steps[block].mask_of = same_as.or(Some(block));
    }
}
