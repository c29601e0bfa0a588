//! What crosses a barrier: saved values, and where each lane waits.

use lockstep_ir::{BinaryOp, Op, Predicate, Type, Until, Value, Variable};

use super::body::{Body, Mask, Wide};
use super::collectives::reduce;
use super::environment::own_access;
use crate::analysis::shape::{Lanes, Shape, Spread};
use crate::frame::saved_type;

impl Body<'_> {
    /// The address of a vector's record.
    pub(super) fn record(&mut self, vector: usize) -> Value {
        let (frame, environment) = (self.group.frame, &self.group.environment);
        let index = if frame.shared_records.is_some() {
            self.b.int(Type::I64, vector as u64)
        } else {
            let [x, y, z] = self.position(vector);
            let b = &mut self.b;
            let mut rounded_up = |count: Value, unit: u32| {
                let padded = b.binary_int(BinaryOp::Add, count, unit - 1);
                b.binary_int(BinaryOp::And, padded, -i64::from(unit))
            };
            let width = rounded_up(environment.extent[0], self.lanes);
            let height = rounded_up(environment.extent[1], self.group.layout.narrow.rows);
            let mut index = z;
            for (size, id) in [(height, y), (width, x)] {
                index = b.binary(BinaryOp::Mul, index, size);
                index = b.binary(BinaryOp::Add, index, id);
            }
            b.binary_int(BinaryOp::LShr, index, self.lanes.ilog2())
        };
        let bytes = self.b.binary_int(BinaryOp::Mul, index, frame.record_bytes);
        self.b.ptr_add(environment.records, bytes)
    }

    fn read_record(&mut self, vector: usize, offset: u64, ty: Type) -> Value {
        let args = [self.record(vector), self.b.int(Type::I64, offset)];
        self.b.emit(Op::Load(own_access(ty)), ty, &args)
    }

    /// Unless barriers provably converge, inactive lanes may be waiting elsewhere, and keep theirs.
    fn write_record(&mut self, vector: usize, offset: u64, mut value: Value, masked: bool) {
        let ty = self.b.ty(value);
        if masked
            && !self.group.regions.converges
            && let Some(mask) = self.mask_for(vector, Spread::ALL)
        {
            let old = self.read_record(vector, offset, ty);
            value = self.b.select(mask, value, old);
        }
        let args = [self.record(vector), self.b.int(Type::I64, offset), value];
        self.b.emit(Op::Store(own_access(ty)), Type::VOID, &args);
    }

    fn slot_shape(&self, slot: Variable) -> Shape {
        self.group.regions.saved[slot].unwrap_or(Shape::SAME)
    }

    pub(super) fn restore(&mut self, slot: Variable) -> Vec<Wide> {
        let (shape, ty) = (self.slot_shape(slot), self.group.regions.slots[slot]);
        self.each(shape.spread, |body, vector| {
            let Some(offset) = body.group.offsets.saved[slot] else {
                return Wide { first: body.site.kept[slot], holds: None, lanes: None };
            };
            let stored = saved_type(ty, shape, body.lanes);
            let value = body.read_record(vector, offset, stored);
            let value = body.b.resize(value, ty.with_len(stored.len));
            if shape.lanes == Lanes::Varying { Wide::varying(value) } else { Wide::strided(value) }
        })
    }

    pub(super) fn save(&mut self, slot: Variable, value: Value) {
        if let Some(kept) = self.group.kept[slot] {
            let first = self.first(value, 0);
            self.b.set(kept, first);
        }
        let Some(offset) = self.group.offsets.saved[slot] else { return };
        let shape = self.slot_shape(slot);
        let stored = saved_type(self.source[value].ty, shape, self.lanes);
        self.each(Spread::ALL, |body, vector| {
            let varying = shape.lanes == Lanes::Varying;
            let value =
                if varying { body.all_lanes(value, vector) } else { body.first(value, vector) };
            let value = body.b.resize(value, stored);
            body.write_record(vector, offset, value, varying);
        });
    }

    /// The lanes that wait for this region, if that is tracked.
    pub(super) fn waiting_lanes(&mut self) -> Mask {
        let tracked = !self.group.regions.converges && self.site.region > 0;
        tracked.then(|| {
            self.each(Spread::ALL, |body, vector| {
                let places = body.read_record(
                    vector,
                    body.group.offsets.waiting,
                    Type::I32.with_len(body.lanes),
                );
                let due = body.b.compare_int(Predicate::Eq, places, body.site.region as u64);
                match body.group.regions.list[body.site.region].resumes {
                    Some(Until::SubGroupCame) => body.unless_lanes_lag(due, places),
                    _ => due,
                }
            })
        })
    }

    /// The lanes that are due, or none while others of the sub-group are at an earlier pause.
    fn unless_lanes_lag(&mut self, due: Value, places: Value) -> Value {
        let (b, region) = (&mut self.b, self.site.region);
        // A lane that has ended is at place 0, which wraps around.
        let ranks = b.binary_int(BinaryOp::Sub, places, 1);
        let lagging = b.compare_int(Predicate::ULt, ranks, region as u64 - 1);
        let any_lags = reduce(b, BinaryOp::Or, lagging);
        let any_due = reduce(b, BinaryOp::Or, due);
        let keeps_waiting = b.binary(BinaryOp::And, any_lags, any_due);
        let was_pending = b.get(self.group.pending[region]);
        let is_pending = b.binary(BinaryOp::Or, was_pending, keeps_waiting);
        b.set(self.group.pending[region], is_pending);
        let none = b.int(b.ty(due), 0);
        b.select(any_lags, none, due)
    }

    /// Notes that the active lanes wait no longer; at the start of the kernel, that none does.
    pub(super) fn leave_waiting_lanes(&mut self) {
        self.note_place(0, self.site.region > 0);
    }

    /// Notes that the active lanes wait for a region.
    pub(super) fn wait_for(&mut self, region: usize) {
        let yes = self.b.int(Type::BOOL, 1);
        self.b.set(self.group.pending[region], yes);
        self.note_place(region, true);
    }

    fn note_place(&mut self, region: usize, masked: bool) {
        if !self.group.regions.converges {
            let places = self.b.int(Type::I32.with_len(self.lanes), region as u64);
            self.each(Spread::ALL, |body, vector| {
                body.write_record(vector, body.group.offsets.waiting, places, masked)
            });
        }
    }
}
