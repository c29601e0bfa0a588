//! Instruments what work-items do together, and heeds the notes.

use lockstep_ir::{
    Access, BinaryOp, CastOp, Collective, Inst, Language, Note, Op, Predicate, Query, Scope, Space,
    Type, Value,
};

use super::Instrumenter;
use crate::site::Action;

impl Instrumenter<'_> {
    /// For a barrier or a collective.
    pub(super) fn meet(&mut self, value: Value, scope: Scope) {
        let inst = self.b.function[value].clone();
        if let Op::Collective(_, Collective::Shuffle, _) = inst.op
            && scope == Scope::Group
        {
            self.require_defined(inst.args[1], false);
        }
        if scope != Scope::SubGroup {
            return self.meet_group(value);
        }
        // SYCL's functions on a sub-group order memory, and OpenCL's shuffles do not.
        let is_barrier = matches!(inst.op, Op::Barrier(..));
        let language = Language::of(&self.kernel.name);
        if is_barrier || language != Language::OpenCl {
            // A part of a warp may meet alone.
            let is_barrier = is_barrier && language != Language::Cuda;
            self.call(Action::SubGroupMeeting { is_barrier }, &[]);
        }
        self.keep(value);
    }

    /// The monitor clears all arrivals when it is called, so only the first to go on calls it.
    fn meet_group(&mut self, value: Value) {
        let access = Access { space: Space::Global, align: 4, volatile: false };
        let (arrivals, own) = self.own_arrival();
        let number = self.b.int(Type::I32, self.sites.list.len() as u32 + 1);
        self.b.emit(Op::Store(access), Type::VOID, &[arrivals, own, number]);
        self.keep(value);
        let (arrivals, own) = self.own_arrival();
        let left = self.b.emit(Op::Load(access), Type::I32, &[arrivals, own]);
        let is_first = self.b.compare_int(Predicate::Ne, left, 0);
        self.call_if(is_first, Action::Depart { orders: self.survey.orders(value) }, &[]);
    }

    fn own_arrival(&mut self) -> (Value, Value) {
        let arrivals = self.b.emit(Op::Argument(self.sites.appendix), Type::PTR, &[]);
        let id = self.local_linear_id();
        (arrivals, self.b.binary_int(BinaryOp::Shl, id, 2))
    }

    pub(super) fn local_linear_id(&mut self) -> Value {
        let slice = self.b.query(Query::LocalId(2));
        [1, 0].into_iter().fold(slice, |outer, dim| {
            let (size, id) =
                (self.b.query(Query::LocalSize(dim)), self.b.query(Query::LocalId(dim)));
            let start = self.b.binary(BinaryOp::Mul, outer, size);
            self.b.binary(BinaryOp::Add, start, id)
        })
    }

    pub(super) fn heed(&mut self, value: Value, note: Note) {
        let inst = self.b.function[value].clone();
        let number = |this: &mut Self, index: usize| match this.b.ty(inst.args[index]) {
            Type::PTR => this.b.cast(CastOp::PtrToInt, inst.args[index], Type::I64),
            _ => inst.args[index],
        };
        match note {
            Note::Fenced => {}
            Note::Copy => {
                let shape = [0, 4, 5, 6].map(|index| number(self, index));
                self.call(Action::CopyShape, &shape);
                let rest = [1, 2, 3].map(|index| number(self, index));
                let event = self.call(Action::CopyStart, &rest);
                self.b.function[value] = match inst.ty {
                    Type::PTR => Inst::new(Op::Cast(CastOp::IntToPtr), inst.ty, &[event]),
                    _ => Inst::new(Op::Binary(BinaryOp::Or), inst.ty, &[event, event]),
                };
                self.keep(value);
            }
            Note::Share => {
                let one = self.b.int(Type::I64, 1);
                let next = self.b.binary(BinaryOp::Add, inst.args[0], one);
                let operands = [next, inst.args[1]];
                self.b.function[value] = Inst::new(Op::Binary(BinaryOp::URem), inst.ty, &operands);
                self.keep(value);
            }
            Note::Copied => _ = self.call(Action::CopyEnd, &[]),
            Note::Waited => {
                let operands = [0, 1].map(|index| number(self, index));
                self.call(Action::Waited, &operands);
            }
            Note::Index => {
                let [length, size] =
                    [1, 2].map(|it| self.b.function.as_constant(inst.args[it]).unwrap_or(0) as u64);
                let is_outside = self.b.compare(Predicate::UGe, inst.args[0], inst.args[1]);
                self.call_if(is_outside, Action::OutsideMember { length, size }, &inst.args[..1]);
            }
        }
    }
}
