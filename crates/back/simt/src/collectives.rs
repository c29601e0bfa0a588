//! Barriers and collectives, from a warp's shuffles and ballots.
//!
//! A sub-group is a run of lanes in one warp. Across a group, each warp leaves its part in local
//! memory, and all read those after a barrier.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    Access, BinaryOp, Builder, Collective, Edge, Op, Predicate, Scope, Space, Type, UnaryOp, Value,
};
use lockstep_passes::bits::{from_int, to_int};

use crate::Warp;
use crate::context::Frame;
use crate::reconverge::{Gathering, VOTE};

/// The local memory that group collectives take: a number for each of up to 32 warps.
pub const MEETING_BYTES: u64 = 32 * 8;

const MEETING: Access = Access { space: Space::Local, align: 8, volatile: false };

pub struct Collectives<'a> {
    pub frame: &'a Frame<'a>,
    pub warp: Warp,
    pub sub_group_size: u32,
    pub gatherings: SecondaryMap<Value, Gathering>,
    pub meeting: Option<Value>,
}

/// The threads that do an operation together, out of a run of `size` lanes.
struct Team {
    warp: Warp,
    size: u32,
    /// This thread's lane in the warp, and the first lane of the run.
    lane: Value,
    first: Value,
    members: Value,
    /// The members are the whole run.
    is_whole: bool,
}

impl Collectives<'_> {
    pub fn lower(&self, b: &mut Builder, value: Value) -> Option<Value> {
        let inst = b.function[value].clone();
        let (args, gathering) = (&inst.args[..], self.gatherings[value]);
        let (scope, collective) = match inst.op {
            Op::Collective(_, _, VOTE) => {
                return Some(self.run(b, self.sub_group_size).ballot(b, args[0]));
            }
            Op::Collective(_, Collective::TileProduct, _) => return None,
            Op::Collective(scope, collective, _) => (scope, collective),
            Op::Barrier(Scope::SubGroup, _) => {
                let members = self.team(b, self.sub_group_size, gathering, args).members;
                return Some(b.emit(inst.op, Type::VOID, &[members]));
            }
            _ => return None,
        };
        if scope == Scope::Group {
            return Some(self.across_group(b, collective, args));
        }
        let team = self.team(b, self.sub_group_size, gathering, args);
        Some(match collective {
            Collective::Reduce(op) => team.reduce(b, op, args[0]),
            Collective::InclusiveScan(op) => team.scan(b, op, args[0]),
            Collective::ExclusiveScan(op) => {
                let through = team.scan(b, op, args[0]);
                team.of_previous(b, op, through)
            }
            Collective::Shuffle => {
                let index = b.binary_int(BinaryOp::And, args[1], team.size - 1);
                let lane = b.binary(BinaryOp::Or, team.first, index);
                team.shuffle(b, args[0], lane)
            }
            Collective::TileProduct => unreachable!("the hardware has it"),
            Collective::Ballot => {
                let (set, first) = (team.ballot(b, args[0]), b.resize(team.first, Type::I64));
                b.binary(BinaryOp::LShr, set, first)
            }
        })
    }

    /// All of this thread's run, of which some may not exist.
    fn run(&self, b: &mut Builder, size: u32) -> Team {
        let linear = self.frame.linear_id(b);
        let lane = b.binary_int(BinaryOp::And, linear, self.warp.size - 1);
        let first = b.binary_int(BinaryOp::And, linear, self.warp.size - size);
        let ty = Type::int(self.warp.size);
        let (lowest, start) = (b.int(ty, u64::MAX >> (64 - size)), b.resize(first, ty));
        let members = b.binary(BinaryOp::Shl, lowest, start);
        let is_whole = self.frame.known_items().is_some_and(|items| items % size == 0);
        Team { warp: self.warp, size, lane, first, members, is_whole }
    }

    fn team(&self, b: &mut Builder, size: u32, gathering: Gathering, args: &[Value]) -> Team {
        let run = self.run(b, size);
        let members = match (gathering, args) {
            (Gathering::All, _) if run.is_whole => return run,
            (Gathering::Voted, &[.., voted]) => voted,
            _ => {
                let yes = b.int(Type::BOOL, 1);
                run.ballot(b, yes)
            }
        };
        Team { members: b.resize(members, b.ty(run.members)), is_whole: false, ..run }
    }

    fn across_group(&self, b: &mut Builder, collective: Collective, args: &[Value]) -> Value {
        let Some(meeting) = self.meeting else { unreachable!("a group collective has its memory") };
        let (linear, ty) = (self.frame.linear_id(b), b.ty(args[0]));
        let (Collective::Reduce(op)
        | Collective::InclusiveScan(op)
        | Collective::ExclusiveScan(op)) = collective
        else {
            let (is_chosen, zero) =
                (b.compare(Predicate::Eq, linear, args[1]), b.int(Type::I32, 0));
            return meet(b, is_chosen, [meeting, zero, args[0]], |b| {
                b.emit(Op::Load(MEETING), ty, &[meeting, zero])
            });
        };

        let team = self.team(b, self.warp.size, Gathering::All, args);
        let own = b.binary_int(BinaryOp::LShr, linear, team.size.ilog2());
        let (part, within, count) = if collective == Collective::Reduce(op) {
            let items = self.frame.items(b);
            let rounded = b.binary_int(BinaryOp::Add, items, team.size - 1);
            let warps = b.binary_int(BinaryOp::LShr, rounded, team.size.ilog2());
            (team.reduce(b, op, args[0]), None, warps)
        } else {
            let through = team.scan(b, op, args[0]);
            let is_inclusive = collective == Collective::InclusiveScan(op);
            let within = if is_inclusive { through } else { team.of_previous(b, op, through) };
            (through, Some(within), own)
        };
        let last = team.highest(b, team.members);
        let (is_last, slot) =
            (b.compare(Predicate::Eq, team.lane, last), b.binary_int(BinaryOp::Mul, own, 8));
        let total = meet(b, is_last, [meeting, slot, part], |b| fold(b, op, ty, meeting, count));
        within.map_or(total, |within| b.binary(op, total, within))
    }
}

