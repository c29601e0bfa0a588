//! Atomics, as relaxed operations between fences. LLVM's back end for NVIDIA drops the order of a
//! read-modify-write.

use lockstep_ir::{AtomicOp, BinaryOp, Builder, Inst, Op, Ordering, Scope, Space, Type, Value};
use lockstep_passes::plain_atomic;

pub fn lower(b: &mut Builder, inst: &Inst) -> Value {
    let Op::Atomic(mut op, space, ordering, scope) = inst.op else {
        unreachable!("{:?} is no atomic", inst.op);
    };
    let mut args = inst.args.clone();
    // The hardware has no atomics on a thread's own memory.
    if space == Space::Private {
        return plain_atomic(b, op, space, inst.ty, &args);
    }
    if op == AtomicOp::Update(BinaryOp::Sub) {
        let zero = b.int(inst.ty, 0);
        (op, args[1]) = (AtomicOp::Update(BinaryOp::Add), b.binary(BinaryOp::Sub, zero, args[1]));
    }

    let scope = if space == Space::Local { Scope::Group } else { scope.max(Scope::Group) };
    let fence = |b: &mut Builder, ordering| b.emit(Op::Fence(scope, ordering), Type::VOID, &[]);
    match ordering {
        Ordering::Sequential => drop(fence(b, ordering)),
        Ordering::Release | Ordering::AcquireRelease => drop(fence(b, Ordering::AcquireRelease)),
        Ordering::Relaxed | Ordering::Acquire => {}
    }
    let old = b.emit(Op::Atomic(op, space, Ordering::Relaxed, scope), inst.ty, &args);
    if op != AtomicOp::Store && !matches!(ordering, Ordering::Relaxed | Ordering::Release) {
        fence(b, Ordering::AcquireRelease);
    }
    old
}
