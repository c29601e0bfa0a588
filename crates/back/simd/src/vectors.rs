//! Small pieces of code on the lanes of a vector, which several stages write.

use lockstep_ir::{BinaryOp, Builder, CastOp, Op, Scalar, Type, Value};

/// The vector `0, stride, 2 * stride...`
pub fn steps(b: &mut Builder, ty: Type, stride: i64, lanes: u32) -> Value {
    let steps: Vec<Value> =
        (0..lanes).map(|lane| b.int(ty, i128::from(stride) * i128::from(lane))).collect();
    b.build(&steps)
}

/// The vector `first, first + stride...`
pub fn ramp(b: &mut Builder, first: Value, stride: i64, lanes: u32) -> Value {
    let (ty, copies) = (b.ty(first), b.splat(first, lanes));
    if ty.scalar == Scalar::Ptr {
        let bytes = steps(b, Type::I64, stride, lanes);
        return b.ptr_add(copies, bytes);
    }
    let distances = steps(b, ty, stride, lanes);
    b.binary(BinaryOp::Add, copies, distances)
}

/// All elements combined.
pub fn reduce(b: &mut Builder, op: BinaryOp, vector: Value) -> Value {
    let ty = b.ty(vector);
    if ty.is_vector() { b.emit(Op::Reduce(op), ty.element(), &[vector]) } else { vector }
}

/// The values combined, if there are any.
pub fn combine(b: &mut Builder, op: BinaryOp, values: &[Value]) -> Option<Value> {
    values.iter().copied().reduce(|x, y| b.binary(op, x, y))
}

/// Each element combined with all before it, and the same without the element itself.
pub fn scan(b: &mut Builder, op: BinaryOp, mut vector: Value) -> [Value; 2] {
    let ty = b.ty(vector);
    let fill = b.identity(op, ty);
    for step in 0..ty.len.ilog2() {
        let earlier = shifted_up(b, vector, 1 << step, fill);
        vector = b.binary(op, earlier, vector);
    }
    [vector, shifted_up(b, vector, 1, fill)]
}

/// The elements moved up by `distance`, with those of `fill` coming in.
fn shifted_up(b: &mut Builder, vector: Value, distance: u32, fill: Value) -> Value {
    let ty = b.ty(vector);
    if distance >= ty.len {
        return fill;
    }
    b.emit(Op::Shuffle((0..ty.len).map(|i| ty.len + i - distance).collect()), ty, &[fill, vector])
}

/// A mask as an `i64` with a bit a lane.
pub fn mask_bits(b: &mut Builder, mask: Value) -> Value {
    let bits = b.cast(CastOp::Bitcast, mask, Type::int(b.ty(mask).len));
    b.resize(bits, Type::I64)
}

/// A mask, unless it is plainly full.
pub fn partial(b: &Builder, mask: Value) -> Option<Value> {
    (b.function.as_constant(mask) != Some(1)).then_some(mask)
}
