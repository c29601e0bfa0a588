//! Scattered lanes that lie close together: a few masked vector accesses, and a permutation.
//!
//! A store needs the inverse of the lanes' pattern, which is slow to find. So each such access keeps
//! a *memo* of its recent patterns in the scratch memory.

use std::ops::Range;

use lockstep_ir::{
    BinaryOp, Block, Builder, CastOp, ContextField, Edge, Op, Predicate, Type, UnaryOp, Value,
};

use super::access::VectorAccess;
use crate::control::counted;
use crate::frame::own_access;
use crate::vectors::{mask_bits, reduce, steps};

/// A memo has room for this many lanes.
const MAX_LANES: u64 = 16;
const VECTOR_BYTES: u64 = 4 * MAX_LANES;

/// Each lane's offset from the first lane's.
const PATTERN: u64 = 0;
/// An entry for each word of the window: the lanes that access it, a bit each from bit 16 up, and
/// below that its place in their words laid end to end.
const TABLE: u64 = VECTOR_BYTES;
/// The least of the offsets, where the window starts. It is 1 if the lanes fit no window.
const START: u64 = TABLE + 4 * VECTOR_BYTES;
/// In a memo's first entry, where the one that was used last is.
const LATEST: u64 = START + 8;
const ENTRY_BYTES: u64 = START + VECTOR_BYTES;
pub const MEMO_BYTES: u64 = MAX_LANES * ENTRY_BYTES;

fn read(b: &mut Builder, ty: Type, memo: Value, at: u64) -> Value {
    let at = b.int(Type::I64, at);
    b.emit(Op::Load(own_access(ty)), ty, &[memo, at])
}

fn write(b: &mut Builder, memo: Value, at: u64, value: Value) {
    let at = b.int(Type::I64, at);
    b.emit(Op::Store(own_access(Type::I32)), Type::VOID, &[memo, at, value]);
}

/// Fills memos with a pattern that no access has, since the first lane is always at 0.
pub fn forget_memos(b: &mut Builder, scratch: Value, memos: Range<u64>) {
    let [start, end] = [memos.start, memos.end].map(|at| b.int(Type::I64, at));
    counted(b, start, end, ENTRY_BYTES as u32, |b, at| {
        let (entry, one) = (b.ptr_add(scratch, at), b.int(Type::I32, 1));
        write(b, entry, PATTERN, one);
        let first = b.int(Type::I64, 0);
        write(b, entry, LATEST, first);
    });
}

/// The lanes of an access, within their window.
struct Window {
    /// The offset of its first word.
    offset: Value,
    /// Each lane's distance from there, in bytes.
    distances: Value,
    /// For each vector of the window, its entries and the words that are accessed.
    parts: Vec<(Value, Value)>,
}

/// Does the access through its window, or goes on at `otherwise` if it has none. `memo` is an offset
/// in the scratch memory.
pub fn through_window(
    b: &mut Builder,
    access: VectorAccess,
    memo: u64,
    otherwise: Block,
) -> Vec<Value> {
    let window = find_window(b, access, memo, otherwise);
    if access.plan.stores {
        store(b, access, &window);
        return Vec::new();
    }
    load(b, access, &window)
}

fn find_window(b: &mut Builder, access: VectorAccess, memo: u64, otherwise: Block) -> Window {
    let (offsets, lanes) = (access.instance.all_lanes(b, 1), access.lanes);
    let active = access.mask.map(|mask| mask_bits(b, mask));
    let first = b.extract(offsets, 0);
    let firsts = b.splat(first, lanes);
    let pattern = b.binary(BinaryOp::Sub, offsets, firsts);
    let entry = recall(b, access, memo, pattern);
    let start = read(b, Type::I32, entry, START);
    let fits = b.compare_int(Predicate::SLe, start, 0);
    b.require(fits, otherwise);

    let active = active.unwrap_or_else(|| b.int(Type::I64, 0xffff));
    let active = b.resize(active, Type::I32);
    let active = b.binary_int(BinaryOp::Shl, active, 16);
    let active = b.splat(active, lanes);
    let parts = (0..2 * u64::from(access.plan.words)).map(|part| {
        let entries =
            read(b, Type::I32.with_len(lanes), entry, TABLE + part * 4 * u64::from(lanes));
        let owners = b.binary(BinaryOp::And, entries, active);
        (entries, b.compare_int(Predicate::Ne, owners, 0))
    });
    let parts = parts.collect();
    let starts = b.splat(start, lanes);
    Window {
        offset: b.binary(BinaryOp::Add, first, start),
        distances: b.binary(BinaryOp::Sub, pattern, starts),
        parts,
    }
}

/// The address of a pattern's entry in the memo, which is filled in if it is new.
fn recall(b: &mut Builder, access: VectorAccess, memo: u64, pattern: Value) -> Value {
    let scratch = b.context(ContextField::Scratch);
    let memo = b.offset_by(scratch, memo);
    let known = b.function.add_block();
    let try_entry = |b: &mut Builder, at: Value| {
        let entry = b.ptr_add(memo, at);
        let filed = read(b, b.ty(pattern), entry, PATTERN);
        let differs = b.compare(Predicate::Ne, pattern, filed);
        let is_other = reduce(b, BinaryOp::Or, differs);
        b.require(is_other, Edge { target: known, args: vec![entry] });
        entry
    };
    // The latest entry can be read before the pattern is known.
    let latest = read(b, Type::I64, memo, LATEST);
    try_entry(b, latest);
    let at = entry_for(b, pattern, access.plan.words);
    write(b, memo, LATEST, at);
    let new = try_entry(b, at);
    let learnt = b.function.add_block();
    learn(b, new, pattern, access, learnt);
    b.block = learnt;
    b.jump(Edge { target: known, args: vec![new] });
    b.block = known;
    b.function.add_param(known, Type::PTR)
}

