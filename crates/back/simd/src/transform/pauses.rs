//! The stage `pause`: lets the other work-items of a group run while one waits for them in a loop.
//!
//! Lanes that spin would keep the rest of their vector, and all later vectors, from running. So a
//! loop that may wait counts its turns, and now and then pauses:
//!
//! ```text
//! loop:  v = atomic.exchange lock, 1        loop:  v = atomic.exchange lock, 1
//!        branch v, loop, done         =>           branch v, again, done
//!                                           again: every eighth time, pause.others
//!                                                  jump loop
//! ```
//!
//! A pause ends a region as a barrier does. Work-items that have paused are no longer in step, so
//! they gather again before they work as a sub-group or as a group.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    BinaryOp, Block, Builder, Function, Inst, Odds, Op, Predicate, Scope, Type, Until, Value,
};
use lockstep_passes::instructions;
use lockstep_passes::nest::Nest;
use lockstep_passes::normalize::normalize;
use lockstep_passes::tidy::tidy;

use crate::analysis::waiting::waiting_loops;

/// Enough that a short wait for another thread needs no pause.
const TURNS_TO_A_PAUSE: u32 = 8;

/// Adds the pauses that a function needs, and leaves one that needs none as it is.
pub fn add_pauses(function: &mut Function) {
    let polls =
        |value: Value| function[value].op.polls() || matches!(function[value].op, Op::Check(_));
    if !instructions(function).any(polls) {
        return;
    }
    let mut paused = function.clone();
    normalize(&mut paused);
    let nest = Nest::new(&paused);
    let headers = waiting_loops(&paused, &nest);
    if headers.is_empty() {
        return;
    }
    gather_after(&mut paused, &nest, &headers);
    for header in headers {
        count_turns(&mut paused, &nest, header);
    }
    tidy(&mut paused);
    *function = paused;
}

/// The block that jumps back to a header, and the one that enters its loop.
fn latch_and_preheader(nest: &Nest, header: Block) -> (Block, Block) {
    let &[first, second] = nest.cfg.predecessors(header) else {
        unreachable!("a normalized loop has a preheader and one latch");
    };
    if nest.loops.contains(header, first) { (first, second) } else { (second, first) }
}

fn count_turns(function: &mut Function, nest: &Nest, header: Block) {
    let (latch, preheader) = latch_and_preheader(nest, header);
    let turns = function.add_param(header, Type::I32);
    let zero = function.constant(Type::I32, 0);
    function[preheader].terminator.edges_mut()[0].args.push(zero);
    let back = function[latch].terminator.edges()[0].clone();
    let with_count = |count: Value| {
        let mut edge = back.clone();
        edge.args.push(count);
        edge
    };

    let pause = function.add_block();
    function[pause].odds = Odds::Rare;
    let mut b = Builder::new(function, latch);
    let next = b.binary_int(BinaryOp::Add, turns, 1);
    let is_due = b.compare_int(Predicate::Eq, next, TURNS_TO_A_PAUSE);
    b.branch(is_due, pause, with_count(next));
    b.block = pause;
    b.emit(Op::Pause(Until::OthersRan, 0), Type::VOID, &[]);
    b.jump(with_count(zero));
}

/// Gathers work-items wherever they may come out of step from these loops and must be together.
fn gather_after(function: &mut Function, nest: &Nest, headers: &[Block]) {
    let is_apart = reached_without_barrier(function, headers);
    let mut gathers_within = SecondaryMap::<Block, bool>::new();
    let mut rank = 0;
    let mut sub_group_pause = || {
        rank += 1;
        Op::Pause(Until::SubGroupCame, rank)
    };
    for &block in nest.order.iter().filter(|&&block| is_apart[block]) {
        let mut insts = Vec::new();
        // The largest set of work-items that is known to be in step.
        let mut together = None;
        for value in function[block].insts.clone() {
            let (Op::Barrier(scope, _) | Op::Collective(scope, ..)) = function[value].op else {
                insts.push(value);
                continue;
            };
            if together < Some(scope) && scope == Scope::SubGroup {
                nest.loops.around(block).for_each(|header| gathers_within[header] = true);
                insert_before_checks(function, &mut insts, sub_group_pause());
            } else if together < Some(scope) && matches!(function[value].op, Op::Collective(..)) {
                // The vectors must add to its total in their order.
                insert_before_checks(function, &mut insts, Op::Barrier(Scope::Group, 0));
            }
            together = together.max(Some(scope));
            insts.push(value);
        }
        // No lane starts a turn while others are still within the last one.
        if nest.continues(function, block).is_some_and(|header| gathers_within[header]) {
            insts.push(function.values.push(Inst::new(sub_group_pause(), Type::VOID, &[])));
        }
        function[block].insts = insts;
    }
}

/// The checker is told of an operation just before it, and must see all that take part.
fn insert_before_checks(function: &mut Function, insts: &mut Vec<Value>, op: Op) {
    let is_prelude =
        |&value: &Value| function[value].op.is_pure() || matches!(function[value].op, Op::Check(_));
    let at = insts.iter().rposition(|value| !is_prelude(value)).map_or(0, |last| last + 1);
    insts.insert(at, function.values.push(Inst::new(op, Type::VOID, &[])));
}

/// The blocks whose start these loops lead to without meeting the whole group.
fn reached_without_barrier(function: &Function, headers: &[Block]) -> SecondaryMap<Block, bool> {
    let meets_group = |&value: &Value| {
        matches!(
            function[value].op,
            Op::Barrier(Scope::Group, _) | Op::Collective(Scope::Group, ..)
        )
    };
    let mut reached = SecondaryMap::<Block, bool>::new();
    let mut pending = headers.to_vec();
    while let Some(block) = pending.pop() {
        let is_new = !std::mem::replace(&mut reached[block], true);
        if is_new && !function[block].insts.iter().any(meets_group) {
            pending.extend(function.successors(block));
        }
    }
    reached
}
