//! Atomics. Those on memory that only this thread touches are plain operations, and those of a
//! whole tile on one address are one operation.

use lockstep_ir::{
    Access, AtomicOp, BinaryOp, Builder, CastOp, Edge, Op, Ordering, Predicate, Space, Type, Value,
};

use super::body::{Body, Wide};
use super::collectives::{reduce, scan};
use super::environment::own_access;
use crate::analysis::origins::Place;
use crate::analysis::shape::{Lanes, Spread};
use crate::remarks::Finding;
use crate::transform::bits::{from_int, to_int};

#[derive(Clone, Copy)]
struct Atomic {
    op: AtomicOp,
    space: Space,
    ordering: Ordering,
    ty: Type,
    is_plain: bool,
}

impl Atomic {
    fn emit(self, b: &mut Builder, args: &[Value]) -> Value {
        if !self.is_plain {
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
        let place = Place::of(self.source, inst.args[0], space);
        let space = place.space(self.group.kernel);
        let is_plain = matches!(space, Space::Local | Space::Private)
            || place.is_among(&self.group.layout.facts.copied_buffers);
        let atomic = Atomic { op, space, ordering, ty: inst.ty, is_plain };
        let address = self.shapes.of(inst.args[0]);
        let one_address = self.lanes > 1 && address.lanes == Lanes::UNIFORM;
        let folds = one_address
            && (matches!(op, AtomicOp::Update(_))
                && (inst.ty.is_int() || !is_plain && !self.used[value])
                || op == AtomicOp::Load);
        if is_plain {
            self.remark(value, Finding::PlainAtomic);
        }
        if self.lanes > 1 {
            let apart = Finding::Scalarized("an atomic operation, which each lane does in turn");
            self.remark(value, if folds { Finding::FoldedAtomic } else { apart });
        }
        if let (AtomicOp::Update(update), true) = (op, folds && inst.ty.is_int()) {
            return self.update_once(value, atomic, update, address.spread);
        }
        self.each(Spread::ALL, |body, vector| match op {
            AtomicOp::Load if folds => {
                let pointer = body.one_pointer(inst.args[0], vector, Spread::ALL);
                Wide::strided(atomic.emit(&mut body.b, &[pointer]))
            }
            AtomicOp::Update(update) if folds => {
                body.update_in_order(value, atomic, update, vector)
            }
            AtomicOp::Update(_) if is_plain && body.lanes > 1 && !body.used[value] => {
                body.update_each(value, atomic, vector)
            }
            _ => body.lane_by_lane(value, vector, |b, args| atomic.emit(b, args)),
        })
    }

    fn one_pointer(&mut self, pointer: Value, vector: usize, spread: Spread) -> Value {
        let (pointer, zero) = (self.first(pointer, vector), self.b.int(Type::I64, 0));
        self.unless_idle([pointer, zero], vector, spread)[0]
    }

    /// Applies the combined operand of all lanes that share an address, and gives each lane what it
    /// would have seen in turn.
    fn update_once(
        &mut self,
        value: Value,
        atomic: Atomic,
        update: BinaryOp,
        spread: Spread,
    ) -> Vec<Wide> {
        let (args, tile) = (&self.source[value].args, self.tile);
        let combine = if update == BinaryOp::Sub { BinaryOp::Add } else { update };
        let operands =
            self.each(Spread::ALL, |body, vector| body.contributions(combine, args[1], vector));
        let mut seen = self.each(spread, |body, first| {
            let sharing =
                (0..operands.len()).filter(|&other| tile.representative(other, spread) == first);
            let all =
                sharing.map(|other| operands[other]).reduce(|x, y| body.b.binary(combine, x, y));
            let total = reduce(&mut body.b, combine, all.unwrap_or(operands[first]));
            let pointer = body.one_pointer(args[0], first, spread);
            atomic.emit(&mut body.b, &[pointer, total])
        });
        self.each(Spread::ALL, |body, vector| {
            let (b, old) = (&mut body.b, &mut seen[tile.representative(vector, spread)]);
            let (before, [through, earlier]) =
                (b.splat(*old, body.lanes), scan(b, combine, operands[vector]));
            let total = b.extract(through, body.lanes - 1);
            *old = b.binary(update, *old, total);
            Wide::varying(b.binary(update, before, earlier))
        })
    }

    /// Floats are not regrouped, since the sum might be one that no order of work-items gives. But
    /// the lanes can take their turns in a register.
    fn update_in_order(
        &mut self,
        value: Value,
        atomic: Atomic,
        update: BinaryOp,
        vector: usize,
    ) -> Wide {
        let args = &self.source[value].args;
        let pointer = self.one_pointer(args[0], vector, Spread::ALL);
        let (operands, mask) =
            (self.all_lanes(args[1], vector), self.mask_for(vector, Spread::ALL));
        let b = &mut self.b;
        let bits = Type::int(atomic.ty.bits());
        let guess = Atomic { op: AtomicOp::Load, ordering: Ordering::Relaxed, ty: bits, ..atomic }
            .emit(b, &[pointer]);
        let (retry, done) = (b.function.add_block(), b.function.add_block());
        let expected = b.function.add_param(retry, bits);
        b.jump(Edge { target: retry, args: vec![guess] });
        b.block = retry;
        let mut total = from_int(b, expected, atomic.ty);
        for lane in 0..self.lanes {
            let operand = b.extract(operands, lane);
            let next = b.binary(update, total, operand);
            total = match mask.map(|mask| b.extract(mask, lane)) {
                Some(is_active) => b.select(is_active, next, total),
                None => next,
            };
        }
        let new = to_int(b, total);
        let found = Atomic { op: AtomicOp::CompareExchange, ty: bits, ..atomic }
            .emit(b, &[pointer, expected, new]);
        let succeeded = b.compare(Predicate::Eq, found, expected);
        b.branch(succeeded, done, Edge { target: retry, args: vec![found] });
        b.block = done;
        Wide::strided(total)
    }

    /// Plain updates are so short that a loop over the lanes would take most of the time.
    fn update_each(&mut self, value: Value, atomic: Atomic, vector: usize) -> Wide {
        let (source, args) = (self.source, &self.source[value].args);
        let narrowed = match source[args[0]].args[..] {
            [base, offset]
                if source[args[0]].op == Op::PtrAdd
                    && source[offset].op == Op::Cast(CastOp::SExt) =>
            {
                let offset = source[offset].args[0];
                (source[offset].ty == Type::I32 && self.shapes.of(base).lanes == Lanes::UNIFORM)
                    .then_some([base, offset])
            }
            _ => None,
        };
        let Some([base, offset]) = narrowed else {
            return self.lane_by_lane(value, vector, |b, args| atomic.emit(b, args));
        };
        let is_full = self.is_full(vector, Spread::ALL);
        let base = self.first(base, vector);
        let [offsets, operands] = [offset, args[1]].map(|part| self.all_lanes(part, vector));
        self.either(
            is_full,
            |body| {
                // Offsets go through memory. Taken straight from the vector, they make the
                // updates ten times slower on Zen 4.
                let (b, stage) = (&mut body.b, body.group.environment.scratch);
                let (access, zero) = (own_access(Type::I32), b.int(Type::I64, 0));
                b.emit(Op::Store(access), Type::VOID, &[stage, zero, offsets]);
                for lane in 0..body.lanes {
                    let at = b.int(Type::I64, 4 * lane);
                    let offset = b.emit(Op::Load(access), Type::I32, &[stage, at]);
                    let operand = b.extract(operands, lane);
                    let offset = b.cast(CastOp::SExt, offset, Type::I64);
                    let pointer = b.ptr_add(base, offset);
                    atomic.emit(b, &[pointer, operand]);
                }
            },
            |body| {
                body.lane_by_lane(value, vector, |b, args| atomic.emit(b, args));
            },
        );
        Wide::strided(base)
    }
}
