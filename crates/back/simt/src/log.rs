//! The log, in which a launch leaves what it prints and its first failed assertion. The host reads
//! it afterwards.
//!
//! A [`Header`] is followed by entries: the address of a format, and then `printf`'s record, whose
//! first word is its length.

use std::mem::offset_of;

use lockstep_ir::{
    Access, AtomicOp, BinaryOp, Builder, CastOp, Edge, Op, Ordering, Predicate, Scope, Service,
    Space, Type, Value,
};

use crate::LaunchContext;
use crate::context::Frame;

/// The size of a log.
pub const BYTES: usize = 8 << 20;

/// The start of a log, which is zero when the launch begins.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Header {
    /// The bytes that entries have asked for.
    pub wanted: u64,
    /// The bytes of those that had room.
    pub written: u64,
    /// Not zero if an assertion has failed.
    pub failed: u64,
    /// Its record.
    pub report: [u64; 10],
}

const WORD: Access = Access { space: Space::Generic, align: 8, volatile: false };

/// Writes a request to the log, unless the hardware answers it.
pub(crate) fn record(
    b: &mut Builder,
    frame: &Frame,
    service: Service,
    args: &[Value],
) -> Option<Value> {
    if service == Service::AddressSpace {
        return None;
    }
    let log = frame.field(b, Type::PTR, offset_of!(LaunchContext, log));
    let source = b.cast(CastOp::IntToPtr, args[args.len() - 1], Type::PTR);
    let (write, done) = (b.function.add_block(), b.function.add_block());
    let answer = b.function.add_param(done, Type::I64);
    let [zero, refusal] = [0, -1].map(|number| b.int(Type::I64, number));
    let refused = Edge { target: done, args: vec![refusal] };

    if service == Service::AssertFail {
        let before = update(b, BinaryOp::Or, log, offset_of!(Header, failed), refusal);
        let is_first = b.compare(Predicate::Eq, before, zero);
        b.branch(is_first, write, refused);
        b.block = write;
        let target = field(b, log, offset_of!(Header, report));
        let len = b.int(Type::I64, size_of_val(&Header::default().report) as u64);
        copy(b, target, source, len);
    } else {
        let len = b.emit(Op::Load(WORD), Type::I64, &[source, zero]);
        let size = b.binary_int(BinaryOp::Add, len, 8);
        let start = update(b, BinaryOp::Add, log, offset_of!(Header, wanted), size);
        let end = b.binary(BinaryOp::Add, start, size);
        let fits = b.compare_int(Predicate::ULe, end, (BYTES - size_of::<Header>()) as u64);
        b.branch(fits, write, refused);
        b.block = write;
        update(b, BinaryOp::UMax, log, offset_of!(Header, written), end);
        let entries = field(b, log, size_of::<Header>());
        let entry = b.ptr_add(entries, start);
        b.emit(Op::Store(WORD), Type::VOID, &[entry, zero, args[0]]);
        let target = field(b, entry, 8);
        copy(b, target, source, len);
    }
    b.jump(Edge { target: done, args: vec![zero] });
    b.block = done;
    Some(answer)
}

fn field(b: &mut Builder, base: Value, offset: usize) -> Value {
    let offset = b.int(Type::I64, offset as u64);
    b.ptr_add(base, offset)
}

fn update(b: &mut Builder, op: BinaryOp, log: Value, offset: usize, operand: Value) -> Value {
    let op = Op::Atomic(AtomicOp::Update(op), Space::Global, Ordering::Relaxed, Scope::Device);
    let pointer = field(b, log, offset);
    b.emit(op, Type::I64, &[pointer, operand])
}

/// Copies one word or more.
fn copy(b: &mut Builder, target: Value, source: Value, len: Value) {
    let (head, done) = (b.function.add_block(), b.function.add_block());
    let (at, zero) = (b.function.add_param(head, Type::I64), b.int(Type::I64, 0));
    b.jump(Edge { target: head, args: vec![zero] });
    b.block = head;
    let word = b.emit(Op::Load(WORD), Type::I64, &[source, at]);
    b.emit(Op::Store(WORD), Type::VOID, &[target, at, word]);
    let next = b.binary_int(BinaryOp::Add, at, 8);
    let more = b.compare(Predicate::ULt, next, len);
    b.branch(more, Edge { target: head, args: vec![next] }, done);
    b.block = done;
}
