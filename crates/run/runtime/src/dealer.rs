//! Deals a range of work units to threads, without a lock.
//!
//! The range is cut into one share a thread, so a repeated launch finds its data in the same
//! core's cache. A thread takes pieces from the front of its own share and then from the front of
//! the others', the nearest first, which evens out uneven units.
//!
//! Shares form *crews*, which keep track of those that have units left and of those that are not
//! done. So no word is written by more than a crew's worth of threads, however many there are.
//!
//! Whoever starts on share 0 always takes the lowest unit that is left. A unit that waits for
//! lower ones, as in a look-back scan, therefore never waits for ever.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use lockstep_codegen::Timing;
use smallvec::SmallVec;

use crate::words::{AtomicU32, AtomicU64, AtomicUsize};

/// A piece is a quarter of what is left of its share, but within these fractions of the whole share.
const LARGEST_PIECE: u64 = 16;
const SMALLEST_PIECE: u64 = 256;
/// Shares in a crew; a power of two.
pub(crate) const CREW: usize = 16;

pub(crate) struct Dealer {
    shares: Box<[Share]>,
    crews: SmallVec<[Crew; 1]>,
    crews_undone: AtomicUsize,
}

/// Aligned so that threads at work on their own shares touch no common cache line.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
    /// The bounds on the size of a piece.
    least: u64,
    most: u64,
    units_undone: AtomicU64,
    /// Of the threads that started here. See [`Timing`].
    total_time: AtomicU64,
    longest_time: AtomicU64,
}

#[repr(align(64))]
struct Crew {
    /// A bit for each share that may have units left.
    undealt: AtomicU32,
    shares_undone: AtomicUsize,
}

/// One thread's part in the work. It gives pieces until nothing is left.
pub(crate) struct Hand<'a> {
    dealer: &'a Dealer,
    first: usize,
    /// The index of the share that it takes from differs from `first` in these bits.
    distance: usize,
    /// For each share, how many units it has taken.
    taken: SmallVec<[(usize, u64); 4]>,
}

impl Dealer {
    /// Cuts `units`, which is not empty, into at most `threads` shares.
    pub fn new(units: Range<u64>, threads: usize) -> Self {
        let len = units.end - units.start;
        let count = len.min(threads as u64);
        let edge = |share: u64| units.start + len / count * share + share.min(len % count);
        let shares: Box<[Share]> =
            (0..count).map(|it| Share::new(edge(it)..edge(it + 1))).collect();
        let crew = |members: &[Share]| Crew {
            undealt: AtomicU32::new((1 << members.len()) - 1),
            shares_undone: AtomicUsize::new(members.len()),
        };
        let crews: SmallVec<_> = shares.chunks(CREW).map(crew).collect();
        Self { shares, crews_undone: AtomicUsize::new(crews.len()), crews }
    }

    /// Makes each piece one unit, so that no unit is stuck behind another in one thread's hands.
    pub fn singly(mut self) -> Self {
        self.shares.iter_mut().for_each(|share| (share.least, share.most) = (1, 1));
        self
    }

    /// How many units have not been taken.
    pub fn units_left(&self) -> u64 {
        self.shares.iter().map(|share| share.end - share.next.load(Relaxed)).sum()
    }

    /// For the thread that starts on share `first`.
    pub fn hand(&self, first: usize) -> Hand<'_> {
        Hand { dealer: self, first: first % self.shares.len(), distance: 0, taken: SmallVec::new() }
    }

    /// Notes that units of a share are done, and says whether they were the last of all.
    fn finish(&self, index: usize, units: u64) -> bool {
        self.shares[index].units_undone.fetch_sub(units, AcqRel) == units
            && self.crews[index / CREW].shares_undone.fetch_sub(1, AcqRel) == 1
            && self.crews_undone.fetch_sub(1, AcqRel) == 1
    }

    fn timing(&self) -> Timing {
        let total = self.shares.iter().map(|share| share.total_time.load(Relaxed)).sum();
        let longest = self.shares.iter().map(|share| share.longest_time.load(Relaxed)).max();
        Timing { total, longest: longest.unwrap_or(0) }
    }
}

impl Share {
    fn new(units: Range<u64>) -> Self {
        let len = units.end - units.start;
        Self {
            next: AtomicU64::new(units.start),
            end: units.end,
            least: len.div_ceil(SMALLEST_PIECE),
            most: len.div_ceil(LARGEST_PIECE),
            units_undone: AtomicU64::new(len),
            total_time: AtomicU64::new(0),
            longest_time: AtomicU64::new(0),
        }
    }

    fn take(&self) -> Option<Range<u64>> {
        let end_of_piece = |start: u64| {
            let left = self.end - start;
            start + (left / 4).clamp(self.least, self.most).min(left)
        };
        let advance = |start| (start < self.end).then(|| end_of_piece(start));
        let start = self.next.fetch_update(Relaxed, Relaxed, advance).ok()?;
        Some(start..end_of_piece(start))
    }
}

impl Hand<'_> {
    /// Notes that all its pieces are done, in so many nanoseconds. If they were the last, gives the
    /// time of all hands.
    pub fn finish(self, time: u64) -> Option<Timing> {
        let own = &self.dealer.shares[self.first];
        own.total_time.fetch_add(time, Relaxed);
        own.longest_time.fetch_max(time, Relaxed);
        // The end of all needs each of these, so it can only come with the last.
        let was_last = self.taken.iter().any(|&(index, units)| self.dealer.finish(index, units));
        was_last.then(|| self.dealer.timing())
    }

    fn take_from(&mut self, index: usize) -> Option<Range<u64>> {
        let share = &self.dealer.shares[index];
        let piece = share.take()?;
        if piece.end == share.end {
            self.dealer.crews[index / CREW].undealt.fetch_and(!(1 << (index % CREW)), Relaxed);
        }
        match self.taken.last_mut() {
            Some((last, units)) if *last == index => *units += piece.end - piece.start,
            _ => self.taken.push((index, piece.end - piece.start)),
        }
        Some(piece)
    }
}

impl Iterator for Hand<'_> {
    type Item = Range<u64>;

    fn next(&mut self) -> Option<Range<u64>> {
        while self.distance < self.dealer.shares.len().next_power_of_two() {
            let index = self.first ^ self.distance;
            let undealt =
                self.dealer.crews.get(index / CREW).map_or(0, |it| it.undealt.load(Relaxed));
            if undealt >> (index % CREW) & 1 == 1
                && let Some(piece) = self.take_from(index)
            {
                return Some(piece);
            }
            self.distance =
                if undealt == 0 { self.distance | (CREW - 1) } else { self.distance } + 1;
        }
        None
    }
}