fn load(b: &mut Builder, access: VectorAccess, window: &Window) -> Vec<Value> {
    let (ty, lanes) = (access.vector_type(), access.lanes);
    let load = |(&(_, mask), part): (&(Value, Value), u64)| {
        let base = b.offset_by(access.base(), part * 4 * u64::from(lanes));
        b.emit(Op::MaskedLoad(access.how), ty, &[base, window.offset, mask])
    };
    let parts: Vec<Value> = window.parts.iter().zip(0..).map(load).collect();
    let places = b.binary_int(BinaryOp::LShr, window.distances, 2);
    let word = |word: u32| {
        let places = b.binary_int(BinaryOp::Add, places, word);
        let low = b.emit(Op::Permute, ty, &[parts[0], parts[1], places]);
        let &[_, _, third, fourth] = &parts[..] else { return low };
        let high = b.emit(Op::Permute, ty, &[third, fourth, places]);
        let is_high = b.compare_int(Predicate::UGe, places, 2 * lanes);
        b.select(is_high, high, low)
    };
    (0..access.plan.words).map(word).collect()
}

fn store(b: &mut Builder, access: VectorAccess, window: &Window) {
    let (words, lanes) = (access.stored_words(b), access.lanes);
    let (first, last) = (words[0], words[words.len() - 1]);
    for (&(entries, mask), part) in window.parts.iter().zip(0..) {
        let data = b.emit(Op::Permute, access.vector_type(), &[first, last, entries]);
        let base = b.offset_by(access.base(), part * 4 * u64::from(lanes));
        b.emit(Op::MaskedStore(access.how), Type::VOID, &[base, window.offset, data, mask]);
    }
}

/// Where a pattern is filed: under the length of its first run of neighbours.
fn entry_for(b: &mut Builder, pattern: Value, words: u32) -> Value {
    let lanes = b.ty(pattern).len;
    let neighbours = steps(b, Type::I32, 4 * i64::from(words), lanes);
    let breaks = b.compare(Predicate::Ne, pattern, neighbours);
    let breaks = b.cast(CastOp::Bitcast, breaks, Type::int(lanes));
    let run = b.emit(Op::Unary(UnaryOp::TrailingZeros), Type::int(lanes), &[breaks]);
    let index = b.binary_int(BinaryOp::And, run, lanes - 1);
    let index = b.resize(index, Type::I64);
    b.binary_int(BinaryOp::Mul, index, ENTRY_BYTES)
}

/// Fills in an entry for a new pattern, and goes on at `done`.
fn learn(b: &mut Builder, memo: Value, pattern: Value, access: VectorAccess, done: Block) {
    let VectorAccess { plan, lanes, .. } = access;
    let (words, unfit) = (plan.words, b.int(Type::I32, 1));
    write(b, memo, PATTERN, pattern);
    write(b, memo, START, unfit);
    let start = reduce(b, BinaryOp::SMin, pattern);
    let starts = b.splat(start, lanes);
    let distances = b.binary(BinaryOp::Sub, pattern, starts);
    // One test says that each lane is within the window, and a whole number of accesses from its start.
    let strays = b.binary_int(BinaryOp::And, distances, !i64::from((2 * lanes - 1) * 4 * words));
    let strays = reduce(b, BinaryOp::Or, strays);
    let fits = b.compare_int(Predicate::Eq, strays, 0);
    b.require(fits, done);

    let none = b.int(Type::I32.with_len(lanes), 0);
    (0..2 * u64::from(words))
        .for_each(|part| write(b, memo, TABLE + part * 4 * u64::from(lanes), none));
    let [zero, end] = [0, lanes].map(|lane| b.int(Type::I64, lane));
    counted(b, zero, end, 1, |b, lane| {
        let at = b.binary_int(BinaryOp::Mul, lane, 4);
        let at = b.ptr_add(memo, at);
        let offset = read(b, Type::I32, at, PATTERN);
        let distance = b.binary(BinaryOp::Sub, offset, start);
        let distance = b.resize(distance, Type::I64);
        let place = b.ptr_add(memo, distance);
        let (lane, first_bit) = (b.resize(lane, Type::I32), b.int(Type::I32, 1 << 16));
        let bit = b.binary(BinaryOp::Shl, first_bit, lane);
        let before = read(b, Type::I32, place, TABLE);
        if plan.stores {
            // Where two lanes store to one place, which of them wins depends on the mask.
            let is_free = b.compare_int(Predicate::Eq, before, 0);
            b.require(is_free, done);
        }
        let owners = b.binary(BinaryOp::Or, before, bit);
        let entry = b.binary(BinaryOp::Or, owners, lane);
        for word in 0..words {
            let entry = b.binary_int(BinaryOp::Or, entry, word * lanes);
            write(b, place, TABLE + 4 * u64::from(word), entry);
        }
    });
    write(b, memo, START, start);
    b.jump(done);
}
