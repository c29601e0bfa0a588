//! A load from a small table: all of it is read, and permuted.

use lockstep_ir::{Access, BinaryOp, Block, Builder, CastOp, Odds, Op, Predicate, Type, Value};
use lockstep_passes::bits::from_int;

use super::access::VectorAccess;
use crate::plan::access::PERMUTED_LANES as LANES;
use crate::plan::tables::{PAIR_BYTES, Table};
use crate::vectors::reduce;

const VECTOR: Type = Type::I32.with_len(LANES);
const VECTOR_BYTES: u64 = PAIR_BYTES / 2;

/// Goes on at `otherwise` if an active lane leads out of the table.
pub fn require_inside(b: &mut Builder, access: VectorAccess, table: Table, otherwise: Block) {
    let offsets = access.instance.all_lanes(b, 1);
    let places = b.binary_int(BinaryOp::Sub, offsets, table.start);
    let mut is_outside = b.compare_int(Predicate::UGe, places, table.bytes);
    if let Some(mask) = access.mask {
        is_outside = b.binary(BinaryOp::And, is_outside, mask);
    }
    let any_outside = reduce(b, BinaryOp::Or, is_outside);
    let inside = b.function.add_block();
    b.function[otherwise].odds = Odds::Rare;
    b.branch(any_outside, otherwise, inside);
    b.block = inside;
}

/// The words of a load. Inactive lanes get some of the table's.
pub fn look_up(b: &mut Builder, access: VectorAccess, table: Table) -> Vec<Value> {
    let offsets = access.instance.all_lanes(b, 1);
    let size = access.plan.word.size();
    let vector = |at: u64| {
        let base = b.offset_by(access.base(), at as i64 + table.start);
        read(b, access.how, base, table.bytes - at)
    };
    let vectors: Vec<_> = (0..table.bytes).step_by(VECTOR_BYTES as usize).map(vector).collect();
    let word = |word: u64| {
        let places = b.binary_int(BinaryOp::Add, offsets, (word * size) as i64 - table.start);
        let mut bits = choose(b, &vectors, places);
        if size < 4 {
            let within = b.binary_int(BinaryOp::And, places, 3);
            let below = b.binary_int(BinaryOp::Shl, within, 3);
            bits = b.binary(BinaryOp::LShr, bits, below);
            bits = b.resize(bits, Type::int(8 * size as u32).with_len(LANES));
        }
        from_int(b, bits, access.vector_type())
    };
    (0..access.plan.words.into()).map(word).collect()
}

/// A vector, or as many bytes of one as are left.
fn read(b: &mut Builder, access: Access, base: Value, left: u64) -> Value {
    let (access, zero) = (Access { align: 1, ..access }, b.int(Type::I64, 0));
    if left >= VECTOR_BYTES {
        return b.emit(Op::Load(access), VECTOR, &[base, zero]);
    }
    let mask: Vec<_> = (0..VECTOR_BYTES).map(|at| b.int(Type::BOOL, u8::from(at < left))).collect();
    let (mask, ty) = (b.build(&mask), Type::int(8).with_len(4 * LANES));
    let bytes = b.emit(Op::MaskedLoad(access), ty, &[base, zero, mask]);
    b.cast(CastOp::Bitcast, bytes, VECTOR)
}

/// For each lane, the 32 bits around a place in the vectors.
fn choose(b: &mut Builder, vectors: &[Value], places: Value) -> Value {
    if let [first, .., last] | [first @ last] = *vectors
        && vectors.len() <= 2
    {
        let indices = b.binary_int(BinaryOp::LShr, places, 2);
        return b.emit(Op::Permute, VECTOR, &[first, last, indices]);
    }
    let half = vectors.len().next_power_of_two() / 2;
    let [low, high] = [&vectors[..half], &vectors[half..]].map(|part| choose(b, part, places));
    let bit = b.binary_int(BinaryOp::And, places, half as u64 * VECTOR_BYTES);
    let is_high = b.compare_int(Predicate::Ne, bit, 0);
    b.select(is_high, high, low)
}
