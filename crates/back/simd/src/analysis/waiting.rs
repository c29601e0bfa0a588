//! Finds the loops in which a work-item may wait for another: for a lock, a ticket or a flag.
//!
//! Such a loop reads memory that others write, and what it reads decides whether it ends. A loop
//! that only retries an exchange with what it has just read waits for nobody, and neither does one
//! that searches a table in which no work-item releases anything.

use lockstep_ir::{AtomicOp, Block, CastOp, Function, Op, Predicate, Scope, Space, Value};
use lockstep_passes::instructions;
use lockstep_passes::nest::Nest;
use rustc_hash::FxHashSet;

/// The headers of the loops of a normalized function that may wait.
pub fn waiting_loops(function: &Function, nest: &Nest) -> Vec<Block> {
    let releases = instructions(function).any(|value| match function[value].op {
        Op::Atomic(op, ..) => matches!(op, AtomicOp::Store | AtomicOp::Exchange),
        Op::Store(access) => access.volatile,
        _ => false,
    });
    let headers = nest.order.iter().copied().filter(|&block| nest.loops.is_header(block));
    headers.filter(|&header| Loop::new(function, nest, header).may_wait(releases)).collect()
}

struct Loop<'a> {
    function: &'a Function,
    nest: &'a Nest,
    header: Block,
    /// In order, so the latch is the last.
    blocks: &'a [Block],
    /// What its blocks define.
    values: FxHashSet<Value>,
}

impl<'a> Loop<'a> {
    fn new(function: &'a Function, nest: &'a Nest, header: Block) -> Self {
        let rest = &nest.order[nest.position[header]..];
        let count = rest.iter().take_while(|&&block| nest.loops.contains(header, block)).count();
        let blocks = &rest[..count];
        let defined = |&block: &Block| function[block].params.iter().chain(&function[block].insts);
        let values = blocks.iter().flat_map(defined).copied().collect();
        Self { function, nest, header, blocks, values }
    }

    fn latch(&self) -> Block {
        self.blocks[self.blocks.len() - 1]
    }

