//! Loads and stores, each in the cheapest form that its address's shape allows.
//!
//! An access has one or more words for each lane. Inactive lanes never touch the user's memory.

use lockstep_ir::{Access, BinaryOp, Block, CastOp, Edge, Op, Predicate, Type, UnaryOp, Value};
use lockstep_passes::origins::Place;

use super::body::{Body, Wide};
use super::collectives::reduce;
use super::environment::offset_by;
use super::require;
use super::transpose::{by_word, in_memory_order, shuffle};
use super::window::Window;
use crate::analysis::shape::{Lanes, Spread};
use crate::analysis::streams::LINE_BYTES;
use crate::analysis::tables::Table;
use crate::frame::DUMMY;
use crate::remarks::{Cause, Finding, Way};
use crate::tiling::spread_of;

/// An access by one vector, on behalf of those that `spread` makes one with it.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub access: Access,
    pub base: Value,
    pub offset: Value,
    pub word: Type,
    pub words: u32,
    pub vector: usize,
    pub spread: Spread,
    pub mask: Option<Value>,
    pub stores: bool,
    /// Where its memo is, if it goes through a window.
    memo: Option<u64>,
    /// What it reads from, if that is small enough to be permuted whole.
    table: Option<Table>,
    /// It stores whole, aligned vectors that pass the cache by.
    streams: bool,
}

#[derive(Clone, Copy)]
enum Form<'w> {
    /// All lanes have one address.
    Shared,
    /// Each word is a vector in memory, backwards if so flagged.
    Contiguous { reversed: bool },
    /// Whole vectors cover all lanes, which are this many words apart.
    Interleaved { pitch: u32 },
    /// The lanes are in any order, within a few vectors.
    Within(&'w Window),
    /// Each lane goes its own way. The stride is known, or not.
    Scattered(Option<i64>),
}

