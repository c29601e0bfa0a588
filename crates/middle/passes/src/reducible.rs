//! Gives every cycle a single entry, without copying code.
//!
//! The entries of a cycle that has several are all reached through one new header, which is told
//! by a parameter where to go on.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Builder, Cfg, Edge, Function, Predicate, Type};

/// Makes the control flow reducible.
pub fn make_reducible(function: &mut Function) {
    loop {
        let cfg = Cfg::new(function);
        let enters_sideways = |&block: &Block| {
            let retreats = |&from: &Block| cfg.position(from) >= cfg.position(block);
            cfg.predecessors(block)
                .iter()
                .any(|from| retreats(from) && !cfg.dominates(block, *from))
        };
        let Some(block) = cfg.order.iter().copied().find(enters_sideways) else { return };
        let entries = cycle_entries(function, &cfg, block);
        add_dispatcher(function, &cfg, &entries);
    }
}

/// The entries of the largest cycle through `block` that avoids its dominator.
fn cycle_entries(function: &Function, cfg: &Cfg, block: Block) -> Vec<Block> {
    let top = cfg.dominator(block).unwrap_or(Function::ENTRY);
    let flood = |neighbours: &dyn Fn(Block) -> Vec<Block>| {
        let mut seen = SecondaryMap::<Block, bool>::new();
        let mut pending = vec![block];
        while let Some(at) = pending.pop() {
            if at != top && cfg.dominates(top, at) && !std::mem::replace(&mut seen[at], true) {
                pending.extend(neighbours(at));
            }
        }
        seen
    };
    let ahead = flood(&|at| function.successors(at).collect());
    let behind = flood(&|at| cfg.predecessors(at).to_vec());
    let inside = |at: Block| ahead[at] && behind[at];
    let is_entry =
        |&at: &Block| inside(at) && !cfg.predecessors(at).iter().all(|&from| inside(from));
    cfg.order.iter().copied().filter(is_entry).collect()
}

fn add_dispatcher(function: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let dispatcher = function.add_block();
    let choice = function.add_param(dispatcher, Type::I32);
    let onward: Vec<Edge> = (entries.iter())
        .map(|&target| {
            let params = function[target].params.clone();
            let args = params.iter().map(|&p| function.add_param(dispatcher, function[p].ty));
            Edge { target, args: args.collect() }
        })
        .collect();

    for &source in &cfg.order {
        let mut terminator = std::mem::take(&mut function[source].terminator);
        for edge in terminator.edges_mut() {
            let index = entries.iter().position(|&entry| entry == edge.target);
            // An entry's own back edges form an inner loop, which is fine as it is.
            let Some(index) = index.filter(|_| !cfg.dominates(edge.target, source)) else {
                continue;
            };
            let mut args = vec![function.constant(Type::I32, index as u128)];
            for other in &onward {
                if other.target == edge.target {
                    args.append(&mut edge.args);
                } else {
                    args.extend(other.args.iter().map(|&p| function.constant(function[p].ty, 0)));
                }
            }
            *edge = Edge { target: dispatcher, args };
        }
        function[source].terminator = terminator;
    }

    let mut b = Builder::new(function, dispatcher);
    for (index, edge) in onward.into_iter().enumerate() {
        if index + 1 == entries.len() {
            b.jump(edge);
        } else {
            let chosen = b.compare_int(Predicate::Eq, choice, index as u64);
            let rest = b.function.add_block();
            b.branch(chosen, edge, rest);
            b.block = rest;
        }
    }
}
