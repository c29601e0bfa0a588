//! The stage `refill`: lets a lane that has left an uneven loop take the next work-item of its row.
//!
//! ```text
//! start(id)                           top:   if the lane is idle:  id = next of the row, or return
//! loop:  turn                   =>                                 start(id)
//!        branch more, loop, end       loop:  turn
//! end:   finish                              branch more, (tile.is_sparse ? top : loop), end
//!                                     end:   finish; the lane is idle; jump top
//! ```
//!
//! The row's first tile runs all of its work-items, and the others find none left. Lanes go back to
//! the top only when many are idle, since starting a work-item costs as much for one as for all.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    AtomicOp, BinaryOp, Block, Builder, Cfg, Edge, Function, Kernel, ObjectData, Op, Ordering,
    Predicate, Query, Scope, Space, Storage, Terminator, TileOp, Type, Value, Variable,
};
use lockstep_passes::loops::Loops;
use lockstep_passes::normalize::normalize;
use lockstep_passes::promote::promote_variables;
use lockstep_passes::rewrite;
use lockstep_passes::tidy::tidy;

use super::queries::global_id;
use crate::frame::own_access;

/// The header of the outermost loop that has the most work.
pub fn main_loop(function: &Function, cfg: &Cfg, loops: &Loops) -> Option<Block> {
    let mut work = SecondaryMap::<Block, usize>::new();
    for &block in &cfg.order {
        if let Some(outermost) = loops.around(block).last() {
            work[outermost] += function[block].insts.len() * loops.weight(block) as usize;
        }
    }
    cfg.order.iter().copied().filter(|&block| work[block] > 0).max_by_key(|&block| work[block])
}

/// Adds the row's counter to the kernel's objects, if the function has a loop.
pub fn refill_lanes(function: &mut Function, kernel: &mut Kernel) {
    normalize(function);
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let Some(header) = main_loop(function, &cfg, &loops) else { return };
    let returns = cfg.order.iter().filter(|&&it| function[it].terminator == Terminator::Return);
    let returns: Vec<Block> = returns.copied().collect();

    let start = function.add_block();
    function[start] = std::mem::take(&mut function[Function::ENTRY]);
    let moved = |block: Block| if block == Function::ENTRY { start } else { block };
    let before = std::iter::successors(cfg.dominator(header), |&block| cfg.dominator(block));
    let mut before: Vec<Block> = before.map(moved).collect();
    before.reverse();
    let all: Vec<Block> = cfg.order.iter().copied().map(moved).collect();
    hoist_invariants(function, &before);
    carry_values(function, &before, &all);

    let counter = ObjectData { name: String::new(), storage: Storage::Local, size: 4, align: 4 };
    let mut b = Builder::new(function, Function::ENTRY);
    let row = Row::new(&mut b, Op::Address(kernel.objects.push(counter)));
    let [top, resume] = [(); 2].map(|()| b.function.add_block());
    b.jump(top);
    b.block = top;
    row.deal(&mut b, start, resume);
    for block in returns {
        b.block = moved(block);
        row.go_to(&mut b, top, false);
    }

    let params = b.function[header].params.clone();
    let state: Vec<Variable> = params.iter().map(|&param| b.variable(b.ty(param))).collect();
    b.block = resume;
    let has_more = row.has_more(&mut b);
    let args = state.iter().map(|&variable| b.get(variable)).collect();
    b.jump(Edge { target: header, args });
    for &from in cfg.predecessors(header) {
        b.block = moved(from);
        let edge = b.function[b.block].terminator.edges()[0].clone();
        let is_latch = loops.contains(header, from);
        if is_latch {
            b.location = b.function[header].insts.last().and_then(|&it| b.function[it].location);
            let is_sparse = b.emit(Op::Tile(TileOp::IsSparse), Type::BOOL, &[]);
            let pays = b.binary(BinaryOp::And, is_sparse, has_more);
            b.require(pays, edge.clone());
        }
        state.iter().zip(edge.args).for_each(|(&variable, arg)| b.set(variable, arg));
        if is_latch { row.go_to(&mut b, top, true) } else { b.jump(resume) }
    }

    row.replace_ids(function);
    promote_variables(function, Variable::from_u32(0));
    function.variables.clear();
    tidy(function);
}

/// The work-items of a row, as they are dealt out.
struct Row {
    /// Points to the number of work-items that have been taken.
    counter: Value,
    size: Value,
    /// The lane's own local id, which only says who clears the counter.
    own_id: Value,
    /// The local id of the lane's work-item.
    item: Variable,
    /// The lane has a work-item, which is within the loop.
    is_busy: Variable,
}

