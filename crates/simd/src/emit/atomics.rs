//! Atomics. A group runs on one thread, so those on its own memory are plain operations.

use lockstep_ir::{
    Access, AtomicOp, BinaryOp, Builder, Op, Ordering, Predicate, Space, Type, Value,
};

use super::body::{Body, Wide};
use super::collectives::{reduce, scan};
use crate::analysis::origins::Place;
use crate::analysis::shape::{Lanes, Spread};

#[derive(Clone, Copy)]
struct Atomic {
    op: AtomicOp,
    space: Space,
    ordering: Ordering,
    ty: Type,
}

impl Atomic {
    fn emit(self, b: &mut Builder, args: &[Value]) -> Value {
        if !matches!(self.space, Space::Local | Space::Private) {
            return b.emit(Op::Atomic(self.op, self.space, self.ordering), self.ty, args);
        }
        let ty = args.get(1).map_or(self.ty, |&operand| b.ty(operand));
        let access = Access { space: self.space, align: ty.size() as u32, volatile: false };
        let zero = b.int(Type::I64, 0);
        let old = b.emit(Op::Load(access), ty, &[args[0], zero]);
        let new = match self.op {
            AtomicOp::Load => return old,
            AtomicOp::Store | AtomicOp::Exchange => args[1],
            AtomicOp::Update(op) => b.binary(op, old, args[1]),
            AtomicOp::CompareExchange => {
                let expected = b.compare(Predicate::Eq, old, args[1]);
                b.select(expected, args[2], old)
            }
        };
        b.emit(Op::Store(access), Type::VOID, &[args[0], zero, new]);
        old
    }
}

impl Body<'_> {
    pub(super) fn atomic(
        &mut self,
        value: Value,
        op: AtomicOp,
        space: Space,
        ordering: Ordering,
    ) -> Vec<Wide> {
        let inst = &self.source[value];
        let space = Place::of(self.source, inst.args[0], space).space(self.group.kernel);
        let atomic = Atomic { op, space, ordering, ty: inst.ty };
        let one_address = self.lanes > 1 && self.shapes.of(inst.args[0]).lanes == Lanes::UNIFORM;
        self.each(Spread::ALL, |body, vector| match op {
            AtomicOp::Load if one_address => {
                let pointer = body.one_pointer(inst.args[0], vector);
                Wide::strided(atomic.emit(&mut body.b, &[pointer]))
            }
            // Floats stay out: a regrouped sum may be one that no order of work-items gives.
            AtomicOp::Update(update) if one_address && inst.ty.is_int() => {
                body.update_once(value, atomic, update, vector)
            }
            _ => body.lane_by_lane(value, vector, |b, args| atomic.emit(b, args)),
        })
    }

    fn one_pointer(&mut self, pointer: Value, vector: usize) -> Value {
        let (pointer, zero) = (self.first(pointer, vector), self.b.int(Type::I64, 0));
        self.unless_idle([pointer, zero], vector, Spread::ALL)[0]
    }

    /// Applies the lanes' combined operand, and gives each lane what it would have seen in turn.
    fn update_once(
        &mut self,
        value: Value,
        atomic: Atomic,
        update: BinaryOp,
        vector: usize,
    ) -> Wide {
        let args = &self.source[value].args;
        let combine = if update == BinaryOp::Sub { BinaryOp::Add } else { update };
        let operands = self.contributions(combine, args[1], vector);
        let pointer = self.one_pointer(args[0], vector);
        let b = &mut self.b;
        let total = reduce(b, combine, operands);
        let old = atomic.emit(b, &[pointer, total]);
        let (old, [_, earlier]) = (b.splat(old, self.lanes), scan(b, combine, operands));
        Wide::varying(b.binary(update, old, earlier))
    }
}
