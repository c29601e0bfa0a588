//! The latest accesses to each word of memory.
//!
//! A word has four records of 8 bytes. When they are full a read is forgotten, so a race can be
//! missed but never invented.

use rustc_hash::FxHashMap;

use super::order::{Order, Stamp};

const WORD: u64 = 4;
const CHUNK_WORDS: usize = 1024;
/// Later sites share this number.
pub const LAST_SITE: usize = (1 << 14) - 1;

type Cell = [Record; 4];

/// The records of all memory that a launch watches.
#[derive(Default)]
pub struct History {
    chunks: Vec<Box<[Cell; CHUNK_WORDS]>>,
    /// By address, the chunks that this launch has taken.
    taken: FxHashMap<u64, usize>,
    last: Option<(u64, usize)>,
    /// All records are older, so a chunk needs no clearing to be used again.
    end: Stamp,
}

/// Who accesses memory, and how.
#[derive(Clone, Copy)]
pub struct Use {
    pub item: u32,
    pub site: usize,
    pub writes: bool,
    pub is_atomic: bool,
}

/// From the top: a stamp, 12 bits of work-item, 14 of site, two flags, and a bit for each byte.
#[derive(Clone, Copy, Default)]
pub struct Record(u64);

impl Record {
    const BYTES: u64 = 0xf;
    const WRITES: u64 = 0x10;
    const ATOMIC: u64 = 0x20;
    const KIND: u64 = Self::BYTES | Self::WRITES | Self::ATOMIC;

    fn new(stamp: Stamp, Use { item, site, writes, is_atomic }: Use) -> Self {
        let flags = (u64::from(writes) * Self::WRITES) | (u64::from(is_atomic) * Self::ATOMIC);
        Self(
            u64::from(stamp) << 32
                | u64::from(item) << 20
                | (site.min(LAST_SITE) as u64) << 6
                | flags,
        )
    }

    pub fn stamp(self) -> Stamp {
        (self.0 >> 32) as Stamp
    }

    pub fn item(self) -> u32 {
        self.0 as u32 >> 20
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
        Self { item: record.item(), site, writes: record.writes(), is_atomic }
    }
}

impl History {
    /// Starts a launch, and gives its first stamp.
    pub(super) fn begin(&mut self) -> Stamp {
        self.taken.clear();
        self.last = None;
        self.end + 1
    }

    pub(super) fn end(&mut self, now: Stamp) {
        self.end = now;
    }

    pub(super) fn forget(&mut self) {
        *self = Self::default();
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
            let cell = self.cell(address / WORD);
            address += len;
            // A tile that the whole group reads: one more reader would only displace another.
            let is_like = |old: &Record| (old.0 ^ record.0) & Record::KIND == 0;
            let is_recent = |old: &Record| old.stamp() == record.stamp();
            if !new.writes && cell.iter().fold(true, |all, it| all & is_like(it) & is_recent(it)) {
                continue;
            }
            let (mut replaced, mut free) = (None, None);
            for (index, &old) in cell.iter().enumerate() {
                if old.stamp() < horizon {
                    free = free.or(Some(index));
                } else if old.0 & record.0 & Record::BYTES == 0 {
                } else if order.precedes(old.item(), old.stamp(), new.item) {
                    replaced = replaced.or(record.covers(old).then_some(index));
                } else if old.conflicts_with(record) && rival.is_none() && !is_harmless(old) {
                    rival = Some(old);
                }
            }
            let evicted = || cell.iter().rposition(|old| !old.writes()).or(new.writes.then_some(3));
            if let Some(index) = replaced.or(free).or_else(evicted) {
                cell[index] = record;
            }
        }
        rival
    }

    #[inline]
    fn cell(&mut self, word: u64) -> &mut Cell {
        let number = word / CHUNK_WORDS as u64;
        let index = match self.last {
            Some((last, index)) if last == number => index,
            _ => self.take(number),
        };
        &mut self.chunks[index][word as usize % CHUNK_WORDS]
    }

    fn take(&mut self, number: u64) -> usize {
        let next = self.taken.len();
        let index = *self.taken.entry(number).or_insert(next);
        if index == self.chunks.len() {
            self.chunks.push(Box::new([Cell::default(); CHUNK_WORDS]));
        }
        self.last = Some((number, index));
        index
    }
}