    fn runs_every_turn(&self, block: Block) -> bool {
        self.nest.cfg.dominates(block, self.latch())
    }

    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| self.function[block].insts.iter().copied())
    }

    fn may_wait(&self, releases: bool) -> bool {
        let meets_group = |&value: &Value| {
            let op = &self.function[value].op;
            matches!(op, Op::Barrier(Scope::Group, _) | Op::Collective(Scope::Group, ..))
        };
        let mut each_turn = self.blocks.iter().filter(|&&block| self.runs_every_turn(block));
        if each_turn.any(|&block| self.function[block].insts.iter().any(meets_group)) {
            return false;
        }
        let mut polls = self.polls();
        polls.retain(|&poll| releases || !self.moves_on(self.function[poll].args[0]));
        !polls.is_empty() && !self.only_retries() && self.ends_by(&polls)
    }

    /// The reads that may see another work-item's write.
    fn polls(&self) -> Vec<Value> {
        let function = self.function;
        let is_fenced = self.instructions().any(|it| matches!(function[it].op, Op::Fence(..)));
        // A loop that carries nothing from turn to turn has no other way to end.
        let reads_again = is_fenced || function[self.header].params.is_empty();
        let polls = |&value: &Value| match function[value].op {
            Op::Load(access) => {
                (access.volatile || reads_again)
                    && !matches!(access.space, Space::Private | Space::Constant)
            }
            Op::Atomic(op, ..) => op != AtomicOp::Store,
            _ => false,
        };
        self.instructions().filter(polls).collect()
    }

    /// What a parameter of one of its blocks gets from within the loop.
    fn incoming(&self, param: Value) -> Vec<Value> {
        let edges = self.blocks.iter().flat_map(|&block| self.function[block].terminator.edges());
        let passed = edges.filter_map(|edge| {
            let index = self.function[edge.target].params.iter().position(|&it| it == param)?;
            Some(edge.args[index])
        });
        passed.collect()
    }

    /// Whether an address is computed from a parameter of the header that no turn leaves as it is.
    fn moves_on(&self, address: Value) -> bool {
        let (mut pending, mut seen) = (vec![address], FxHashSet::default());
        while let Some(value) = pending.pop() {
            let inst = &self.function[value];
            if !self.values.contains(&value) || !seen.insert(value) {
                continue;
            } else if self.function[self.header].params.contains(&value) {
                let is_new = |&next: &Value| {
                    self.values.contains(&next)
                        && !matches!(self.function[next].op, Op::Param | Op::Select)
                };
                if self.incoming(value).iter().all(is_new) {
                    return true;
                }
            } else if inst.op.is_pure() && inst.op != Op::Select {
                pending.extend(&inst.args);
            }
        }
        false
    }

    /// Whether each turn ends the loop unless its exchange finds that memory changed since it read.
    fn only_retries(&self) -> bool {
        let function = self.function;
        self.blocks.iter().filter(|&&block| self.runs_every_turn(block)).any(|&block| {
            let terminator = &function[block].terminator;
            let Some(condition) = terminator.condition() else { return false };
            let on_success = match function[condition].op {
                Op::Compare(Predicate::Eq | Predicate::FOEq) => 0,
                Op::Compare(Predicate::Ne | Predicate::FUNe) => 1,
                _ => return false,
            };
            let [x, y] = [0, 1].map(|at| self.same_bits(function[condition].args[at]));
            !self.nest.loops.contains(self.header, terminator.edges()[on_success].target)
                && (self.is_fresh_exchange(x, y) || self.is_fresh_exchange(y, x))
        })
    }

    fn is_fresh_exchange(&self, exchange: Value, compared: Value) -> bool {
        let inst = &self.function[exchange];
        if !matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, ..))
            || self.same_bits(inst.args[1]) != compared
        {
            return false;
        }
        let is_read = |value: Value| {
            let read = &self.function[self.same_bits(value)];
            matches!(read.op, Op::Atomic(..) | Op::Load(_)) && read.args[0] == inst.args[0]
        };
        match self.function[compared].op {
            _ if !self.values.contains(&compared) => false,
            Op::Param => self.incoming(compared).into_iter().all(is_read),
            _ => is_read(compared),
        }
    }

    fn same_bits(&self, mut value: Value) -> Value {
        while self.function[value].op == Op::Cast(CastOp::Bitcast) {
            value = self.function[value].args[0];
        }
        value
    }

    /// Whether these values have a say in when the loop ends.
    fn ends_by(&self, polls: &[Value]) -> bool {
        let function = self.function;
        let mut affected: FxHashSet<Value> = polls.iter().copied().collect();
        let is_steered = |affected: &FxHashSet<Value>, block: Block| {
            function[block].terminator.condition().is_some_and(|bit| affected.contains(&bit))
        };
        let (mut count, mut steers, mut is_stored) = (0, false, false);
        while std::mem::replace(&mut count, affected.len()) != affected.len() {
            steers |= self.blocks.iter().any(|&block| is_steered(&affected, block));
            for &block in self.blocks {
                if steers && block != self.header {
                    affected.extend(&function[block].params);
                }
                for &value in &function[block].insts {
                    let inst = &function[value];
                    let uses = inst.args.iter().any(|arg| affected.contains(arg));
                    is_stored |= matches!(inst.op, Op::Store(_)) && (uses || steers);
                    let reloads =
                        matches!(inst.op, Op::Load(access) if access.space == Space::Private);
                    if uses || is_stored && reloads {
                        affected.insert(value);
                    }
                }
                for edge in function[block].terminator.edges() {
                    for (&param, arg) in function[edge.target].params.iter().zip(&edge.args) {
                        if affected.contains(arg) {
                            affected.insert(param);
                        }
                    }
                }
            }
        }
        let leaves = |block: Block| {
            function.successors(block).any(|to| !self.nest.loops.contains(self.header, to))
        };
        let mut exits = self.blocks.iter().copied().filter(|&block| leaves(block));
        exits.any(|block| is_steered(&affected, block) || steers && !self.runs_every_turn(block))
    }
}
