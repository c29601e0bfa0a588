//! What commands have done to an allocation.
//!
//! Each byte has a *mark* for its last reader and one for its last writer. A mark numbers a *visit*:
//! one command at one place in the source. A later reader displaces an earlier one, so a race can be
//! missed but never invented.

use std::ops::Range;
use std::sync::Arc;

use crate::{Finding, FindingKind, Rank, SourceLocation};

/// With more visits than this, the next command starts afresh, so that it has marks to spare.
const KEPT_VISITS: usize = 160;
const MAX_VISITS: usize = u8::MAX as usize;

/// The record of one allocation.
pub struct Trail {
    /// Those of the allocation.
    pub addresses: Range<u64>,
    /// The host may access it directly.
    pub is_shared: bool,
    /// No word before this address is unset.
    pub set_until: u64,
    /// For reads and for writes.
    layers: [Layer; 2],
}

#[derive(Default)]
struct Layer {
    /// Empty until the first visit. The kernel's code writes these through their address.
    marks: Vec<u8>,
    visits: Vec<Visit>,
}

/// A command, or the host.
pub struct Visitor {
    /// Absent for the host.
    pub rank: Option<Arc<Rank>>,
    /// For a message, such as "a copy".
    pub name: String,
    /// Empty unless it is a launch.
    pub kernel: String,
    /// The kernel's source, if that came through the API.
    pub source: Option<Arc<[u8]>>,
    /// The line of the host's code that it comes from. It is slow to find.
    pub caller: Box<dyn Fn() -> Option<SourceLocation> + Send + Sync>,
    /// It may tell the host by atomics that it is done.
    pub signals_host: bool,
}

/// A way to access memory.
#[allow(missing_docs)]
#[derive(Clone, Copy)]
pub struct Touch {
    pub writes: bool,
    pub is_atomic: bool,
}

#[derive(Clone)]
pub struct Visit {
    pub visitor: Arc<Visitor>,
    place: Option<SourceLocation>,
    pub touch: Touch,
    /// All that has its mark lies within these addresses.
    hull: Range<u64>,
}

impl Touch {
    /// For a message.
    pub fn verb(self) -> &'static str {
        match (self.writes, self.is_atomic) {
            (false, false) => "reads",
            (true, false) => "writes",
            (false, true) => "atomically reads",
            (true, true) => "atomically writes",
        }
    }
}

impl Visit {
    pub fn place(&self) -> Option<SourceLocation> {
        self.place.clone().or_else(|| (self.visitor.caller)())
    }

    fn races_with(&self, later: &Visitor, touch: Touch) -> bool {
        let is_ordered = self.visitor.rank.as_ref().is_none_or(|own| match &later.rank {
            Some(later) => own.precedes(later),
            None => own.is_known() || self.visitor.signals_host,
        });
        !is_ordered
            && (touch.writes || self.touch.writes)
            && !(touch.is_atomic && self.touch.is_atomic)
    }

    /// The end of a sentence about an access that races with it.
    pub fn clause(&self, later: &Visitor) -> String {
        let missing = match later.rank {
            Some(_) => "with no dependency or wait between the two commands",
            None => "with no wait for that command",
        };
        format!("which {} {} {missing}", self.visitor.name, self.touch.verb())
    }
}

impl Trail {
    /// That of an allocation which no command has touched.
    pub fn new(addresses: Range<u64>, is_shared: bool) -> Self {
        Self { set_until: addresses.start, addresses, is_shared, layers: Default::default() }
    }

    /// Comes before a command's first visit.
    pub fn make_room(&mut self) {
        for layer in self.layers.iter_mut().filter(|layer| layer.visits.len() > KEPT_VISITS) {
            *layer = Layer::default();
        }
    }

    /// Starts a visit, and gives its mark. If there is none left, the last is shared.
    pub fn add_visit(
        &mut self,
        visitor: &Arc<Visitor>,
        place: Option<SourceLocation>,
        touch: Touch,
    ) -> u8 {
        let Layer { marks, visits } = &mut self.layers[usize::from(touch.writes)];
        if marks.is_empty() {
            *marks = vec![0; (self.addresses.end - self.addresses.start) as usize];
        }
        match visits.get_mut(MAX_VISITS - 1) {
            Some(last) => {
                (last.place, last.touch.is_atomic) = (None, last.touch.is_atomic | touch.is_atomic)
            }
            None => visits.push(Visit { visitor: Arc::clone(visitor), place, touch, hull: 0..0 }),
        }
        visits.len() as u8
    }

    pub(crate) fn has_room_for(&self, writes: bool, visits: usize) -> bool {
        self.layers[usize::from(writes)].visits.len() + visits < MAX_VISITS
    }

