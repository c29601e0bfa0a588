//! The latest accesses to each word of memory.
//!
//! A word has one record of 8 bytes, and three more where that is not enough. When they are full a
//! read is forgotten, so a race can be missed but never invented.

use rustc_hash::FxHashMap;

use super::order::{Order, Stamp};
use crate::Touch;

const WORD: u64 = 4;
const CHUNK_WORDS: usize = 1024;
const RECENT_CHUNKS: usize = 16;
/// Later sites share this number.
pub const LAST_SITE: usize = (1 << 14) - 1;

/// The records of all memory that a launch watches.
#[derive(Default)]
pub struct History {
    chunks: Vec<Box<Chunk>>,
    /// By address, the chunks that this launch has taken.
    taken: FxHashMap<u64, usize>,
    /// Some entries of that, by the low bits of the address.
    recent: [Option<(u64, usize)>; RECENT_CHUNKS],
    /// All records are older, so a chunk needs no clearing to be used again.
    end: Stamp,
}

/// The halves of the first records lie apart, so that loops over them are vectorized.
struct Chunk {
    stamps: [Stamp; CHUNK_WORDS],
    uses: [u32; CHUNK_WORDS],
    others: Option<Box<[[Record; 3]; CHUNK_WORDS]>>,
    /// The latest stamp among the others.
    crowded_at: Stamp,
}

/// Who accesses memory, and how.
#[derive(Clone, Copy)]
pub struct Use {
    pub item: u32,
    pub site: usize,
    pub touch: Touch,
}

/// Plain accesses of one size by neighbouring work-items, each right after the last.
pub struct Run {
    pub start: u64,
    pub size: u64,
    pub items: usize,
    pub first: Use,
}

/// From the top: a stamp, 12 bits of work-item, 14 of site, two flags, and a bit for each byte.
#[derive(Clone, Copy, Default)]
pub struct Record(u64);

impl Record {
    const BYTES: u64 = 0xf;
    const WRITES: u64 = 0x10;
    const ATOMIC: u64 = 0x20;
    const ITEM_SHIFT: u32 = 20;
    const KIND: u64 = Self::BYTES | Self::WRITES | Self::ATOMIC;

    fn new(stamp: Stamp, Use { item, site, touch: Touch { writes, is_atomic } }: Use) -> Self {
        let flags = (u64::from(writes) * Self::WRITES) | (u64::from(is_atomic) * Self::ATOMIC);
        Self(
            u64::from(stamp) << 32
                | u64::from(item) << Self::ITEM_SHIFT
                | (site.min(LAST_SITE) as u64) << 6
                | flags,
        )
    }

    pub fn stamp(self) -> Stamp {
        (self.0 >> 32) as Stamp
    }

    pub fn item(self) -> u32 {
        self.0 as u32 >> Self::ITEM_SHIFT
    }

    pub fn writes(self) -> bool {
        self.0 & Self::WRITES != 0
    }

    fn conflicts_with(self, other: Self) -> bool {
        (self.0 | other.0) & Self::WRITES != 0 && self.0 & other.0 & Self::ATOMIC == 0
    }

    /// Whether all that conflicts with `other` conflicts with this too.
    fn covers(self, other: Self) -> bool {
        other.0 & !self.0 & (Self::BYTES | Self::WRITES) == 0
            && self.0 & !other.0 & Self::ATOMIC == 0
    }
}

impl From<Record> for Use {
    fn from(record: Record) -> Self {
        let (site, is_atomic) =
            ((record.0 >> 6) as usize & LAST_SITE, record.0 & Record::ATOMIC != 0);
        Self { item: record.item(), site, touch: Touch { writes: record.writes(), is_atomic } }
    }
}

impl History {
    /// Starts a launch, and gives its first stamp.
    pub(super) fn begin(&mut self) -> Stamp {
        self.taken.clear();
        self.recent.fill(None);
        self.end + 1
    }

