//! Atomics on a buffer of which each thread has a copy. See [`lockstep_ir::Facts::copied_buffers`].

use lockstep_ir::{BinaryOp, CastOp, Op, Predicate, Type, Value};

use super::body::Body;
use super::collectives::reduce;
use crate::analysis::shape::{Lanes, Spread};

/// What follows the pointer into a copy in the argument block.
#[derive(Clone, Copy)]
pub struct CopyBounds {
    start: Value,
    size: Value,
    /// From the copy to the buffer.
    pub distance: Value,
}

impl Body<'_> {
    /// The bounds of the copy whose pointer has this offset.
    pub(super) fn copy_bounds(&mut self, offset: u32) -> CopyBounds {
        let environment = &self.group.environment;
        let [start, size, distance] = [8, 16, 24]
            .map(|further| environment.argument(&mut self.b, Type::I64, offset + further));
        CopyBounds { start, size, distance }
    }

    /// Whether a pointer lies in the copy for all active lanes. One that the program has moved
    /// away from its allocation does not, and may only seem to belong to this buffer.
    pub(super) fn lies_in_copy(&mut self, pointer: Value, bounds: CopyBounds) -> Option<Value> {
        let vectors = self.each(Spread::ALL, |body, vector| {
            let (within, size) = body.place_in_copy(pointer, bounds, vector);
            let size = body.b.splat(size, body.lanes);
            let mut is_outside = body.b.compare(Predicate::UGe, within, size);
            if let Some(mask) = body.mask_for(vector, Spread::ALL) {
                is_outside = body.b.binary(BinaryOp::And, is_outside, mask);
            }
            is_outside
        });
        let outside = vectors.into_iter().reduce(|x, y| self.b.binary(BinaryOp::Or, x, y))?;
        let any = reduce(&mut self.b, BinaryOp::Or, outside);
        Some(self.b.binary_int(BinaryOp::Xor, any, 1))
    }

    /// Each lane's distance from the start of the copy, and the copy's size at the same width.
    fn place_in_copy(
        &mut self,
        pointer: Value,
        bounds: CopyBounds,
        vector: usize,
    ) -> (Value, Value) {
        let Some([base, offset]) = self.narrowed(pointer) else {
            let pointers = self.all_lanes(pointer, vector);
            let addresses = self.b.cast(CastOp::PtrToInt, pointers, Type::I64.with_len(self.lanes));
            let start = self.b.splat(bounds.start, self.lanes);
            return (self.b.binary(BinaryOp::Sub, addresses, start), bounds.size);
        };
        let (base, offsets) = (self.first(base, vector), self.all_lanes(offset, vector));
        let b = &mut self.b;
        let address = b.cast(CastOp::PtrToInt, base, Type::I64);
        let lead = b.binary(BinaryOp::Sub, address, bounds.start);
        let lead = b.resize(lead, Type::I32);
        let lead = b.splat(lead, self.lanes);
        (b.binary(BinaryOp::Add, lead, offsets), b.resize(bounds.size, Type::I32))
    }

    /// A pointer as a uniform base and a 32-bit offset, if it has that form.
    pub(super) fn narrowed(&self, pointer: Value) -> Option<[Value; 2]> {
        let source = self.source;
        let (Op::PtrAdd, &[base, wide]) = (&source[pointer].op, &source[pointer].args[..]) else {
            return None;
        };
        let is_extended = source[wide].op == Op::Cast(CastOp::SExt);
        let offset = is_extended.then(|| source[wide].args[0])?;
        let is_narrow =
            source[offset].ty == Type::I32 && self.shapes.of(base).lanes == Lanes::UNIFORM;
        is_narrow.then_some([base, offset])
    }
}
