//! Makes the threads of a sub-group meet again where their paths do.
//!
//! A collective works across the work-items that reach it together. NVIDIA's threads may drift
//! apart after a branch, and the hardware's "who is here?" then depends on timing. So where a
//! collective is under a divergent branch, the whole sub-group walks past all blocks in the
//! vectorizer's order. Each thread enters only its own, and a vote tells who enters with it.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Block, Builder, Collective, Edge, Function, Op, Predicate, Query, Scope, Space, Terminator,
    Type, Value, Variable,
};
use lockstep_passes::instructions;
use lockstep_passes::nest::Nest;
use lockstep_passes::normalize::normalize;
use lockstep_passes::promote::promote_variables;
use lockstep_passes::schedule::{Schedule, schedule};
use lockstep_passes::tidy::{forward_params, remove_dead_code};

use crate::Warp;

/// Who takes part in a sub-group's barrier or collective.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gathering {
    /// Every work-item of the sub-group.
    #[default]
    All,
    /// Those that the hardware runs it for.
    Present,
    /// Those of the ballot that is the instruction's last operand.
    Voted,
}

/// Says who gathers at each instruction, and rewrites the function if votes are needed. With
/// `may_return_early`, work-items that have returned do not count at a barrier.
pub fn gather(
    function: &mut Function,
    warp: Warp,
    may_return_early: bool,
) -> SecondaryMap<Value, Gathering> {
    let mut gatherings = SecondaryMap::new();
    if !instructions(function).any(|value| gathers(&function[value].op)) {
        return gatherings;
    }
    normalize(function);
    let nest = Nest::new(function);
    let schedule = divergence(function, &nest);
    let mut is_parted = false;
    for &block in nest.order.iter().filter(|&&at| schedule[at].mask_of != Some(Function::ENTRY)) {
        for &value in function[block].insts.iter().filter(|&&it| gathers(&function[it].op)) {
            gatherings[value] = if warp.drifts { Gathering::Voted } else { Gathering::Present };
            is_parted = true;
        }
    }
    if is_parted && warp.drifts {
        let tail = if may_return_early { tail(function, &nest) } else { SecondaryMap::new() };
        Chain::new(function, &nest, tail).link(function, &gatherings);
    }
    gatherings
}

fn gathers(op: &Op) -> bool {
    matches!(op, Op::Barrier(Scope::SubGroup, _) | Op::Collective(Scope::SubGroup, ..))
}

/// The blocks after which nothing waits, if the kernel has a barrier. A thread that walked on to
/// them with the others would be missed at that barrier.
fn tail(function: &Function, nest: &Nest) -> SecondaryMap<Block, bool> {
    let is_barrier = |value: Value| matches!(function[value].op, Op::Barrier(Scope::Group, _));
    let mut tail = SecondaryMap::with_default(instructions(function).any(is_barrier));
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in nest.order.iter().rev() {
            let waits =
                function[block].insts.iter().any(|&it| is_barrier(it) || gathers(&function[it].op));
            let goes_on = function[block].terminator.edges().iter().any(|edge| !tail[edge.target]);
            has_changed |= (waits || goes_on) && std::mem::take(&mut tail[block]);
        }
    }
    tail
}

/// The schedule of a sub-group, once it is known which values differ within one.
fn divergence(function: &Function, nest: &Nest) -> Schedule {
    let mut differs = SecondaryMap::<Value, bool>::new();
    loop {
        let schedule = schedule(function, nest, |bit| differs[bit]);
        let mut changed = false;
        for &block in &nest.order {
            for &value in &function[block].insts {
                let args = &function[value].args;
                let now = match function[value].op {
                    Op::Query(Query::GlobalId(_) | Query::LocalId(_) | Query::SubGroupLocalId) => {
                        true
                    }
                    Op::Collective(_, Collective::Reduce(_) | Collective::Ballot, _) => false,
                    Op::Collective(_, Collective::Shuffle, _) => {
                        differs[args[0]] && differs[args[1]]
                    }
                    // Threads that have drifted apart may read at different times.
                    Op::Load(access) if access.space == Space::Constant => {
                        args.iter().any(|&arg| differs[arg])
                    }
                    Op::Address(_) => true,
                    ref op => !op.is_pure() || args.iter().any(|&arg| differs[arg]),
                };
                changed |= now && !std::mem::replace(&mut differs[value], true);
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let now = differs[arg] || !schedule[edge.target].direct;
                    changed |= now && !std::mem::replace(&mut differs[param], true);
                }
            }
        }
        if !changed {
            return schedule;
        }
    }
}

/// The blocks, as a row of *stops*. A loop without a collective is one stop, and stays as it is.
struct Chain<'a> {
    nest: &'a Nest,
    stop_of: SecondaryMap<Block, Option<Block>>,
    /// The blocks that are in no stop, and that a thread goes to at once.
    tail: SecondaryMap<Block, bool>,
    /// The position of the stop that a thread goes to next.
    next: Variable,
}

impl<'a> Chain<'a> {
    fn new(function: &mut Function, nest: &'a Nest, tail: SecondaryMap<Block, bool>) -> Self {
        let mut has_collective = SecondaryMap::<Block, bool>::new();
        for &block in &nest.order {
            if function[block].insts.iter().any(|&value| gathers(&function[value].op)) {
                nest.loops.around(block).for_each(|header| has_collective[header] = true);
            }
        }
        let mut stop_of = SecondaryMap::new();
        for &block in &nest.order {
            let free = nest.loops.around(block).take_while(|&header| !has_collective[header]);
            stop_of[block] = Some(free.last().unwrap_or(block));
        }
        Self { nest, stop_of, tail, next: function.variables.push(Type::I32) }
    }