impl Row {
    fn new(b: &mut Builder, counter: Op) -> Self {
        let counter = b.emit(counter, Type::PTR, &[]);
        let size = b.query(Query::LocalSize(0));
        let size = b.resize(size, Type::I32);
        let own_id = b.query(Query::LocalId(0));
        let is_first = b.compare_int(Predicate::Eq, own_id, 0);
        let cleared = b.function.add_block();
        b.require(is_first, cleared);
        let zero = b.int(Type::I32, 0);
        b.emit(Op::Store(own_access(Type::I32)), Type::VOID, &[counter, zero, zero]);
        b.jump(cleared);
        b.block = cleared;
        let [item, is_busy] = [Type::I32, Type::BOOL].map(|ty| b.variable(ty));
        Self { counter, size, own_id, item, is_busy }
    }

    /// Sends a busy lane to `resume`, and an idle one to `start` with a new work-item.
    fn deal(&self, b: &mut Builder, start: Block, resume: Block) {
        let is_busy = b.get(self.is_busy);
        let is_idle = b.binary_int(BinaryOp::Xor, is_busy, 1);
        b.require(is_idle, resume);
        let add = AtomicOp::Update(BinaryOp::Add);
        let add = Op::Atomic(add, Space::Local, Ordering::Relaxed, Scope::Group);
        let one = b.int(Type::I32, 1);
        let item = b.emit(add, Type::I32, &[self.counter, one]);
        b.set(self.item, item);
        let exists = b.compare(Predicate::ULt, item, self.size);
        let done = b.function.add_block();
        b.branch(exists, start, done);
    }

    fn has_more(&self, b: &mut Builder) -> Value {
        let zero = b.int(Type::I32, 0);
        let taken = b.emit(Op::Load(own_access(Type::I32)), Type::I32, &[self.counter, zero]);
        b.compare(Predicate::ULt, taken, self.size)
    }

    fn go_to(&self, b: &mut Builder, top: Block, is_busy: bool) {
        let bit = b.int(Type::BOOL, is_busy);
        b.set(self.is_busy, bit);
        b.jump(top);
    }

    fn replace_ids(&self, function: &mut Function) {
        rewrite(function, |b, value| {
            let op = b.function[value].op.clone();
            if !is_id(&op) || value == self.own_id {
                return None;
            }
            let item = b.get(self.item);
            let local = b.resize(item, Type::I64);
            Some(if op == Op::Query(Query::LocalId(0)) { local } else { global_id(b, 0, local) })
        });
    }
}

fn is_id(op: &Op) -> bool {
    matches!(op, Op::Query(Query::LocalId(0) | Query::GlobalId(0)))
}

/// Moves what is the same for the whole row to the entry, where it keeps its shape.
fn hoist_invariants(function: &mut Function, blocks: &[Block]) {
    let mut is_invariant = SecondaryMap::<Value, bool>::new();
    for &block in blocks {
        for value in std::mem::take(&mut function[block].insts) {
            let inst = &function[value];
            let is_known = |&arg: &Value| is_invariant[arg] || function.as_constant(arg).is_some();
            let moves = inst.op.is_pure() && !is_id(&inst.op) && inst.args.iter().all(is_known);
            is_invariant[value] = moves;
            function[if moves { Function::ENTRY } else { block }].insts.push(value);
        }
    }
}

/// Passes the values of the blocks `before` the loop in variables, since a lane will come back to
/// the loop without running those again.
fn carry_values(function: &mut Function, before: &[Block], all: &[Block]) {
    let mut carriers = SecondaryMap::<Value, Option<(Variable, Block)>>::new();
    for &block in before {
        let data = function[block].clone();
        let mut b = Builder::new(function, block);
        for value in data.params.into_iter().chain(data.insts) {
            if b.ty(value) != Type::VOID {
                let carrier = b.variable(b.ty(value));
                b.set(carrier, value);
                carriers[value] = Some((carrier, block));
            }
        }
    }
    for &block in all {
        let fetch = |b: &mut Builder, value: Value| match carriers[value] {
            Some((carrier, home)) if home != block => b.get(carrier),
            _ => value,
        };
        let insts = std::mem::take(&mut function[block].insts);
        let mut terminator = std::mem::take(&mut function[block].terminator);
        let mut b = Builder::new(function, block);
        for inst in insts {
            for index in 0..b.function[inst].args.len() {
                let arg = b.function[inst].args[index];
                b.function[inst].args[index] = fetch(&mut b, arg);
            }
            b.function[block].insts.push(inst);
        }
        terminator.map_uses(|value| fetch(&mut b, value));
        function[block].terminator = terminator;
    }
}