/// Lets some threads store, and then all `read`, before the memory is used again.
fn meet(
    b: &mut Builder,
    stores: Value,
    store: [Value; 3],
    read: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    let (then, after) = (b.function.add_block(), b.function.add_block());
    b.branch(stores, then, after);
    b.block = then;
    b.emit(Op::Store(MEETING), Type::VOID, &store);
    b.jump(after);
    b.block = after;
    b.emit(Op::Barrier(Scope::Group, 0), Type::VOID, &[]);
    let result = read(b);
    b.emit(Op::Barrier(Scope::Group, 0), Type::VOID, &[]);
    result
}

/// The parts of the first `count` warps, combined.
fn fold(b: &mut Builder, op: BinaryOp, ty: Type, meeting: Value, count: Value) -> Value {
    let [head, body, done] = [(); 3].map(|()| b.function.add_block());
    let [index, total] = [Type::I32, ty].map(|ty| b.function.add_param(head, ty));
    let args = vec![b.int(Type::I32, 0), b.identity(op, ty)];
    b.jump(Edge { target: head, args });
    b.block = head;
    let more = b.compare(Predicate::ULt, index, count);
    b.branch(more, body, done);
    b.block = body;
    let slot = b.binary_int(BinaryOp::Mul, index, 8);
    let part = b.emit(Op::Load(MEETING), ty, &[meeting, slot]);
    let args = vec![b.binary_int(BinaryOp::Add, index, 1), b.binary(op, total, part)];
    b.jump(Edge { target: head, args });
    b.block = done;
    total
}

impl Team {
    fn emit(&self, b: &mut Builder, collective: Collective, ty: Type, args: &[Value]) -> Value {
        b.emit(
            Op::Collective(Scope::SubGroup, collective, 0),
            ty,
            &[args, &[self.members]].concat(),
        )
    }

