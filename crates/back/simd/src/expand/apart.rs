//! Accesses in which each lane goes its own way.

use lockstep_ir::{Builder, CastOp, Op, Type, Value};

use super::access::VectorAccess;
use super::operands::plain;
use super::transpose::{by_word, concatenate, in_memory_order, shuffle};
use super::uniform::dummy;

/// The widest piece that one lane loads or stores on its own.
const PIECE_BYTES: u64 = 32;

/// A gather or a scatter.
pub fn gather(b: &mut Builder, access: VectorAccess) -> Vec<Value> {
    let stored = access.stored_words(b).pop();
    let [base, offset] = [access.base(), access.offset()].map(|part| plain(b, part));
    let mask = access.instance.mask_or_full(b);
    if let Some(stored) = stored {
        b.emit(Op::Scatter(access.how), Type::VOID, &[base, offset, stored, mask]);
        return Vec::new();
    }
    vec![b.emit(Op::Gather(access.how), access.vector_type(), &[base, offset, mask])]
}

/// Each lane moves its words in pieces whose lengths are powers of two.
pub fn by_lane(b: &mut Builder, access: VectorAccess) -> Vec<Value> {
    let VectorAccess { plan, lanes, .. } = access;
    let stored = access.stored_words(b);
    let addresses = lane_addresses(b, access);
    let longest = lanes.min((PIECE_BYTES / plan.word.size()) as u32);
    let mut loaded = Vec::new();
    let mut start = 0;
    while start < plan.words {
        let len = longest.min(1 << (plan.words - start).ilog2());
        let bytes = u64::from(start) * plan.word.size();
        let moved = addresses.iter().map(|&[base, offset]| [b.offset_by(base, bytes), offset]);
        let moved: Vec<_> = moved.collect();
        match plan.stores {
            true => store_pieces(b, access, &moved, &stored[start as usize..][..len as usize]),
            false => loaded.extend(load_pieces(b, access, &moved, len)),
        }
        start += len;
    }
    loaded
}

/// The address of each lane; a harmless one for those that are inactive.
fn lane_addresses(b: &mut Builder, access: VectorAccess) -> Vec<[Value; 2]> {
    let lanes = access.lanes;
    if let Some(stride) = access.plan.known_stride() {
        let [base, offset] = access.first_address(b, 0);
        let address = |lane: u32| [b.offset_by(base, stride.wrapping_mul(lane.into())), offset];
        return (0..lanes).map(address).collect();
    }
    let [mut base, mut offset] = [access.base(), access.offset()].map(|part| plain(b, part));
    if let Some(mask) = access.mask {
        let [bases, offsets] =
            [base, offset].map(|part| super::operands::all_lanes(b, part, lanes));
        let offsets = b.cast(CastOp::SExt, offsets, Type::I64.with_len(lanes));
        let wanted = b.ptr_add(bases, offsets);
        let dummy = dummy(b);
        let dummies = b.splat(dummy, lanes);
        base = b.select(mask, wanted, dummies);
        offset = b.int(Type::I64, 0);
    }
    (0..lanes).map(|lane| [b.extract(base, lane), b.extract(offset, lane)]).collect()
}

fn load_pieces(
    b: &mut Builder,
    access: VectorAccess,
    addresses: &[[Value; 2]],
    len: u32,
) -> Vec<Value> {
    let ty = access.plan.word.with_len(len);
    let pieces: Vec<_> = addresses.iter().map(|at| b.emit(Op::Load(access.how), ty, at)).collect();
    let vectors = pieces.chunks((access.lanes / len) as usize).map(|some| concatenate(b, some));
    let vectors: Vec<Value> = vectors.collect();
    by_word(b, &vectors)
}

fn store_pieces(b: &mut Builder, access: VectorAccess, addresses: &[[Value; 2]], words: &[Value]) {
    let len = words.len() as u32;
    let vectors = in_memory_order(b, words);
    for (&[base, offset], lane) in addresses.iter().zip(0..) {
        let vector = vectors[(lane * len / access.lanes) as usize];
        let within = lane * len % access.lanes;
        let piece = shuffle(b, vector, vector, within..within + len);
        b.emit(Op::Store(access.how), Type::VOID, &[base, offset, piece]);
    }
}
