//! Loads, stores, atomics and fences.

use lockstep_ir::{Access, AtomicOp, BinaryOp, Op, Ordering, Scope, Space, Type, Value};
use lockstep_passes::roots::without_displacement;

use super::Writer;
use super::operand::{Operand, Ty};

impl<'f> Writer<'f> {
    pub(super) fn access(&mut self, value: Value, access: Access, args: &[Operand<'f>]) {
        let inst = &self.function[value];
        let (base, offset, align) = (args[0], args[1], access.align);
        let apart = matches!(inst.op, Op::Gather(_) | Op::Scatter(_));
        let len = if apart { args[args.len() - 1].ty().len } else { 1 };
        let address = match offset {
            Operand::Constant(_, 0) if base.ty().len == len => base,
            // A constant that is added last is free. Added first, it would take a register.
            _ if !apart => {
                let (start, bytes) = without_displacement(self.function, inst.args[0]);
                let start = self.operand(start);
                let near =
                    self.temporary(Type::PTR, format_args!("getelementptr i8, {start}, {offset}"));
                self.temporary(Type::PTR, format_args!("getelementptr i8, {near}, i64 {bytes}"))
            }
            _ if base.ty().len.max(offset.ty().len) < len => {
                let one =
                    self.temporary(Type::PTR, format_args!("getelementptr i8, {base}, {offset}"));
                let zeros = Operand::Constant(Type::I64.with_len(len), 0);
                let each = format_args!("getelementptr i8, {one}, {zeros}");
                self.temporary(Type::PTR.with_len(len), each)
            }
            _ => {
                let sum = format_args!("getelementptr i8, {base}, {offset}");
                self.temporary(Type::PTR.with_len(len), sum)
            }
        };
        let (ty, volatile) = (Ty(inst.ty), if access.volatile { " volatile" } else { "" });
        let aligned = format_args!("{} align {align} {}", Ty(address.ty()), address.bare());
        match inst.op {
            Op::Load(_) if access.space == Space::Constant && self.gpu.is_some() => {
                let load =
                    format_args!("load {ty}, {address}, align {align}, !invariant.load !{{}}");
                self.define(value, load);
            }
            Op::Load(_) => {
                self.define(value, format_args!("load{volatile} {ty}, {address}, align {align}"));
            }
            Op::Store(_) => {
                self.line(format_args!("store{volatile} {}, {address}, align {align}", args[2]));
            }
            Op::StreamStore(_) => {
                let data = args[2];
                self.line(format_args!(
                    "store {data}, {address}, align {align}, !nontemporal !{{i32 1}}"
                ));
            }
            Op::MaskedLoad(_) | Op::Gather(_) => {
                let (name, mask) = (if apart { "gather" } else { "load" }, args[2]);
                let zeros = Operand::Constant(inst.ty, 0);
                let call =
                    format_args!("call {ty} @llvm.masked.{name}({aligned}, {mask}, {zeros})");
                self.define(value, call);
            }
            _ => {
                let (name, data, mask) =
                    (if apart { "scatter" } else { "store" }, args[2], args[3]);
                self.line(format_args!("call void @llvm.masked.{name}({data}, {aligned}, {mask})"));
            }
        }
    }

    pub(super) fn atomic(
        &mut self,
        value: Value,
        op: AtomicOp,
        order: Ordering,
        scope: Scope,
        args: &[Operand],
    ) {
        let ty = args.get(1).map_or(self.function[value].ty, |operand| operand.ty());
        let (pointer, align) = (args[0], ty.size());
        let ([both, reading, writing], scope) = (spellings(order), self.sync_scope(scope));
        let name = match op {
            AtomicOp::Load => {
                let load = format_args!(
                    "load atomic {}, {pointer} {scope}{reading}, align {align}",
                    Ty(ty)
                );
                return self.define(value, load);
            }
            AtomicOp::Store => {
                let data = args[1];
                return self.line(format_args!(
                    "store atomic {data}, {pointer} {scope}{writing}, align {align}"
                ));
            }
            AtomicOp::CompareExchange => {
                let (expected, data) = (args[1], args[2]);
                let exchange =
                    format_args!("cmpxchg {pointer}, {expected}, {data} {scope}{both} {reading}");
                let pair = self.temporary(ty, exchange).bare();
                return self
                    .define(value, format_args!("extractvalue {{{}, i1}} {pair}, 0", Ty(ty)));
            }
            AtomicOp::Exchange => "xchg",
            AtomicOp::Update(BinaryOp::Add) => "add",
            AtomicOp::Update(BinaryOp::Sub) => "sub",
            AtomicOp::Update(BinaryOp::And) => "and",
            AtomicOp::Update(BinaryOp::Or) => "or",
            AtomicOp::Update(BinaryOp::Xor) => "xor",
            AtomicOp::Update(BinaryOp::SMin) => "min",
            AtomicOp::Update(BinaryOp::SMax) => "max",
            AtomicOp::Update(BinaryOp::UMin) => "umin",
            AtomicOp::Update(BinaryOp::UMax) => "umax",
            AtomicOp::Update(BinaryOp::FAdd) => "fadd",
            AtomicOp::Update(BinaryOp::FSub) => "fsub",
            AtomicOp::Update(BinaryOp::FMin) => "fmin",
            AtomicOp::Update(BinaryOp::FMax) => "fmax",
            AtomicOp::Update(op) => unreachable!("{op:?} has no atomic form"),
        };
        self.define(value, format_args!("atomicrmw {name} {pointer}, {} {scope}{both}", args[1]));
    }

    pub(super) fn prefetch(&mut self, base: Operand, offset: Operand, to_write: bool) {
        let address = self.temporary(Type::PTR, format_args!("getelementptr i8, {base}, {offset}"));
        let kind = u8::from(to_write);
        self.line(format_args!("call void @llvm.prefetch({address}, i32 {kind}, i32 3, i32 1)"));
    }

    pub(super) fn fence(&mut self, order: Ordering, scope: Scope) {
        if order != Ordering::Relaxed {
            self.line(format_args!("fence {}{}", self.sync_scope(scope), spellings(order)[0]));
        }
    }
}

/// An order for an operation that reads and writes, one that only reads, and one that only writes.
fn spellings(order: Ordering) -> [&'static str; 3] {
    match order {
        Ordering::Relaxed => ["monotonic"; 3],
        Ordering::Acquire => ["acquire", "acquire", "monotonic"],
        Ordering::Release => ["release", "monotonic", "release"],
        Ordering::AcquireRelease => ["acq_rel", "acquire", "release"],
        Ordering::Sequential => ["seq_cst"; 3],
    }
}
