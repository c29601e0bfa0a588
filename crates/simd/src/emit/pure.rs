//! Pure operations: on the first lane where a stride gives the rest, and otherwise on all.

use lockstep_ir::{BinaryOp, Inst, Op, Predicate, Query, Storage, Type, Value};
use smallvec::SmallVec;

use super::body::{Body, Wide};
use super::division::divide;
use super::environment::offset_by;
use crate::analysis::shape::{Lanes, Shape, Spread};
use crate::analysis::strides::{self, Proviso, Rule};
use crate::remarks::Finding;

type Operands = SmallVec<[Value; 4]>;

impl Body<'_> {
    pub(super) fn pure(&mut self, value: Value, vector: usize) -> Wide {
        let inst = &self.source[value];
        let lanes = self.shapes.of(value).lanes;
        match lanes {
            _ if inst.args.is_empty() => Wide::strided(self.leaf(inst, vector)),
            Lanes::Strided(_) => Wide::strided(self.on_first_lane(inst, vector)),
            Lanes::Varying => {
                if self.group.machine.divides_by_lane(self.source, inst) {
                    self.remark(value, Finding::Scalarized("a division of wide integers"));
                }
                Wide::varying(self.on_all_lanes(inst, vector))
            }
            Lanes::Likely(_) => {
                let first = self.on_first_lane(inst, vector);
                let mut doubts: Vec<Value> =
                    inst.args.iter().filter_map(|&arg| self.wide(arg, vector).holds).collect();
                doubts.extend(self.proviso(inst, vector, first));
                Wide {
                    first: Some(first),
                    holds: self.all(doubts),
                    lanes: Some(self.on_all_lanes(inst, vector)),
                }
            }
        }
    }

    /// Emits a value with the shape that is assumed for it. Gives the bits that make that true.
    pub(super) fn assume(&mut self, value: Value) -> Vec<Value> {
        let inst = &self.source[value];
        let spread =
            inst.args.iter().fold(Spread::NONE, |all, &arg| all | self.shapes.of(arg).spread);
        let mut checks = Vec::new();
        let firsts = self.each(spread, |body, vector| {
            let first = body.on_first_lane(inst, vector);
            checks.extend(body.proviso(inst, vector, first));
            first
        });
        for (vector, &first) in firsts.iter().enumerate() {
            let shared = firsts[self.tile.representative(vector, self.shapes.of(value).spread)];
            if shared != first {
                checks.push(self.b.compare(Predicate::Eq, shared, first));
            }
            self.values[value].push(Wide::strided(shared));
        }
        checks
    }

    fn leaf(&mut self, inst: &Inst, vector: usize) -> Value {
        let (kernel, environment) = (self.group.kernel, &self.group.environment);
        match inst.op {
            Op::Query(Query::SubGroupLocalId) => self.b.int(Type::I64, 0),
            Op::Query(Query::LocalId(dim)) => self.position(vector)[dim as usize],
            Op::Query(Query::GlobalId(dim)) => {
                let local = self.position(vector)[dim as usize];
                self.b.binary(BinaryOp::Add, environment.origin[dim as usize], local)
            }
            Op::Address(object) if kernel.objects[object].storage == Storage::Private => {
                let record = self.record(vector);
                offset_by(&mut self.b, record, self.group.offsets.objects[object])
            }
            _ => environment.shared(&inst.op, inst.ty),
        }
    }

    pub(super) fn on_first_lane(&mut self, inst: &Inst, vector: usize) -> Value {
        let args: Operands = inst.args.iter().map(|&arg| self.first(arg, vector)).collect();
        self.b.emit(inst.op.clone(), inst.ty, &args)
    }

    fn on_all_lanes(&mut self, inst: &Inst, vector: usize) -> Value {
        let mut args: Operands = inst.args.iter().map(|&arg| self.all_lanes(arg, vector)).collect();
        match inst.op {
            Op::Select if self.shapes.of(inst.args[0]).lanes == Lanes::UNIFORM => {
                args[0] = self.first(inst.args[0], vector);
            }
            Op::Binary(
                op @ (BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem),
            ) if self.group.machine.divides_as_floats(self.source, inst) => {
                if self.shapes.of(inst.args[1]).lanes == Lanes::UNIFORM {
                    args[1] = self.first(inst.args[1], vector);
                }
                return divide(&mut self.b, op, args[0], args[1]);
            }
            _ => {}
        }
        self.b.emit(inst.op.clone(), inst.ty.with_len(self.lanes), &args)
    }

    /// Tests the instruction's own proviso, if it has one, given its result in the first lane.
    fn proviso(&mut self, inst: &Inst, vector: usize, result: Value) -> Option<Value> {
        let shapes: SmallVec<[Shape; 4]> =
            inst.args.iter().map(|&arg| self.shapes.of(arg)).collect();
        let Rule { stride: result_stride, proviso } =
            strides::rule(self.source, inst, &shapes, self.lanes)?;
        let proviso = proviso?;
        let mut args: Operands = inst.args.iter().map(|&arg| self.first(arg, vector)).collect();
        let span_of = |stride: i64| i128::from(stride) * i128::from(self.lanes - 1);
        let stride_of = |operand: usize| shapes[operand].lanes.stride().unwrap_or(0);
        let b = &mut self.b;
        let as_int = |b: &mut _, value| lockstep_passes::bits::to_int(b, value);
        Some(match proviso {
            Proviso::Chooses(wanted) => b.compare_int(Predicate::Eq, args[0], wanted),
            Proviso::Misses { operand } => {
                let (run, other) = (as_int(b, args[operand]), as_int(b, args[1 - operand]));
                let span = span_of(stride_of(operand));
                let (high, low) = if span > 0 { (other, run) } else { (run, other) };
                let distance = b.binary(BinaryOp::Sub, high, low);
                b.compare_int(Predicate::UGt, distance, span.abs())
            }
            Proviso::WithinLowBits { operand, ones } => {
                let stride = stride_of(operand);
                let other = args[1 - operand];
                let other = if ones { other } else { b.binary_int(BinaryOp::Xor, other, -1) };
                let other =
                    b.binary_int(BinaryOp::Or, other, (1i128 << stride.trailing_zeros()) - 1);
                let carried = b.binary_int(BinaryOp::Add, other, 1);
                let uncarried = b.binary_int(BinaryOp::Xor, carried, -1);
                let trailing_ones = b.binary(BinaryOp::And, other, uncarried);
                let unused = b.binary_int(BinaryOp::Xor, args[operand], -1);
                let room = b.binary(BinaryOp::And, unused, trailing_ones);
                b.compare_int(Predicate::UGe, room, span_of(stride))
            }
            Proviso::EndsAgree { operand, signed } => {
                let span = span_of(stride_of(operand));
                let first = as_int(b, args[operand]);
                let last = b.binary_int(BinaryOp::Add, first, span);
                let (low, high) = if span > 0 { (first, last) } else { (last, first) };
                let in_order =
                    b.compare(if signed { Predicate::SLt } else { Predicate::ULt }, low, high);
                if matches!(inst.op, Op::Cast(_)) {
                    return Some(in_order);
                }
                args[operand] = lockstep_passes::bits::from_int(b, last, b.ty(args[operand]));
                let actual = b.emit(inst.op.clone(), inst.ty, &args);
                let expected = b.binary_int(BinaryOp::Add, result, span_of(result_stride));
                let agree = b.compare(Predicate::Eq, actual, expected);
                b.binary(BinaryOp::And, in_order, agree)
            }
        })
    }
}
