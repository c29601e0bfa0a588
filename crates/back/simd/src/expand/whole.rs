//! Accesses that move whole vectors: contiguous and interleaved ones.

use lockstep_ir::{Access, BinaryOp, Builder, Edge, Op, Type, Value};

use super::access::VectorAccess;
use super::transpose::{by_word, in_memory_order, shuffle};
use crate::control::either;
use crate::vectors::reduce;

pub fn contiguous(b: &mut Builder, access: VectorAccess, reversed: bool) -> Vec<Value> {
    let in_order = |b: &mut Builder, vector: Value| match reversed {
        true => shuffle(b, vector, vector, (0..access.lanes).rev()),
        false => vector,
    };
    let lowest = if reversed { 1 - i64::from(access.lanes) } else { 0 };
    let stored = access.stored_words(b).pop().map(|word| in_order(b, word));
    let mask = access.mask.map(|mask| in_order(b, mask));
    if let Some(stored) = stored {
        store_vector(b, access, lowest, stored, mask);
        return Vec::new();
    }
    let loaded = load_vector(b, access, lowest, mask);
    vec![in_order(b, loaded)]
}

pub fn interleaved(b: &mut Builder, access: VectorAccess, pitch: u32) -> Vec<Value> {
    let start = |index: u32| i64::from(index * access.lanes);
    if access.plan.stores {
        let mut words = access.stored_words(b);
        words.resize(pitch as usize, words[0]);
        for (vector, index) in in_memory_order(b, &words).into_iter().zip(0..) {
            let mask = interleaved_mask(b, access, pitch, index);
            store_vector(b, access, start(index), vector, mask);
        }
        return Vec::new();
    }
    let load = |index: u32| {
        let mask = interleaved_mask(b, access, pitch, index);
        load_vector(b, access, start(index), mask)
    };
    let vectors: Vec<Value> = (0..pitch).map(load).collect();
    by_word(b, &vectors)[..access.plan.words as usize].to_vec()
}

/// The mask for the vector at `index` in memory order.
fn interleaved_mask(
    b: &mut Builder,
    access: VectorAccess,
    pitch: u32,
    index: u32,
) -> Option<Value> {
    let VectorAccess { plan, lanes, .. } = access;
    let places = index * lanes..(index + 1) * lanes;
    let is_word = |place: u32| place % pitch < plan.words;
    // What lies between two active lanes' words is there to be read.
    let may_touch = |place: u32| is_word(place) || !plan.stores && place / pitch + 1 < lanes;
    if access.mask.is_none() && places.clone().all(may_touch) {
        return None;
    }
    let ty = Type::BOOL.with_len(lanes);
    let mask = access.mask.unwrap_or_else(|| b.int(ty, 1));
    let none = b.int(ty, 0);
    let picks = places.map(|place| if is_word(place) { place / pitch } else { lanes });
    Some(shuffle(b, mask, none, picks))
}

/// Loads the vector that starts so many words from the first lane.
fn load_vector(b: &mut Builder, access: VectorAccess, words: i64, mask: Option<Value>) -> Value {
    let [base, offset] = access.first_address(b, words);
    let ty = access.vector_type();
    let unmasked = |b: &mut Builder| b.emit(Op::Load(access.how), ty, &[base, offset]);
    let Some(mask) = mask else { return unmasked(b) };
    let masked = |b: &mut Builder| b.emit(Op::MaskedLoad(access.how), ty, &[base, offset, mask]);
    if access.machine.masks_are_cheap || access.plan.word.size() >= 4 {
        return masked(b);
    }
    // No instruction masks narrower words, so LLVM writes a branch for each.
    let is_whole = reduce(b, BinaryOp::And, mask);
    let (partial, join) = (b.function.add_block(), b.function.add_block());
    b.require(is_whole, partial);
    let all = unmasked(b);
    b.jump(Edge { target: join, args: vec![all] });
    b.block = partial;
    let some = masked(b);
    b.jump(Edge { target: join, args: vec![some] });
    b.block = join;
    b.function.add_param(join, ty)
}

fn store_vector(
    b: &mut Builder,
    access: VectorAccess,
    words: i64,
    value: Value,
    mask: Option<Value>,
) {
    let VectorAccess { how, machine, .. } = access;
    let [base, offset] = access.first_address(b, words);
    let unmasked = |b: &mut Builder, op: Op| {
        b.emit(op, Type::VOID, &[base, offset, value]);
    };
    let masked = |b: &mut Builder, mask: Value| {
        b.emit(Op::MaskedStore(how), Type::VOID, &[base, offset, value, mask]);
    };
    match mask {
        None if access.streams => {
            unmasked(b, Op::StreamStore(Access { align: machine.vector_bytes, ..how }));
        }
        None => unmasked(b, Op::Store(how)),
        Some(mask) if machine.masks_are_cheap => masked(b, mask),
        Some(mask) => {
            let is_whole = reduce(b, BinaryOp::And, mask);
            either(b, Some(is_whole), |b| unmasked(b, Op::Store(how)), |b| masked(b, mask));
        }
    }
}