    fn is_stop(&self, block: Block) -> bool {
        self.stop_of[block] == Some(block)
    }

    fn link(&self, function: &mut Function, gatherings: &SecondaryMap<Value, Gathering>) {
        let (carriers, loops) = (demote(function, &self.nest.order), &self.nest.loops);
        let (tail, order): (Vec<Block>, Vec<Block>) =
            self.nest.order.iter().partition(|&&it| self.tail[it]);
        tail.into_iter().for_each(|block| self.leave(function, block, block, &carriers));
        let mut gates = SecondaryMap::<Block, Option<Block>>::new();
        let mut b = Builder::new(function, Function::ENTRY);
        b.block = b.function.add_block();
        self.leave(b.function, Function::ENTRY, b.block, &carriers);

        let starts: Vec<usize> = (1..order.len()).filter(|&at| self.is_stop(order[at])).collect();
        for (index, &start) in starts.iter().enumerate() {
            let (stop, end) = (order[start], starts.get(index + 1).copied().unwrap_or(order.len()));
            let (gate, after) = (b.function.add_block(), b.function.add_block());
            gates[stop] = Some(gate);
            b.jump(gate);
            b.block = gate;
            let enters = self.is_next(&mut b, stop);
            let company = vote(&mut b, enters);
            b.branch(enters, stop, after);
            let voted = b.function[stop].insts.clone().into_iter();
            let voted: Vec<_> = voted.filter(|&it| gatherings[it] == Gathering::Voted).collect();
            voted.iter().for_each(|&value| b.function[value].args.push(company));
            if voted.is_empty() {
                b.function[gate].insts.pop();
            }
            for &block in &order[start..end] {
                self.leave(b.function, block, after, &carriers);
            }

            b.block = after;
            let goes_on = |header| order.get(end).is_some_and(|&at| loops.contains(header, at));
            let is_free = |header| self.stop_of[header] == Some(stop) && end - start > 1;
            for header in loops.around(stop).filter(|&at| !is_free(at) && !goes_on(at)) {
                let returns = self.is_next(&mut b, header);
                let returning = vote(&mut b, returns);
                let (any, done) =
                    (b.compare_int(Predicate::Ne, returning, 0), b.function.add_block());
                b.branch(any, gates[header].unwrap_or(gate), done);
                b.block = done;
            }
        }
        promote_variables(function, self.next);
        forward_params(function);
        remove_dead_code(function);
    }

    fn is_next(&self, b: &mut Builder, stop: Block) -> Value {
        let next = b.get(self.next);
        b.compare_int(Predicate::Eq, next, self.nest.position[stop] as u64)
    }

    /// Makes the edges of a block set their target's parameters, and go to `after` if they leave
    /// the stop.
    fn leave(&self, function: &mut Function, block: Block, after: Block, carriers: &Carriers) {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            let way = function.add_block();
            let b = &mut Builder::new(function, way);
            let Edge { target, args } = std::mem::replace(edge, way.into());
            carriers[target].iter().zip(args).for_each(|(&carrier, arg)| b.set(carrier, arg));
            if self.tail[target] || self.stop_of[target] == self.stop_of[block] {
                b.jump(target);
            } else {
                let position = b.int(Type::I32, self.nest.position[target] as u64);
                b.set(self.next, position);
                b.jump(after);
            }
        }
        function[block].terminator = terminator;
    }
}

/// The work-items of the sub-group whose bit is set.
fn vote(b: &mut Builder, bit: Value) -> Value {
    b.emit(Op::Collective(Scope::SubGroup, Collective::Ballot, VOTE), Type::I64, &[bit])
}

/// The site of the ballots that the chain adds. They give a set within the warp, not the sub-group.
pub const VOTE: u32 = u32::MAX;

/// The variables that have taken the place of each block's parameters.
type Carriers = SecondaryMap<Block, Vec<Variable>>;

/// Passes values between blocks in variables, so that edges can be moved. Edges keep their values.
fn demote(function: &mut Function, order: &[Block]) -> Carriers {
    let mut carrier_of = SecondaryMap::<Value, Option<Variable>>::new();
    let mut carriers = Carriers::new();
    for &block in &order[1..] {
        for param in std::mem::take(&mut function[block].params) {
            let carrier = function.variables.push(function[param].ty);
            carrier_of[param] = Some(carrier);
            carriers[block].push(carrier);
        }
        let insts = std::mem::take(&mut function[block].insts);
        let mut terminator: Terminator = std::mem::take(&mut function[block].terminator);
        let b = &mut Builder::new(function, block);
        for &value in &insts {
            for index in 0..b.function[value].args.len() {
                if let Some(carrier) = carrier_of[b.function[value].args[index]] {
                    b.function[value].args[index] = b.get(carrier);
                }
            }
            b.function[block].insts.push(value);
        }
        terminator.map_uses(|value| carrier_of[value].map_or(value, |carrier| b.get(carrier)));
        b.function[block].terminator = terminator;
        for value in insts {
            if b.ty(value) != Type::VOID {
                let carrier = b.variable(b.ty(value));
                b.set(carrier, value);
                carrier_of[value] = Some(carrier);
            }
        }
    }
    carriers
}
