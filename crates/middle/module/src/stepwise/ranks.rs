//! Ranks the places at which a sub-group meets, as the interpreter does.
//!
//! Every edge leads to a higher rank, except to the head of a loop, where a work-item waits with a
//! rank above the loop's own. So work-items meet again after a branch, and take each turn together.

use lockstep_ir::{Collective, Scalar, Scope, Type};
use lockstep_llvm::{Block, TypeKind, Value};
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::{Stop, after_phis};
use crate::flow::reverse_postorder;
use crate::vocabulary::Builtin;

enum Task<'c> {
    /// Rank these blocks, which are in reverse postorder.
    Split(Vec<Block<'c>>),
    /// Rank these blocks, each of which reaches all of the others.
    Component(Vec<Block<'c>>),
    EndLoop(Block<'c>),
}

pub fn define_meetings<'c>(kernel: Value<'c>, definitions: &mut Definitions<'c>) {
    let (mut tasks, mut rank) = (vec![Task::Split(reverse_postorder(kernel))], 0);
    while let Some(task) = tasks.pop() {
        match task {
            Task::Split(blocks) => {
                tasks.extend(components(&blocks).into_iter().map(Task::Component))
            }
            Task::Component(mut blocks) => {
                let is_loop = blocks.len() > 1 || blocks[0].successors().any(|it| it == blocks[0]);
                let mut all =
                    blocks.iter().flat_map(|block| block.instructions().filter_map(meeting));
                let gathers = is_loop && all.any(|(_, scope, _)| scope == Scope::SubGroup);
                let head = blocks.remove(0);
                for (function, scope, collective) in head.instructions().filter_map(meeting) {
                    rank += 1;
                    definitions.define_stop(function, Stop::Meeting { scope, collective, rank });
                }
                tasks.extend(gathers.then_some(Task::EndLoop(head)));
                tasks.push(Task::Split(blocks));
            }
            Task::EndLoop(head) => {
                rank += 1;
                let stop = Stop::Meeting { scope: Scope::SubGroup, collective: None, rank };
                definitions.stop_before(after_phis(head), stop);
            }
        }
    }
}

/// The function that is called, who meets there, and what they compute.
type Meeting<'c> = (Value<'c>, Scope, Option<(Collective, Type)>);

/// Each barrier and collective calls a function of its own.
fn meeting(inst: Value<'_>) -> Option<Meeting<'_>> {
    let function = inst.callee()?;
    match (Builtin::of(function)?, inst.ty().kind()) {
        (Builtin::Barrier(scope, _), _) => Some((function, scope, None)),
        (Builtin::Collective(scope, op, _), TypeKind::Int(bits)) => {
            Some((function, scope, Some((op, Type::int(bits)))))
        }
        (Builtin::Collective(scope, op, _), TypeKind::Float(bits)) => {
            Some((function, scope, Some((op, Type::of(Scalar::Float(bits))))))
        }
        _ => None,
    }
}

/// The strongly connected components among some blocks, the last first.
fn components<'c>(blocks: &[Block<'c>]) -> Vec<Vec<Block<'c>>> {
    let mut graph = DiGraph::<Block, ()>::new();
    let nodes: FxHashMap<_, _> =
        blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
    for block in blocks {
        for next in block.successors().filter_map(|next| nodes.get(&next)) {
            graph.add_edge(nodes[block], *next, ());
        }
    }
    let mut components = tarjan_scc(&graph);
    components.iter_mut().for_each(|component| component.sort_unstable());
    components.sort_unstable_by_key(|component| std::cmp::Reverse(component[0]));
    components.iter().map(|component| component.iter().map(|&node| graph[node]).collect()).collect()
}
