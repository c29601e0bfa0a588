//! Brings control flow into the form that the schedule expects.
//!
//! Afterwards each loop has a preheader and one latch, which only jump to its header. Each edge
//! out of a loop leads to a block of its own, and values leave the loop as that block's parameters.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Builder, Cfg, Edge, Function, Inst, Op, Terminator, Value, Variable};

use crate::loops::Loops;
use crate::promote::promote_variables;
use crate::reducible::make_reducible;
use crate::tidy::{forward_params, remove_dead_code, tidy};

/// How many levels of nested branches get a join of their own. More is never needed for meaning.
const JOIN_DEPTH: usize = 6;

/// Normalizes a function. Tidying it afterwards would undo part of that.
pub fn normalize(function: &mut Function) {
    tidy(function);
    make_reducible(function);
    frame_loops(function);
    for _ in 0..JOIN_DEPTH {
        if !separate_joins(function) {
            break;
        }
    }
    forward_params(function);
    close_loops(function);
    remove_dead_code(function);
}

/// Sends the edges from `sources` to `target` through one new block.
fn funnel(function: &mut Function, sources: &[Block], target: Block) -> Block {
    let block = function.add_block();
    let params = function[target].params.clone();
    let args = params.iter().map(|&param| function.add_param(block, function[param].ty)).collect();
    function[block].terminator = Terminator::Jump(Edge { target, args });
    for &source in sources {
        for edge in function[source].terminator.edges_mut() {
            if edge.target == target {
                edge.target = block;
            }
        }
    }
    block
}

fn frame_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    for &header in &cfg.order {
        let (inside, outside): (Vec<Block>, Vec<Block>) =
            cfg.predecessors(header).iter().partition(|&&from| cfg.dominates(header, from));
        if !inside.is_empty() {
            funnel(function, &inside, header);
            let preheader = funnel(function, &outside, header);
            function[preheader].odds = std::mem::take(&mut function[header].odds);
        }
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    for &block in &cfg.order {
        for target in function.successors(block).collect::<Vec<_>>() {
            if loops.leaves(block, target) {
                funnel(function, &[block], target);
            }
        }
    }
}

/// Where nested branches share a join, gives the inner ones their own. A value that is uniform
/// over the outer branch then stays uniform, however the inner one diverges.
fn separate_joins(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &join in &cfg.order {
        let predecessors = cfg.predecessors(join);
        let Some(top) = cfg.dominator(join).filter(|_| predecessors.len() > 2) else { continue };
        for &arm in cfg.children(top).iter().filter(|&&arm| arm != join) {
            let sources: Vec<Block> =
                predecessors.iter().copied().filter(|&from| cfg.dominates(arm, from)).collect();
            if sources.len() > 1 {
                funnel(function, &sources, join);
                changed = true;
            }
        }
    }
    changed
}

/// Routes each use outside the defining loop through the loop's exits, innermost loops first.
fn close_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let deepest = cfg.order.iter().map(|&block| loops.depth(block)).max().unwrap_or(0);
    for depth in (1..=deepest).rev() {
        let mut home = SecondaryMap::<Value, Option<Block>>::new();
        for &block in cfg.order.iter().filter(|&&block| loops.depth(block) == depth) {
            for &value in function[block].params.iter().chain(&function[block].insts) {
                home[value] = Some(block);
            }
        }
        let first = function.variables.next_key();
        let mut carriers = SecondaryMap::<Value, Option<Variable>>::new();
        let mut escaping = Vec::new();
        for &block in &cfg.order {
            let mut reroute = |b: &mut Builder, value: Value| {
                let Some(defined) = home[value].filter(|&at| loops.leaves(at, block)) else {
                    return value;
                };
                let carrier = *carriers[value].get_or_insert_with(|| {
                    let carrier = b.variable(b.ty(value));
                    escaping.push((value, defined, carrier));
                    carrier
                });
                b.get(carrier)
            };
            let insts = std::mem::take(&mut function[block].insts);
            let mut b = Builder::new(function, block);
            for inst in insts {
                for index in 0..b.function[inst].args.len() {
                    let arg = b.function[inst].args[index];
                    b.function[inst].args[index] = reroute(&mut b, arg);
                }
                b.function[block].insts.push(inst);
            }
            let mut terminator = std::mem::take(&mut b.function[block].terminator);
            terminator.map_uses(|value| reroute(&mut b, value));
            function[block].terminator = terminator;
        }
        for (value, defined, carrier) in escaping {
            for &(from, exit) in loops.exits_around(defined) {
                if cfg.dominates(defined, exit) {
                    let param = function.add_param(exit, function[value].ty);
                    for edge in function[from].terminator.edges_mut() {
                        if edge.target == exit {
                            edge.args.push(value);
                        }
                    }
                    let set = Inst::new(Op::Set(carrier), lockstep_ir::Type::VOID, &[param]);
                    let set = function.values.push(set);
                    function[exit].insts.insert(0, set);
                }
            }
        }
        promote_variables(function, first);
    }
}