    pub(super) fn end(&mut self, now: Stamp) {
        self.end = now;
    }

    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }

    /// Records a run if each of its words needs only one record and has no race. Otherwise it may
    /// have recorded those that do, which does no harm.
    pub(super) fn add_run(&mut self, run: &Run, is_local: bool, order: &Order) -> bool {
        if !run.size.is_power_of_two() || run.size < WORD || !run.start.is_multiple_of(WORD) {
            return false;
        }
        let words_each = (run.size / WORD).ilog2();
        let (first, count) = (run.start / WORD, run.items << words_each);
        let mut done = 0;
        while done < count {
            let word = first + done as u64;
            let offset = word as usize % CHUNK_WORDS;
            let words = offset..CHUNK_WORDS.min(offset + count - done);
            let (chunk, next) = (self.chunk(word), done + words.len());
            if !chunk.add_run(words, run.first, done as u32, words_each, is_local, order) {
                return false;
            }
            done = next;
        }
        true
    }

    /// Records an access, and gives an earlier one that it races with unless that `is_harmless`.
    #[inline]
    pub(super) fn add(
        &mut self,
        mut address: u64,
        size: u64,
        new: Use,
        is_local: bool,
        order: &Order,
        is_harmless: impl Fn(Record) -> bool,
    ) -> Option<Record> {
        let (end, mut rival) = (address + size, None);
        let (record, horizon) = (Record::new(order.now(), new), order.horizon(is_local));
        while address < end {
            let len = (WORD - address % WORD).min(end - address);
            let record = Record(record.0 | ((1 << len) - 1) << (address % WORD));
            let (chunk, word) =
                (self.chunk(address / WORD), (address / WORD) as usize % CHUNK_WORDS);
            address += len;
            if chunk.stamps[word].max(chunk.crowded_at) < horizon {
                chunk.set(word, 0, record);
                continue;
            }
            let cell = chunk.records(word);
            // A tile that the whole group reads: one more reader would only displace another.
            let is_like = |old: &Record| (old.0 ^ record.0) & Record::KIND == 0;
            let is_recent = |old: &Record| old.stamp() == record.stamp();
            if !record.writes()
                && cell.iter().fold(true, |all, it| all & is_like(it) & is_recent(it))
            {
                continue;
            }
            let (mut replaced, mut free) = (None, None);
            for (index, &old) in cell.iter().enumerate() {
                let may_replace = replaced.is_none() && record.covers(old);
                let may_race = rival.is_none() && old.conflicts_with(record);
                if old.stamp() < horizon {
                    free = free.or(Some(index));
                } else if old.0 & record.0 & Record::BYTES == 0 {
                } else if !may_race {
                    // To search the releases would cost more than the record that it might save.
                    let is_own = old.item() == new.item || old.stamp() < order.barrier(is_local);
                    replaced = replaced
                        .or((may_replace && is_own && old.stamp() >= order.group_start())
                            .then_some(index));
                } else if order.precedes(old.item(), old.stamp(), new.item, is_local) {
                    replaced = replaced.or(may_replace.then_some(index));
                } else if !is_harmless(old) {
                    rival = Some(old);
                }
            }
            let evicted =
                || cell.iter().rposition(|old| !old.writes()).or(record.writes().then_some(3));
            if let Some(index) = replaced.or(free).or_else(evicted) {
                chunk.set(word, index, record);
            }
        }
        rival
    }

    #[inline]
    fn chunk(&mut self, word: u64) -> &mut Chunk {
        let number = word / CHUNK_WORDS as u64;
        let index = match self.recent[number as usize % RECENT_CHUNKS] {
            Some((last, index)) if last == number => index,
            _ => self.take(number),
        };
        &mut self.chunks[index]
    }

    fn take(&mut self, number: u64) -> usize {
        let next = self.taken.len();
        let index = *self.taken.entry(number).or_insert(next);
        if index == self.chunks.len() {
            let empty = [0; CHUNK_WORDS];
            self.chunks.push(Box::new(Chunk {
                stamps: empty,
                uses: empty,
                others: None,
                crowded_at: 0,
            }));
        }
        self.recent[number as usize % RECENT_CHUNKS] = Some((number, index));
        index
    }
}

impl Chunk {
    fn records(&self, word: usize) -> [Record; 4] {
        let [b, c, d] = self.others.as_ref().map_or_else(Default::default, |others| others[word]);
        [Record(u64::from(self.stamps[word]) << 32 | u64::from(self.uses[word])), b, c, d]
    }

    fn set(&mut self, word: usize, index: usize, record: Record) {
        if index == 0 {
            (self.stamps[word], self.uses[word]) = (record.stamp(), record.0 as u32);
        } else {
            let empty = || Box::new([[Record::default(); 3]; CHUNK_WORDS]);
            self.others.get_or_insert_with(empty)[word][index - 1] = record;
            self.crowded_at = record.stamp();
        }
    }

    /// `done` words of the run come before these, and a work-item has `1 << words_each`.
    fn add_run(
        &mut self,
        words: std::ops::Range<usize>,
        first: Use,
        done: u32,
        words_each: u32,
        is_local: bool,
        order: &Order,
    ) -> bool {
        let (horizon, now) = (order.horizon(is_local), order.now());
        if self.crowded_at >= horizon {
            return false;
        }
        let first_use = (Record::new(0, first).0 | Record::BYTES) as u32;
        let new_use =
            |index: usize| first_use + ((done + index as u32) >> words_each << Record::ITEM_SHIFT);
        let (stamps, uses) = (&mut self.stamps[words.clone()], &mut self.uses[words]);
        // Stamps stay below 2^31, and signed numbers are quicker to compare.
        let is_before = |stamp: Stamp, limit: Stamp| stamp.cast_signed() < limit.cast_signed();
        if stamps.iter().fold(true, |all, &stamp| all & is_before(stamp, horizon)) {
            stamps.fill(now);
            uses.iter_mut().enumerate().for_each(|(index, old)| *old = new_use(index));
            return true;
        }

        let (start, barrier) = (order.group_start(), order.barrier(is_local));
        let outranking = if first.touch.writes { 0 } else { Record::WRITES as u32 };
        let mut are_all_simple = true;
        for (index, (stamp, old)) in stamps.iter_mut().zip(uses).enumerate() {
            let new = new_use(index);
            let is_own = (*old ^ new) >> Record::ITEM_SHIFT == 0;
            let is_recent = !is_before(*stamp, barrier);
            let is_ordered = !is_before(*stamp, start) & (is_own | !is_recent);
            let is_replaced = is_before(*stamp, horizon) | is_ordered & (*old & outranking == 0);
            let is_own_write = is_own
                & is_recent
                & (u64::from(*old) & Record::KIND == Record::BYTES | Record::WRITES);
            are_all_simple &= is_replaced | is_own_write;
            *stamp = if is_replaced { now } else { *stamp };
            *old = if is_replaced { new } else { *old };
        }
        are_all_simple
    }
}
