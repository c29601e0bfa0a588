//! Pure operations: on the first lane where a stride gives the rest, and otherwise on all.

use lockstep_ir::{BinaryOp, Inst, Op, Query, Storage, Type, Value};
use smallvec::SmallVec;

use super::provisos::proviso;
use super::records::record;
use super::values::{Wide, Widener};
use crate::analysis::shape::Stride;
use crate::vectors::combine;

pub type Operands = SmallVec<[Value; 4]>;

pub fn pure(w: &mut Widener, value: Value, vector: usize) -> Wide {
    let inst = &w.source[value];
    match w.shapes.of(value).stride {
        _ if inst.args.is_empty() => Wide::Strided(leaf(w, inst, vector)),
        Stride::Exact(_) => Wide::Strided(on_first_lane(w, inst, vector)),
        Stride::Varying => Wide::Varying(on_all_lanes(w, inst, vector)),
        Stride::Likely(_) => {
            let first = on_first_lane(w, inst, vector);
            let mut doubts: Vec<Value> =
                inst.args.iter().filter_map(|&arg| w.holds(arg, vector)).collect();
            doubts.extend(proviso(w, value, vector, first));
            let holds = combine(&mut w.b, BinaryOp::And, &doubts).unwrap_or_else(|| w.bit(true));
            Wide::Likely { first, holds, lanes: on_all_lanes(w, inst, vector) }
        }
    }
}

fn leaf(w: &mut Widener, inst: &Inst, vector: usize) -> Value {
    let objects = &w.plan.setting.kernel.objects;
    match inst.op {
        Op::Query(Query::SubGroupLocalId) => w.b.int(Type::I64, 0),
        Op::Query(id @ (Query::LocalId(dim) | Query::GlobalId(dim))) => {
            let (corner, distance) = (w.b.query(id), w.distance(vector));
            w.b.binary_int(BinaryOp::Add, corner, distance[usize::from(dim)])
        }
        Op::Address(object) if objects[object].storage == Storage::Private => {
            let record = record(w, vector);
            w.b.offset_by(record, w.plan.offsets.objects[object])
        }
        _ => w.b.emit(inst.op.clone(), inst.ty, &[]),
    }
}

pub fn on_first_lane(w: &mut Widener, inst: &Inst, vector: usize) -> Value {
    let args: Operands = inst.args.iter().map(|&arg| w.first(arg, vector)).collect();
    w.b.emit(inst.op.clone(), inst.ty, &args)
}

fn on_all_lanes(w: &mut Widener, inst: &Inst, vector: usize) -> Value {
    let mut args = Operands::new();
    for (index, &arg) in inst.args.iter().enumerate() {
        let stays_scalar = inst.op == Op::Select && index == 0 && w.shapes.is_uniform(arg);
        args.push(if stays_scalar { w.first(arg, vector) } else { w.all_lanes(arg, vector) });
    }
    w.b.emit(inst.op.clone(), inst.ty.with_len(w.lanes), &args)
}