impl Body<'_> {
    pub(super) fn load(&mut self, value: Value, access: Access) {
        let uniform = self.shapes.of(value).lanes == Lanes::UNIFORM;
        let words = self.each(spread_of(self.source, self.shapes, value), |body, vector| {
            let transfer = body.transfer(value, access, vector);
            if uniform {
                return body.load_shared(transfer).into_iter().map(Wide::strided).collect();
            }
            let words = body.by_form(transfer, |body, form| body.load_as(transfer, form));
            words.into_iter().map(Wide::varying).collect::<Vec<_>>()
        });
        if self.source[value].ty.is_vector() {
            self.words.insert(value, words);
        } else {
            self.values[value] = words.into_iter().flatten().collect();
        }
    }

    /// Asks for each cache line of a run of neighbours, so many bytes further on. Scattered lanes are
    /// not worth it.
    pub(super) fn prefetch(&mut self, base: Value, offset: Value, ahead: u64) {
        let address = self.shapes.address(base, offset);
        let stride = address.lanes.stride().map(i64::cast_unsigned);
        let Some(stride @ 0..=LINE_BYTES) = stride else { return };
        let span = (stride * u64::from(self.lanes)).max(1);
        self.each(address.spread, |body, vector| {
            let start = u64::from(vector as u32 % body.tile.columns) * span;
            for line in
                (start.next_multiple_of(LINE_BYTES)..start + span).step_by(LINE_BYTES as usize)
            {
                let [base, offset] = [base, offset].map(|part| body.first(part, vector));
                let base = offset_by(&mut body.b, base, ahead.wrapping_add(line - start));
                body.b.emit(Op::Prefetch, Type::VOID, &[base, offset]);
            }
        });
    }

    /// One word of an earlier load.
    pub(super) fn word(&self, load: Value, index: Value) -> Vec<Wide> {
        let index = self.source.as_constant(index).unwrap_or(0) as usize;
        self.words[&load].iter().map(|words| words[index]).collect()
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let stored = self.source[value].args[2];
        let words = if self.source[stored].op == Op::Build {
            &self.source[stored].args[..]
        } else {
            &[stored]
        };
        let mut transfers = Vec::new();
        self.each(spread_of(self.source, self.shapes, value), |body, vector| {
            transfers.push(body.transfer(value, access, vector));
        });
        let plainly = |body: &mut Self| {
            for &transfer in &transfers {
                body.by_form(transfer, |body, form| {
                    body.store_as(transfer, form, words);
                    Vec::new()
                });
            }
        };
        let Some(form) = self.streaming_form(transfers[0]) else { return plainly(self) };
        // With a branch for each vector, LLVM would move all that leads to one behind the branch of
        // the one before, where they no longer hide each other's latencies.
        let tests: Vec<_> = transfers.iter().flat_map(|&it| self.may_stream(it, form)).collect();
        let all = self.all(tests);
        let past_the_cache = |body: &mut Self| {
            for &transfer in &transfers {
                body.store_as(Transfer { mask: None, streams: true, ..transfer }, form, words);
            }
        };
        self.either(all, past_the_cache, plainly);
    }

    /// The form of a store, if it fills registers' worth of a streamed buffer without gaps.
    fn streaming_form(&self, transfer: Transfer) -> Option<Form<'static>> {
        let stride = self.shapes.address(transfer.base, transfer.offset).lanes.stride()?;
        let (form, size) = (self.form(transfer, stride), transfer.word.size());
        let place = Place::of(self.source, transfer.base, transfer.access.space);
        let streams = place.is_among(&self.group.layout.facts.streamed_buffers)
            && size * u64::from(self.lanes) >= self.group.machine.vector_bytes.into()
            && stride.unsigned_abs() == size * u64::from(transfer.words)
            && matches!(form, Form::Contiguous { .. } | Form::Interleaved { .. });
        streams.then_some(form)
    }

    /// The bits that say whether a vector has that form, is whole and is aligned.
    fn may_stream(&mut self, transfer: Transfer, form: Form) -> Vec<Value> {
        let is_reversed = matches!(form, Form::Contiguous { reversed: true });
        let lowest = if is_reversed { 1 - i64::from(self.lanes) } else { 0 };
        let [base, offset] = self.first_address(transfer, lowest);
        let doubts =
            [transfer.base, transfer.offset].map(|it| self.wide(it, transfer.vector).holds);
        let b = &mut self.b;
        let start = b.cast(CastOp::PtrToInt, base, Type::I64);
        let [start, within] = [start, offset].map(|part| b.resize(part, Type::I32));
        let address = b.binary(BinaryOp::Add, start, within);
        let excess = b.binary_int(BinaryOp::And, address, self.group.machine.vector_bytes - 1);
        let is_aligned = b.compare_int(Predicate::Eq, excess, 0);
        let is_whole = transfer.mask.map(|mask| reduce(b, BinaryOp::And, mask));
        doubts.into_iter().flatten().chain(is_whole).chain([is_aligned]).collect()
    }

    fn transfer(&mut self, value: Value, access: Access, vector: usize) -> Transfer {
        let inst = &self.source[value];
        let ty = inst.args.get(2).map_or(inst.ty, |&stored| self.source[stored].ty);
        let spread = spread_of(self.source, self.shapes, value);
        let transfer = Transfer {
            access: Access { align: access.align.min(ty.element().size() as u32), ..access },
            base: inst.args[0],
            offset: inst.args[1],
            word: ty.element(),
            words: ty.len,
            vector,
            spread,
            mask: self.mask_for(vector, spread),
            stores: inst.args.len() > 2,
            table: self.costs().table(value),
            streams: false,
            memo: self
                .group
                .offsets
                .memos
                .get(&(self.site.region, value))
                .copied()
                .filter(|_| self.shapes.of(inst.args[0]).lanes == Lanes::UNIFORM),
        };
        let (stores, masked) = (transfer.stores, transfer.mask.is_some());
        self.remark(value, Finding::Access { stores, masked, way: self.way(transfer) });
        transfer
    }

    /// The first of the forms that [`Self::by_form`] tries.
    fn way(&self, transfer: Transfer) -> Way {
        let lanes = self.shapes.address(transfer.base, transfer.offset).lanes;
        match lanes.stride().map(|stride| self.form(transfer, stride)) {
            _ if transfer.memo.is_some() && !lanes.is_exact() => Way::Permuted,
            Some(Form::Shared) => Way::Shared,
            Some(Form::Contiguous { .. }) if lanes.is_exact() => Way::Contiguous,
            Some(Form::Contiguous { .. }) => Way::UsuallyContiguous,
            Some(Form::Interleaved { .. }) => Way::Interleaved,
            _ if transfer.table.is_some() => Way::Table,
            _ if transfer.words > 1 => {
                Way::Transposed(transfer.word.size() * u64::from(transfer.words))
            }
            Some(Form::Scattered(Some(stride))) => Way::Scattered(Cause::Stride(stride)),
            _ => {
                let varies = self.shapes.of(transfer.base).lanes == Lanes::Varying;
                Way::Scattered(Cause::of(
                    self.source,
                    self.shapes,
                    if varies { transfer.base } else { transfer.offset },
                ))
            }
        }
    }

    fn form(&self, transfer: Transfer, stride: i64) -> Form<'static> {
        let size = transfer.word.size() as i64;
        let has_gaps = stride != size * i64::from(transfer.words);
        let needs_masks = transfer.mask.is_some() || transfer.stores && has_gaps;
        let most = i64::from(transfer.words) * if transfer.stores { 2 } else { 4 };
        match stride / size {
            _ if stride == 0 => Form::Shared,
            _ if stride % size != 0 => Form::Scattered(Some(stride)),
            1 | -1 if transfer.words == 1 => Form::Contiguous { reversed: stride < 0 },
            pitch
                if (i64::from(transfer.words)..=most.min(32)).contains(&pitch)
                    && (!needs_masks || self.group.machine.masks_are_cheap) =>
            {
                Form::Interleaved { pitch: pitch as u32 }
            }
            _ => Form::Scattered(Some(stride)),
        }
    }

    /// Emits the access in each form that it may have, behind tests, the cheapest first.
    fn by_form(
        &mut self,
        transfer: Transfer,
        mut emit: impl FnMut(&mut Self, Form) -> Vec<Value>,
    ) -> Vec<Value> {
        let lanes = self.shapes.address(transfer.base, transfer.offset).lanes;
        let form = lanes.stride().map(|stride| self.form(transfer, stride));
        let doubts =
            [transfer.base, transfer.offset].map(|part| self.wide(part, transfer.vector).holds);
        let holds = self.all(doubts.into_iter().flatten());
        if let (Some(form), None) = (form, holds) {
            return emit(self, form);
        }
        let join = self.b.function.add_block();
        let mut finish = |body: &mut Self, form: Form, next: Block| {
            let args = emit(body, form);
            let b = &mut body.b;
            for &arg in &args[b.function[join].params.len()..] {
                b.function.add_param(join, b.function[arg].ty);
            }
            b.jump(Edge { target: join, args });
            b.block = next;
        };
        if let Some((form, holds)) =
            form.filter(|form| !matches!(form, Form::Scattered(_))).zip(holds)
        {
            let otherwise = self.b.function.add_block();
            require(&mut self.b, holds, otherwise);
            finish(self, form, otherwise);
        }
        if let Some(memo) = transfer.memo {
            let otherwise = self.b.function.add_block();
            let window = self.window(transfer, memo, otherwise);
            finish(self, Form::Within(&window), otherwise);
        }
        finish(self, Form::Scattered(None), join);
        self.b.function[join].params.clone()
    }

    /// The first lane's base, moved by some words, and its offset.
    pub(super) fn first_address(&mut self, transfer: Transfer, words: i64) -> [Value; 2] {
        let base = self.first(transfer.base, transfer.vector);
        let bytes = words * transfer.word.size() as i64;
        [offset_by(&mut self.b, base, bytes as u64), self.first(transfer.offset, transfer.vector)]
    }

    /// The address, or a harmless one if none of the vectors that share it has an active lane.
    pub(super) fn unless_idle(
        &mut self,
        address: [Value; 2],
        vector: usize,
        spread: Spread,
    ) -> [Value; 2] {
        let Some(mask) = self.mask_for(vector, spread).filter(|_| spread.meets(self.tile.spread()))
        else {
            return address;
        };
        let any = reduce(&mut self.b, BinaryOp::Or, mask);
        let dummy = offset_by(&mut self.b, self.group.environment.scratch, DUMMY);
        let zero = self.b.int(self.b.ty(address[1]), 0);
        [self.b.select(any, address[0], dummy), self.b.select(any, address[1], zero)]
    }

    fn shared_address(&mut self, transfer: Transfer, word: u32) -> [Value; 2] {
        let address = self.first_address(transfer, word.into());
        self.unless_idle(address, transfer.vector, transfer.spread)
    }

    fn load_shared(&mut self, transfer: Transfer) -> Vec<Value> {
        (0..transfer.words)
            .map(|word| {
                let address = self.shared_address(transfer, word);
                self.b.emit(Op::Load(transfer.access), transfer.word, &address)
            })
            .collect()
    }

    fn load_vector(&mut self, transfer: Transfer, words: i64, mask: Option<Value>) -> Value {
        let ([base, offset], ty) =
            (self.first_address(transfer, words), transfer.word.with_len(self.lanes));
        match mask {
            None => self.b.emit(Op::Load(transfer.access), ty, &[base, offset]),
            Some(mask) => self.b.emit(Op::MaskedLoad(transfer.access), ty, &[base, offset, mask]),
        }
    }

    fn store_vector(&mut self, transfer: Transfer, words: i64, value: Value, mask: Option<Value>) {
        let [base, offset] = self.first_address(transfer, words);
        let (access, machine) = (transfer.access, self.group.machine);
        let store = |body: &mut Self, op, mask: Option<Value>| {
            let args: Vec<Value> = [base, offset, value].into_iter().chain(mask).collect();
            body.b.emit(op, Type::VOID, &args);
        };
        let as_it_is = |body: &mut Self| {
            store(body, mask.map_or(Op::Store(access), |_| Op::MaskedStore(access)), mask);
        };
        match mask {
            _ if transfer.streams => {
                store(self, Op::StreamStore(Access { align: machine.vector_bytes, ..access }), None)
            }
            Some(mask) if !machine.masks_are_cheap => {
                let is_whole = reduce(&mut self.b, BinaryOp::And, mask);
                self.either(Some(is_whole), |body| store(body, Op::Store(access), None), as_it_is);
            }
            _ => as_it_is(self),
        }
    }

    fn reverse(&mut self, vector: Value) -> Value {
        shuffle(&mut self.b, vector, vector, (0..self.lanes).rev())
    }

    /// The mask for the vector at `index` in memory order.
    fn interleaved_mask(&mut self, transfer: Transfer, pitch: u32, index: u32) -> Option<Value> {
        let flat = index * self.lanes..(index + 1) * self.lanes;
        let is_word = |flat: u32| flat % pitch < transfer.words;
        // What lies between two active lanes' words is there to be read.
        let may_touch =
            |flat: u32| is_word(flat) || !transfer.stores && flat / pitch + 1 < self.lanes;
        if transfer.mask.is_none() && flat.clone().all(may_touch) {
            return None;
        }
        let (mask, none) =
            (self.or_full(transfer.mask), self.b.int(Type::BOOL.with_len(self.lanes), 0));
        let lanes = self.lanes;
        Some(shuffle(
            &mut self.b,
            mask,
            none,
            flat.map(|flat| if is_word(flat) { flat / pitch } else { lanes }),
        ))
    }

    fn load_as(&mut self, transfer: Transfer, form: Form) -> Vec<Value> {
        match form {
            Form::Shared => self
                .load_shared(transfer)
                .into_iter()
                .map(|word| self.b.splat(word, self.lanes))
                .collect(),
            Form::Contiguous { reversed: false } => {
                vec![self.load_vector(transfer, 0, transfer.mask)]
            }
            Form::Contiguous { reversed: true } => {
                let mask = transfer.mask.map(|mask| self.reverse(mask));
                let backwards = self.load_vector(transfer, 1 - i64::from(self.lanes), mask);
                vec![self.reverse(backwards)]
            }
            Form::Interleaved { pitch } => {
                let vectors: Vec<Value> = (0..pitch)
                    .map(|index| {
                        let mask = self.interleaved_mask(transfer, pitch, index);
                        self.load_vector(transfer, (index * self.lanes).into(), mask)
                    })
                    .collect();
                by_word(&mut self.b, &vectors)[..transfer.words as usize].to_vec()
            }
            Form::Within(window) => self.load_window(transfer, window),
            Form::Scattered(stride) => {
                let gather = |body: &mut Self| {
                    let mut words = Vec::new();
                    for (start, len) in body.pieces(transfer) {
                        words.extend(body.load_apart(transfer, stride, start, len));
                    }
                    words
                };
                match transfer.table {
                    Some(table) => self.look_up(transfer, table, gather),
                    None => gather(self),
                }
            }
        }
    }

    fn store_as(&mut self, transfer: Transfer, form: Form, words: &[Value]) {
        if let Form::Shared = form {
            for (&word, index) in words.iter().zip(0..) {
                let (value, [base, offset]) =
                    (self.last_active(transfer, word), self.shared_address(transfer, index));
                self.b.emit(Op::Store(transfer.access), Type::VOID, &[base, offset, value]);
            }
            return;
        }
        let mut words: Vec<Value> =
            words.iter().map(|&word| self.all_lanes(word, transfer.vector)).collect();
        match form {
            Form::Shared | Form::Contiguous { reversed: false } => {
                self.store_vector(transfer, 0, words[0], transfer.mask)
            }
            Form::Contiguous { reversed: true } => {
                let (backwards, mask) =
                    (self.reverse(words[0]), transfer.mask.map(|mask| self.reverse(mask)));
                self.store_vector(transfer, 1 - i64::from(self.lanes), backwards, mask);
            }
            Form::Interleaved { pitch } => {
                words.resize(pitch as usize, words[0]);
                for (vector, index) in in_memory_order(&mut self.b, &words).into_iter().zip(0..) {
                    let mask = self.interleaved_mask(transfer, pitch, index);
                    self.store_vector(transfer, (index * self.lanes).into(), vector, mask);
                }
            }
            Form::Within(window) => self.store_window(transfer, window, &words),
            Form::Scattered(stride) => {
                for (start, len) in self.pieces(transfer) {
                    self.store_apart(
                        transfer,
                        stride,
                        start,
                        &words[start as usize..][..len as usize],
                    );
                }
            }
        }
    }

    fn last_active(&mut self, transfer: Transfer, value: Value) -> Value {
        if self.shapes.of(value).lanes == Lanes::UNIFORM {
            return self.first(value, transfer.vector);
        }
        let lanes = self.all_lanes(value, transfer.vector);
        let Some(mask) = transfer.mask else { return self.b.extract(lanes, self.lanes - 1) };
        let bits = self.mask_bits(mask);
        let above = self.b.emit(Op::Unary(UnaryOp::LeadingZeros), Type::I64, &[bits]);
        let last = self.b.binary_int(BinaryOp::Xor, above, 63);
        self.b.emit(Op::Extract, transfer.word, &[lanes, last])
    }
}
