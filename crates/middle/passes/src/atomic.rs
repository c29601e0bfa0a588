//! An atomic operation on memory that no other thread touches.

use lockstep_ir::{Access, AtomicOp, Builder, Op, Predicate, Space, Type, Value};

/// Does the operation with a load and a store. `ty` is that of its result.
pub fn plain_atomic(
    b: &mut Builder,
    op: AtomicOp,
    space: Space,
    ty: Type,
    args: &[Value],
) -> Value {
    let ty = args.get(1).map_or(ty, |&operand| b.ty(operand));
    let access = Access { space, align: ty.size() as u32, volatile: false };
    let zero = b.int(Type::I64, 0);
    let old = b.emit(Op::Load(access), ty, &[args[0], zero]);
    let new = match op {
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
