//! Deals a range of work units to threads, without a lock.
//!
//! The range is cut into one share a thread, so a repeated launch finds its data in the same
//! core's cache. A thread takes pieces from the front of its own share and then from the front of
//! the others', which evens out uneven units.
//!
//! Whoever starts on share 0 always takes the lowest unit that is left. A unit that waits for
//! lower ones, as in a look-back scan, therefore never waits for ever.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A piece is a quarter of what is left of its share, but within these fractions of the whole share.
const LARGEST_PIECE: u64 = 16;
const SMALLEST_PIECE: u64 = 256;

pub(crate) struct Dealer {
    shares: Box<[Share]>,
}

/// Aligned so that threads at work on their own shares touch no common cache line.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
    /// The bounds on the size of a piece.
    least: u64,
    most: u64,
}

impl Dealer {
    /// Cuts `units`, which is not empty, into at most `threads` shares.
    pub fn new(units: Range<u64>, threads: usize) -> Self {
        let len = units.end - units.start;
        let count = len.min(threads as u64);
        let edge = |share: u64| units.start + len / count * share + share.min(len % count);
        let share = |index| {
            let (start, end) = (edge(index), edge(index + 1));
            let [least, most] =
                [SMALLEST_PIECE, LARGEST_PIECE].map(|parts| (end - start).div_ceil(parts));
            Share { next: AtomicU64::new(start), end, least, most }
        };
        Self { shares: (0..count).map(share).collect() }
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

    /// The pieces for the thread that starts on share `first`. It ends when nothing is left.
    pub fn pieces(&self, first: usize) -> impl Iterator<Item = Range<u64>> {
        let (before, after) = self.shares.split_at(first % self.shares.len());
        after.iter().chain(before).flat_map(|share| std::iter::from_fn(|| share.take()))
    }
}

impl Share {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_dealt_once() {
        for (units, threads) in [(0..1, 4), (3..10, 3), (0..100_003, 5), (0..u64::MAX, 2)] {
            let dealer = &Dealer::new(units.clone(), threads);
            let mut pieces: Vec<Range<u64>> = std::thread::scope(|scope| {
                let take = |share| scope.spawn(move || dealer.pieces(share).collect::<Vec<_>>());
                let threads: Vec<_> = (0..threads).map(take).collect();
                threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
            });
            pieces.sort_by_key(|piece| piece.start);
            assert!(pieces.windows(2).all(|pair| pair[0].end == pair[1].start));
            assert_eq!(pieces[0].start..pieces[pieces.len() - 1].end, units);
        }
    }

    #[test]
    fn the_first_share_takes_the_lowest_unit_left() {
        let dealer = Dealer::new(0..1000, 4);
        assert!(dealer.pieces(0).flatten().eq(0..1000));
    }
}
