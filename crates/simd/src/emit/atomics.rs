//! Atomics. Those on memory that only this thread touches are plain operations, and those of a
//! whole tile on one address are one operation.

use lockstep_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, Edge, Odds, Op, Ordering, Predicate, Scope, Space, Type,
    Value,
};
use lockstep_passes::bits::{from_int, to_int};
use lockstep_passes::origins::Place;

use super::body::{Body, Wide};
use super::collectives::{reduce, scan};
use super::environment::own_access;
use crate::analysis::shape::{Lanes, Spread};
use crate::remarks::Finding;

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
        match self.unchanged_if() {
            _ if self.is_plain => {
                lockstep_passes::plain_atomic(b, self.op, self.space, self.ty, args)
            }
            None => self.locked(b, args),
            // A read leaves the cache line with all cores that have it.
            Some(holds) => {
                let seen = Self { op: AtomicOp::Load, ..self }.locked(b, &args[..1]);
                let (changes, done) = (b.function.add_block(), b.function.add_block());
                let is_moot = b.compare(holds, seen, args[1]);
                b.branch(is_moot, Edge { target: done, args: vec![seen] }, changes);
                b.block = changes;
                let old = self.locked(b, args);
                b.jump(Edge { target: done, args: vec![old] });
                b.block = done;
                b.function.add_param(done, self.ty)
            }
        }
    }

    fn locked(self, b: &mut Builder, args: &[Value]) -> Value {
        b.emit(Op::Atomic(self.op, self.space, self.ordering, Scope::System), self.ty, args)
    }

    /// How memory compares with the operand when a minimum or a maximum has nothing to do.
    fn unchanged_if(self) -> Option<Predicate> {
        match self.op {
            _ if self.ordering == Ordering::Sequential => None,
            AtomicOp::Update(BinaryOp::UMin) => Some(Predicate::ULe),
            AtomicOp::Update(BinaryOp::UMax) => Some(Predicate::UGe),
            AtomicOp::Update(BinaryOp::SMin) => Some(Predicate::SLe),
            AtomicOp::Update(BinaryOp::SMax) => Some(Predicate::SGe),
            AtomicOp::Update(BinaryOp::FMin) => Some(Predicate::FOLt),
            AtomicOp::Update(BinaryOp::FMax) => Some(Predicate::FOGt),
            _ => None,
        }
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
        let is_plain = matches!(space, Space::Local | Space::Private);
        let atomic = Atomic { op, space, ordering, ty: inst.ty, is_plain };
        let copied = &self.group.layout.facts.copied_buffers;
        match place.buffer().filter(|offset| copied.contains(offset)) {
            Some(offset) => self.update_copy(value, atomic, offset),
            None => self.in_place(value, atomic),
        }
    }

    /// Updates the thread's copy of a buffer, or the real memory if any lane leaves that. Nothing
    /// uses the result.
    fn update_copy(&mut self, value: Value, atomic: Atomic, offset: u32) -> Vec<Wide> {
        let bounds = self.copy_bounds(offset);
        let is_inside = self.lies_in_copy(self.source[value].args[0], bounds);
        let update_real = |b: &mut Builder, args: &[Value]| {
            let real = b.ptr_add(args[0], bounds.distance);
            atomic.emit(b, &[real, args[1]])
        };
        self.either(
            is_inside,
            |body| drop(body.in_place(value, Atomic { is_plain: true, ..atomic })),
            |body| {
                body.b.function[body.b.block].odds = Odds::Rare;
                body.each(Spread::ALL, |body, vector| {
                    body.lane_by_lane(value, vector, update_real)
                });
            },
        );
        vec![Wide::strided(bounds.distance); self.tile.vectors() as usize]
    }

    fn in_place(&mut self, value: Value, atomic: Atomic) -> Vec<Wide> {
        let (inst, Atomic { op, is_plain, .. }) = (&self.source[value], atomic);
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
        let writes = op != AtomicOp::Load && atomic.unchanged_if().is_none();
        if writes && !is_plain && address.lanes == Lanes::Varying {
            self.each(address.spread, |body, vector| body.claim(inst.args[0], vector));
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

    /// A locked operation waits for its cache line alone, so all lines are asked for first.
    fn claim(&mut self, pointer: Value, vector: usize) {
        let (pointers, zero) = (self.all_lanes(pointer, vector), self.b.int(Type::I64, 0));
        for lane in 0..self.lanes {
            let pointer = self.b.extract(pointers, lane);
            self.b.emit(Op::Claim, Type::VOID, &[pointer, zero]);
        }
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
        let args = &self.source[value].args;
        let Some([base, offset]) = self.narrowed(args[0]) else {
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