    /// The members whose bit is set, as an `i64`.
    fn ballot(&self, b: &mut Builder, bit: Value) -> Value {
        let set = self.emit(b, Collective::Ballot, b.ty(self.members), &[bit]);
        let set = b.binary(BinaryOp::And, set, self.members);
        b.resize(set, Type::I64)
    }

    fn shuffle(&self, b: &mut Builder, value: Value, lane: Value) -> Value {
        let bits = to_int(b, value);
        let (ty, lane) = (b.ty(bits), b.binary_int(BinaryOp::And, lane, self.warp.size - 1));
        let mut result = b.int(ty, 0);
        for start in (0..ty.bits()).step_by(32) {
            let word = b.binary_int(BinaryOp::LShr, bits, start);
            let word = b.resize(word, Type::I32);
            let word = self.emit(b, Collective::Shuffle, Type::I32, &[word, lane]);
            let word = b.resize(word, ty);
            let word = b.binary_int(BinaryOp::Shl, word, start);
            result = b.binary(BinaryOp::Or, result, word);
        }
        from_int(b, result, b.ty(value))
    }

    /// The highest lane of a set; -1 if it is empty.
    fn highest(&self, b: &mut Builder, set: Value) -> Value {
        let above = b.emit(Op::Unary(UnaryOp::LeadingZeros), b.ty(set), &[set]);
        let (above, top) = (b.resize(above, Type::I32), b.int(Type::I32, self.warp.size - 1));
        b.binary(BinaryOp::Sub, top, above)
    }

    /// The lane of the member before this one; below `first` if there is none.
    fn previous(&self, b: &mut Builder) -> Value {
        if self.is_whole {
            return b.binary_int(BinaryOp::Sub, self.lane, 1);
        }
        let ty = b.ty(self.members);
        let (one, lane) = (b.int(ty, 1), b.resize(self.lane, ty));
        let own = b.binary(BinaryOp::Shl, one, lane);
        let below = b.binary(BinaryOp::Sub, own, one);
        let earlier = b.binary(BinaryOp::And, self.members, below);
        self.highest(b, earlier)
    }

    fn of_previous(&self, b: &mut Builder, op: BinaryOp, value: Value) -> Value {
        let previous = self.previous(b);
        let exists = b.compare(Predicate::SGe, previous, self.first);
        let (theirs, nothing) = (self.shuffle(b, value, previous), b.identity(op, b.ty(value)));
        b.select(exists, theirs, nothing)
    }

    /// Each step doubles the number of members that a value covers.
    fn scan(&self, b: &mut Builder, op: BinaryOp, mut value: Value) -> Value {
        let mut source = self.previous(b);
        for step in 0..self.size.ilog2() {
            let exists = b.compare(Predicate::SGe, source, self.first);
            let theirs = self.shuffle(b, value, source);
            let both = b.binary(op, theirs, value);
            value = b.select(exists, both, value);
            source = if self.is_whole {
                b.binary_int(BinaryOp::Sub, source, 1 << step)
            } else {
                let further = self.shuffle(b, source, source);
                b.select(exists, further, source)
            };
        }
        value
    }

    fn reduce(&self, b: &mut Builder, op: BinaryOp, mut value: Value) -> Value {
        if self.warp.reduces && b.ty(value) == Type::I32 && op != BinaryOp::Mul {
            return self.emit(b, Collective::Reduce(op), Type::I32, &[value]);
        }
        if !self.is_whole {
            let (through, last) = (self.scan(b, op, value), self.highest(b, self.members));
            return self.shuffle(b, through, last);
        }
        for step in 0..self.size.ilog2() {
            let partner = b.binary_int(BinaryOp::Xor, self.lane, 1 << step);
            let theirs = self.shuffle(b, value, partner);
            value = b.binary(op, value, theirs);
        }
        value
    }
}
