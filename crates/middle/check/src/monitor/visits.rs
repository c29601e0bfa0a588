//! The trails of the allocations that a launch has come to.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::spans::Span;
use super::{Launch, Memory};
use crate::site::Quiet;
use crate::trail::Visit;
use crate::{Touch, Trail};

/// To find how far a kernel's own marks reach, all are read. That pays up to this many for a
/// work-item, besides the first.
const SCANNED_BYTES_AN_ITEM: u64 = 256;
const SCANNED_BYTES: u64 = 256 << 10;

pub struct Visits<'a> {
    launch: &'a Launch<'a>,
    memory: &'a dyn Memory,
    opened: Vec<Opened>,
    /// By the start of their allocations; absent if another command has the trail.
    numbers: FxHashMap<u64, Option<usize>>,
    /// For each site and trail.
    marks: FxHashMap<(usize, usize), u8>,
}

struct Opened {
    trail: Trail,
    /// Whether a read, and whether a write, may race with another command.
    has_rivals: [bool; 2],
    is_marked: bool,
    /// Those that the kernel's own code leaves, each for reads or for writes.
    own_marks: Vec<(bool, Range<u8>)>,
}

impl<'a> Visits<'a> {
    pub fn new(launch: &'a Launch<'a>, memory: &'a dyn Memory) -> Self {
        Self {
            launch,
            memory,
            opened: Vec::new(),
            numbers: FxHashMap::default(),
            marks: FxHashMap::default(),
        }
    }

    /// Gives the number of an allocation's trail.
    pub fn open(&mut self, allocation: &Range<u64>) -> Option<usize> {
        *self.numbers.entry(allocation.start).or_insert_with(|| {
            let mut trail = self.memory.open(allocation)?;
            let &Launch { ref visitor, sites, marks_all, may_wait, .. } = self.launch;
            // Two launches may order their accesses by atomics.
            let is_judged = visitor.rank.is_some() && !(may_wait && sites.acquires_widely);
            trail.make_room();
            let has_rivals = [false, true].map(|writes| {
                is_judged && trail.has_rivals(visitor, Touch { writes, is_atomic: false })
            });
            let is_marked = visitor.rank.is_some() && (marks_all || trail.is_shared);
            self.opened.push(Opened { trail, has_rivals, is_marked, own_marks: Vec::new() });
            Some(self.opened.len() - 1)
        })
    }

    /// Whether some word of the allocation is unset. The search goes on from where it last ended.
    pub fn has_poison(&mut self, number: usize) -> bool {
        let trail = &mut self.opened[number].trail;
        let end = trail.addresses.end.next_multiple_of(4);
        trail.set_until = self.memory.find_poison(trail.set_until..end).unwrap_or(end);
        trail.set_until < end
    }

    /// The addresses of the allocation that a span is part of.
    pub fn allocation(&self, span: &Span) -> Range<u64> {
        span.trail
            .map_or(span.start..span.end, |number| self.opened[number].trail.addresses.clone())
    }

    /// The first address at which an access races with another command.
    #[inline]
    pub fn rival(
        &self,
        span: &Span,
        touch: Touch,
        addresses: &Range<u64>,
    ) -> Option<(u64, &Visit)> {
        let opened = Some(&self.opened[span.trail?])
            .filter(|it| it.has_rivals[usize::from(touch.writes)])?;
        opened.trail.rival(&self.launch.visitor, touch, addresses)
    }

    #[inline]
    pub fn mark(&mut self, span: &Span, site: usize, touch: Touch, addresses: Range<u64>) {
        if let Some(number) = span.trail.filter(|&number| self.opened[number].is_marked) {
            self.mark_in(number, site, touch, addresses);
        }
    }

    fn mark_in(&mut self, number: usize, site: usize, touch: Touch, addresses: Range<u64>) {
        let (trail, launch) = (&mut self.opened[number].trail, self.launch);
        let add = || trail.add_visit(&launch.visitor, launch.sites.list[site].place.clone(), touch);
        let mark = *self.marks.entry((site, number)).or_insert_with(add);
        trail.mark(touch.writes, mark, addresses);
    }

    /// Whether the kernel's own code may make these reads and writes of a span.
    pub fn may_delegate(&self, span: &Span, quiet: &[Vec<Quiet>; 2]) -> bool {
        let Some(number) = span.trail else { return true };
        let Opened { trail, has_rivals, is_marked, .. } = &self.opened[number];
        let items =
            self.launch.grid.global.iter().fold(1, |all: u64, &size| all.saturating_mul(size));
        let affordable = items.saturating_mul(SCANNED_BYTES_AN_ITEM).saturating_add(SCANNED_BYTES);
        let is_too_large =
            trail.is_shared && trail.addresses.end - trail.addresses.start > affordable;
        [false, true].into_iter().zip(quiet).all(|(writes, list)| {
            let can_mark = !is_marked || !is_too_large && trail.has_room_for(writes, list.len());
            list.is_empty() || can_mark && !has_rivals[usize::from(writes)]
        })
    }

    /// Gives where the mark of `pointer` is and the first mark of the list, unless none are needed.
    pub fn delegate(
        &mut self,
        span: &Span,
        pointer: u64,
        quiet: &[Quiet],
        writes: bool,
    ) -> Option<[u64; 2]> {
        let Opened { trail, own_marks, .. } =
            Some(&mut self.opened[span.trail?]).filter(|it| it.is_marked)?;
        let add = |&Quiet { ref place, is_atomic }| {
            trail.add_visit(&self.launch.visitor, place.clone(), Touch { writes, is_atomic })
        };
        let first = quiet.iter().map(add).min()?;
        own_marks.push((writes, first..first + quiet.len() as u8));
        Some([trail.place_of_mark(writes, pointer), u64::from_ne_bytes([first; 8])])
    }

    pub fn finish(self) -> Vec<Trail> {
        let finish = |Opened { mut trail, own_marks, .. }| {
            if trail.is_shared {
                own_marks.into_iter().for_each(|(writes, marks)| trail.find_hull(writes, marks));
            }
            trail
        };
        self.opened.into_iter().map(finish).collect()
    }
}
