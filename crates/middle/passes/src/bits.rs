//! Reads a run of values as one string of bits, and cuts it differently.

use lockstep_ir::{BinaryOp, Builder, CastOp, Scalar, Type, Value};

/// Scalars at known bit positions. Gaps read as zero.
#[derive(Default)]
pub struct Bits {
    pieces: Vec<(u32, Value)>,
}

impl Bits {
    /// The values one after the other, each starting a multiple of `pitch` bits.
    pub fn of(values: &[Value], pitch: u32) -> Self {
        Self { pieces: (0..).step_by(pitch as usize).zip(values.iter().copied()).collect() }
    }

    /// Adds a value that overlaps no other.
    pub fn place(&mut self, start: u32, value: Value) {
        self.pieces.push((start, value));
    }

    /// The scalar of type `ty` at bit `start`.
    pub fn read(&self, b: &mut Builder, start: u32, ty: Type) -> Value {
        let int = Type::int(ty.bits());
        let mut result = None;
        for &(at, piece) in &self.pieces {
            if at == start && b.ty(piece) == ty {
                return piece;
            }
            if at >= start + ty.bits() || at + b.ty(piece).bits() <= start {
                continue;
            }
            let piece = to_int(b, piece);
            let piece = b.binary_int(BinaryOp::LShr, piece, start.saturating_sub(at));
            let piece = b.resize(piece, int);
            let piece = b.binary_int(BinaryOp::Shl, piece, at.saturating_sub(start));
            result = Some(result.map_or(piece, |low| b.binary(BinaryOp::Or, low, piece)));
        }
        let result = result.unwrap_or_else(|| b.int(int, 0));
        from_int(b, result, ty)
    }
}

/// The same bits as integers.
pub fn to_int(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let op = if ty.scalar == Scalar::Ptr { CastOp::PtrToInt } else { CastOp::Bitcast };
    b.cast(op, value, Type::int(ty.bits()).with_len(ty.len))
}

/// The inverse of [`to_int`].
pub fn from_int(b: &mut Builder, value: Value, ty: Type) -> Value {
    b.cast(if ty.scalar == Scalar::Ptr { CastOp::IntToPtr } else { CastOp::Bitcast }, value, ty)
}
