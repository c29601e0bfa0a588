//! What crosses a barrier in a vector's record: saved values, and where each lane waits.

use lockstep_ir::{BinaryOp, ContextField, Op, Predicate, Type, Until, Value, Variable};

use super::values::{Wide, Widener};
use crate::analysis::shape::{Shape, Spread, Stride};
use crate::frame::{own_access, saved_type};
use crate::vectors::{partial, reduce, steps};

/// The address of a vector's record.
pub fn record(w: &mut Widener, vector: usize) -> Value {
    let index = match w.plan.frame.shared_records {
        0 => index_in_group(w, vector),
        _ => w.b.int(Type::I64, vector as u64),
    };
    let b = &mut w.b;
    let (scratch, start) = (b.context(ContextField::Scratch), b.context(ContextField::SharedBytes));
    let records = b.ptr_add(scratch, start);
    let bytes = b.binary_int(BinaryOp::Mul, index, w.plan.frame.record_bytes);
    b.ptr_add(records, bytes)
}

fn index_in_group(w: &mut Widener, vector: usize) -> Value {
    let [x, y, z] = w.position(vector);
    let b = &mut w.b;
    let mut rounded_up = |extent: ContextField, unit: u32| {
        let count = b.context(extent);
        let padded = b.binary_int(BinaryOp::Add, count, unit - 1);
        b.binary_int(BinaryOp::And, padded, -i64::from(unit))
    };
    let width = rounded_up(ContextField::Width, w.lanes);
    let height = rounded_up(ContextField::Height, w.plan.setting.layout.narrow.rows);
    let mut index = z;
    for (size, id) in [(height, y), (width, x)] {
        index = b.binary(BinaryOp::Mul, index, size);
        index = b.binary(BinaryOp::Add, index, id);
    }
    b.binary_int(BinaryOp::LShr, index, w.lanes.ilog2())
}

fn read(w: &mut Widener, vector: usize, offset: u64, ty: Type) -> Value {
    let args = [record(w, vector), w.b.int(Type::I64, offset)];
    w.b.emit(Op::Load(own_access(ty)), ty, &args)
}

fn write(w: &mut Widener, vector: usize, offset: u64, value: Value) {
    let args = [record(w, vector), w.b.int(Type::I64, offset), value];
    w.b.emit(Op::Store(own_access(w.b.ty(value))), Type::VOID, &args);
}

/// Unless barriers provably converge, inactive lanes may be waiting elsewhere, and keep theirs.
fn write_lanes(w: &mut Widener, vector: usize, offset: u64, mut lanes: Value, mask: Value) {
    let mask = w.all_lanes(mask, vector);
    if !w.plan.setting.regions.converges && partial(&w.b, mask).is_some() {
        let old = read(w, vector, offset, w.b.ty(lanes));
        lanes = w.b.select(mask, lanes, old);
    }
    write(w, vector, offset, lanes);
}

fn slot_shape(w: &Widener, slot: Variable) -> Shape {
    w.plan.setting.regions.saved[slot].unwrap_or(Shape::SAME)
}

pub fn restore(w: &mut Widener, slot: Variable) -> Vec<Wide> {
    let (shape, ty) = (slot_shape(w, slot), w.source.variables[slot]);
    w.each(shape.spread, |w, vector| {
        let Some(offset) = w.plan.offsets.saved[slot] else { return Wide::Strided(w.b.get(slot)) };
        let stored = saved_type(ty, shape, w.lanes);
        let value = read(w, vector, offset, stored);
        let value = w.b.resize(value, ty.with_len(stored.len));
        if shape.stride == Stride::Varying { Wide::Varying(value) } else { Wide::Strided(value) }
    })
}

pub fn save(w: &mut Widener, slot: Variable, value: Value, mask: Value) {
    let Some(offset) = w.plan.offsets.saved[slot] else {
        let first = w.first(value, 0);
        return w.b.set(slot, first);
    };
    let shape = slot_shape(w, slot);
    let stored = saved_type(w.source[value].ty, shape, w.lanes);
    for vector in w.distinct(Spread::ALL) {
        if shape.stride == Stride::Varying {
            let lanes = w.all_lanes(value, vector);
            let lanes = w.b.resize(lanes, stored);
            write_lanes(w, vector, offset, lanes, mask);
        } else {
            let first = w.first(value, vector);
            let first = w.b.resize(first, stored);
            write(w, vector, offset, first);
        }
    }
}

/// Notes that the lanes of a mask wait for a region, or for none if that is 0.
pub fn note_place(w: &mut Widener, region: usize, mask: Value) {
    if w.plan.setting.regions.converges {
        return;
    }
    let places = w.b.int(Type::I32.with_len(w.lanes), region as u64);
    for vector in w.distinct(Spread::ALL) {
        write_lanes(w, vector, w.plan.offsets.waiting, places, mask);
    }
}

/// The lanes of a vector that wait for the body's region, and may run it.
pub fn waiting_lanes(w: &mut Widener, vector: usize) -> Value {
    let region = w.body.region;
    let places = read(w, vector, w.plan.offsets.waiting, Type::I32.with_len(w.lanes));
    let due = w.b.compare_int(Predicate::Eq, places, region as u64);
    match w.plan.setting.regions.list[region].resumes {
        Some(Until::SubGroupCame) => unless_lanes_lag(w, due, places),
        _ => due,
    }
}

/// The lanes that are due, or none while others of the sub-group are at an earlier pause.
fn unless_lanes_lag(w: &mut Widener, due: Value, places: Value) -> Value {
    let (b, region) = (&mut w.b, w.body.region);
    let pending = w.plan.variables.pending[region];
    // A lane that has ended is at place 0, which wraps around.
    let ranks = b.binary_int(BinaryOp::Sub, places, 1);
    let lagging = b.compare_int(Predicate::ULt, ranks, region as u64 - 1);
    let any_lags = reduce(b, BinaryOp::Or, lagging);
    let any_due = reduce(b, BinaryOp::Or, due);
    let keeps_waiting = b.binary(BinaryOp::And, any_lags, any_due);
    let was_pending = b.get(pending);
    let is_pending = b.binary(BinaryOp::Or, was_pending, keeps_waiting);
    b.set(pending, is_pending);
    let none = b.int(b.ty(due), 0);
    b.select(any_lags, none, due)
}

/// The lanes of a vector that lie within the group. The first vector has at least one.
pub fn existing_lanes(w: &mut Widener, vector: usize) -> Value {
    let [x, y, _] = w.position(vector);
    let b = &mut w.b;
    let width = b.context(ContextField::Width);
    let left = b.binary(BinaryOp::Sub, width, x);
    let mut left = b.binary_int(BinaryOp::UMin, left, w.lanes);
    if vector > 0 {
        let height = b.context(ContextField::Height);
        let row_exists = b.compare(Predicate::ULt, y, height);
        let none = b.int(Type::I64, 0);
        left = b.select(row_exists, left, none);
    }
    let left = b.resize(left, Type::I32);
    let lane = steps(b, Type::I32, 1, w.lanes);
    let left = b.splat(left, w.lanes);
    b.compare(Predicate::SLt, lane, left)
}
