//! Loads and stores in which each lane goes its own way.

use lockstep_ir::{CastOp, Op, Type, Value};

use super::body::Body;
use super::environment::offset_by;
use super::memory::Transfer;
use super::transpose::{by_word, concatenate, in_memory_order, shuffle};
use crate::analysis::shape::Lanes;
use crate::frame::DUMMY;

/// The widest piece that one lane loads or stores on its own.
const PIECE_BYTES: u64 = 32;

impl Body<'_> {
    /// Cuts a lane's words into runs whose lengths are powers of two.
    pub(super) fn pieces(&self, transfer: Transfer) -> Vec<(u32, u32)> {
        let longest = self.lanes.min((PIECE_BYTES / transfer.word.size()) as u32);
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < transfer.words {
            let len = longest.min(1 << (transfer.words - start).ilog2());
            pieces.push((start, len));
            start += len;
        }
        pieces
    }

    /// The base and offset of a word in all lanes. Each stays a scalar if it is uniform.
    fn all_addresses(&mut self, transfer: Transfer, word: u32) -> [Value; 2] {
        let [base, offset] =
            [transfer.base, transfer.offset].map(|part| match self.shapes.of(part).lanes {
                Lanes::UNIFORM => self.first(part, transfer.vector),
                _ => self.all_lanes(part, transfer.vector),
            });
        let bytes = self
            .b
            .int(Type::I64.with_len(self.b.ty(base).len), u64::from(word) * transfer.word.size());
        [self.b.ptr_add(base, bytes), offset]
    }

    /// The address of a word for each lane; a harmless one for those that are inactive.
    fn lane_addresses(
        &mut self,
        transfer: Transfer,
        stride: Option<i64>,
        word: u32,
    ) -> Vec<[Value; 2]> {
        if let (Some(stride), None) = (stride, transfer.mask) {
            let [base, offset] = self.first_address(transfer, word.into());
            let lane_base =
                |lane: u32| offset_by(&mut self.b, base, stride.wrapping_mul(lane.into()) as u64);
            return (0..self.lanes).map(lane_base).map(|base| [base, offset]).collect();
        }
        let [mut base, mut offset] = self.all_addresses(transfer, word);
        let b = &mut self.b;
        if let Some(mask) = transfer.mask {
            let [bases, offsets] = [base, offset]
                .map(|part| if b.ty(part).is_vector() { part } else { b.splat(part, self.lanes) });
            let offsets = b.cast(CastOp::SExt, offsets, Type::I64.with_len(self.lanes));
            let (wanted, dummy) =
                (b.ptr_add(bases, offsets), offset_by(b, self.group.environment.scratch, DUMMY));
            let dummy = b.splat(dummy, self.lanes);
            (base, offset) = (b.select(mask, wanted, dummy), b.int(Type::I64, 0));
        }
        (0..self.lanes).map(|lane| [b.extract(base, lane), b.extract(offset, lane)]).collect()
    }

    pub(super) fn load_apart(
        &mut self,
        transfer: Transfer,
        stride: Option<i64>,
        start: u32,
        len: u32,
    ) -> Vec<Value> {
        let machine = self.group.machine;
        // Where a stride is likely, a gather is at least short.
        let is_rare =
            matches!(self.shapes.address(transfer.base, transfer.offset).lanes, Lanes::Likely(_));
        let gathers = match transfer.mask {
            None if !is_rare => machine.gathers && stride.is_none(),
            _ => machine.masked_gathers,
        };
        if len == 1 && transfer.word.size() >= 4 && gathers {
            let ([base, offset], mask) =
                (self.all_addresses(transfer, start), self.or_full(transfer.mask));
            return vec![self.b.emit(
                Op::Gather(transfer.access),
                transfer.word.with_len(self.lanes),
                &[base, offset, mask],
            )];
        }
        let addresses = self.lane_addresses(transfer, stride, start);
        let b = &mut self.b;
        let load = |address: &[Value; 2]| {
            b.emit(Op::Load(transfer.access), transfer.word.with_len(len), address)
        };
        let pieces: Vec<Value> = addresses.iter().map(load).collect();
        let vectors: Vec<Value> = pieces
            .chunks((self.lanes / len) as usize)
            .map(|pieces| concatenate(b, pieces))
            .collect();
        by_word(b, &vectors)
    }

    pub(super) fn store_apart(
        &mut self,
        transfer: Transfer,
        stride: Option<i64>,
        start: u32,
        words: &[Value],
    ) {
        if words.len() == 1 && transfer.word.size() >= 4 && self.group.machine.scatters {
            let ([base, offset], mask) =
                (self.all_addresses(transfer, start), self.or_full(transfer.mask));
            self.b.emit(Op::Scatter(transfer.access), Type::VOID, &[base, offset, words[0], mask]);
            return;
        }
        let addresses = self.lane_addresses(transfer, stride, start);
        let (b, len) = (&mut self.b, words.len() as u32);
        let vectors = in_memory_order(b, words);
        for ([base, offset], lane) in addresses.into_iter().zip(0..) {
            let (vector, within) =
                (vectors[(lane * len / self.lanes) as usize], lane * len % self.lanes);
            let piece = shuffle(b, vector, vector, within..within + len);
            b.emit(Op::Store(transfer.access), Type::VOID, &[base, offset, piece]);
        }
    }
}
