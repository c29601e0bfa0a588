//! Tells global memory that nothing has set.
//!
//! New memory is filled with a *poison*. Whatever sets it, be it a kernel, a copy or the host,
//! removes that, and a copy of unset memory takes it along.

use std::ops::Range;

use super::Memory;
use super::spans::Span;

/// The word that new memory is filled with. As a `float` it is a NaN.
pub const POISON: u32 = 0xffb7_5ac3;

/// In a larger allocation, random data could hold one such word, so another must lie near it.
const SMALL_BYTES: u64 = 64 << 10;
const NEAR_BYTES: u64 = 128;

/// A load of memory that was never set.
#[derive(Clone, Copy)]
pub struct UnsetRead<'a> {
    pub span: Span<'a>,
    pub address: u64,
    pub site: usize,
}

/// Whether all words of these bytes are unset.
pub fn is_unset(memory: &dyn Memory, allocation: &Range<u64>, bytes: Range<u64>) -> bool {
    let (first, end) = (bytes.start & !3, allocation.end.next_multiple_of(4));
    let is_poison = |word| memory.read(word, 4) == u64::from(POISON);
    let has_neighbour = || {
        let before = allocation.start.max(first.saturating_sub(NEAR_BYTES))..first;
        let after = first + 4..end.min(first + 4 + NEAR_BYTES);
        let is_at_edge = before.is_empty() || after.is_empty();
        is_at_edge || [after, before].into_iter().any(|near| memory.find_poison(near).is_some())
    };
    (first..bytes.end).step_by(4).all(is_poison)
        && (end - allocation.start <= SMALL_BYTES || has_neighbour())
}
