//! A load from a small table: all of it is read, and permuted.

use lockstep_ir::{Access, BinaryOp, Block, Builder, CastOp, Odds, Op, Predicate, Type, Value};
use lockstep_passes::bits::from_int;

use super::access::VectorAccess;
use super::transpose::{concatenate, shuffle};
use crate::plan::tables::Table;
use crate::vectors::reduce;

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
    let (size, width) = (access.plan.word.size(), access.machine.permuted_lanes);
    let register = Type::I32.with_len(width);
    let vector = |at: u64| {
        let base = b.offset_by(access.base(), at as i64 + table.start);
        read(b, access.how, register, base, table.bytes - at)
    };
    let vectors: Vec<_> = (0..table.bytes).step_by(register.size() as usize).map(vector).collect();
    let word = |word: u64| {
        let places = b.binary_int(BinaryOp::Add, offsets, (word * size) as i64 - table.start);
        let part = |first: u32| {
            let places = shuffle(b, places, places, first..first + width);
            choose(b, &vectors, places)
        };
        let parts: Vec<Value> = (0..access.lanes).step_by(width as usize).map(part).collect();
        let mut bits = concatenate(b, &parts);
        if size < 4 {
            let within = b.binary_int(BinaryOp::And, places, 3);
            let below = b.binary_int(BinaryOp::Shl, within, 3);
            bits = b.binary(BinaryOp::LShr, bits, below);
            bits = b.resize(bits, Type::int(8 * size as u32).with_len(access.lanes));
        }
        from_int(b, bits, access.vector_type())
    };
    (0..access.plan.words.into()).map(word).collect()
}

/// A register, or as many bytes of one as are left.
fn read(b: &mut Builder, access: Access, register: Type, base: Value, left: u64) -> Value {
    let (access, zero) = (Access { align: 1, ..access }, b.int(Type::I64, 0));
    if left >= register.size() {
        return b.emit(Op::Load(access), register, &[base, zero]);
    }
    let unit = if left.is_multiple_of(4) { 4 } else { 1 };
    let starts = (0..register.size()).step_by(unit as usize);
    let mask: Vec<_> = starts.map(|at| b.int(Type::BOOL, u8::from(at < left))).collect();
    let ty = Type::int(8 * unit).with_len(mask.len() as u32);
    let mask = b.build(&mask);
    let units = b.emit(Op::MaskedLoad(access), ty, &[base, zero, mask]);
    b.cast(CastOp::Bitcast, units, register)
}

/// For each lane, the 32 bits around a place in the vectors.
fn choose(b: &mut Builder, vectors: &[Value], places: Value) -> Value {
    let register = b.ty(places);
    if let [first, .., last] | [first @ last] = *vectors
        && vectors.len() <= 2
    {
        let indices = b.binary_int(BinaryOp::LShr, places, 2);
        return b.emit(Op::Permute, register, &[first, last, indices]);
    }
    let half = vectors.len().next_power_of_two() / 2;
    let [low, high] = [&vectors[..half], &vectors[half..]].map(|part| choose(b, part, places));
    let bit = b.binary_int(BinaryOp::And, places, half as u64 * register.size());
    let is_high = b.compare_int(Predicate::Ne, bit, 0);
    b.select(is_high, high, low)
}