    fn offsets(&self, addresses: &Range<u64>) -> Range<usize> {
        let Range { start, end } = self.addresses;
        let offset = |address: u64| (address.clamp(start, end) - start) as usize;
        offset(addresses.start)..offset(addresses.end)
    }

    /// Notes that a visit has reached these addresses.
    #[inline]
    pub fn mark(&mut self, writes: bool, mark: u8, addresses: Range<u64>) {
        let offsets = self.offsets(&addresses);
        let layer = &mut self.layers[usize::from(writes)];
        layer.marks[offsets].fill(mark);
        let hull = &mut layer.visits[usize::from(mark) - 1].hull;
        *hull = joined(hull.clone(), addresses);
    }

    /// Where a kernel's own code is to mark this address.
    pub(crate) fn place_of_mark(&mut self, writes: bool, address: u64) -> u64 {
        self.layers[usize::from(writes)].marks.as_mut_ptr() as u64
            + (address - self.addresses.start)
    }

    /// Finds how far a kernel's own code has put these marks.
    pub(crate) fn find_hull(&mut self, writes: bool, own: Range<u8>) {
        let Layer { marks, visits } = &mut self.layers[usize::from(writes)];
        let is_own = |mark: &u8| own.contains(mark);
        if let Some(first) = marks.iter().position(is_own) {
            let last = marks.iter().rposition(is_own).unwrap_or(first);
            let [start, end] = [first, last + 1].map(|offset| self.addresses.start + offset as u64);
            visits[usize::from(own.start) - 1].hull = start..end;
        }
    }

    /// Whether such an access could race anywhere in the allocation.
    pub fn has_rivals(&self, visitor: &Visitor, touch: Touch) -> bool {
        self.layers.iter().flat_map(|layer| &layer.visits).any(|it| it.races_with(visitor, touch))
    }

    /// The first address at which an access races, and with what.
    pub(crate) fn rival(
        &self,
        visitor: &Visitor,
        touch: Touch,
        addresses: &Range<u64>,
    ) -> Option<(u64, &Visit)> {
        let offsets = self.offsets(addresses);
        let layers = self.layers.iter().rev().take(1 + usize::from(touch.writes));
        layers.filter(|layer| !layer.marks.is_empty()).find_map(|layer| {
            let mut address = self.addresses.start + offsets.start as u64;
            layer.marks[offsets.clone()].chunk_by(u8::eq).find_map(|run| {
                address += run.len() as u64;
                let visit = &layer.visits[usize::from(run[0].checked_sub(1)?)];
                visit.races_with(visitor, touch).then_some((address - run.len() as u64, visit))
            })
        })
    }

    /// The race of an access by the host, a copy or a fill, which `verb` describes.
    pub fn race(
        &self,
        visitor: &Visitor,
        touch: Touch,
        verb: &str,
        addresses: &Range<u64>,
    ) -> Option<Finding> {
        let (address, visit) = self.rival(visitor, touch, addresses)?;
        let (offset, size) =
            (address - self.addresses.start, self.addresses.end - self.addresses.start);
        let (name, clause) = (&visitor.name, visit.clause(visitor));
        let message =
            format!("{name} {verb} offset {offset} of an allocation of {size} bytes, {clause}");
        // A kernel's line comes first, as in all other reports.
        let [mut place, mut other] = [visit.place(), (visitor.caller)()];
        if place.is_none() || visit.visitor.kernel.is_empty() && other.is_some() {
            std::mem::swap(&mut place, &mut other);
        }
        Some(Finding {
            kernel: visit.visitor.kernel.clone(),
            offset: Some(offset as i64),
            other,
            sources: [visit.visitor.source.clone(), None],
            ..Finding::new(FindingKind::DataRace, place, message)
        })
    }

    /// The addresses within which the host must not read, or must not write, before it waits.
    pub fn forbidden(&self, writes: bool) -> Range<u64> {
        let is_pending = |visit: &&Visit| {
            let Visitor { rank, signals_host, .. } = &*visit.visitor;
            !signals_host && rank.as_ref().is_some_and(|rank| !rank.is_known())
        };
        let layers = self.layers.iter().rev().take(1 + usize::from(writes));
        let visits = layers.flat_map(|layer| &layer.visits).filter(is_pending);
        visits.fold(0..0, |all, visit| joined(all, visit.hull.clone()))
    }
}

fn joined(one: Range<u64>, other: Range<u64>) -> Range<u64> {
    match (one.is_empty(), other.is_empty()) {
        (true, _) => other,
        (_, true) => one,
        _ => one.start.min(other.start)..one.end.max(other.end),
    }
}
