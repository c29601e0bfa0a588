//! The order that the uses of a buffer must run in.
//!
//! A use waits for the unfinished uses of overlapping bytes, unless both only read. A sub-buffer
//! shares the history of its parent, so parts that do not overlap are independent.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use lockstep_runtime::{Event, lock};
use smallvec::SmallVec;

use super::Access;
use crate::event::{Events, is_settled};
use crate::fork::Section;

/// The thread of a host accessor, or nothing for a command.
pub type Holder = Option<libc::pthread_t>;

/// The uses that a new one may have to wait for.
#[derive(Default)]
pub struct History {
    writes: Uses,
    reads: Uses,
}

/// Uses, in which those that overlap a range are found without a look at the rest.
#[derive(Default)]
struct Uses {
    /// By the power of two that their length rounds up to, then by their start and their number.
    by_length: BTreeMap<usize, BTreeMap<(usize, u64), Use>>,
    added: u64,
    /// Once this many have been added, those that have ended are removed.
    next_sweep: u64,
}

struct Use {
    bytes: Range<usize>,
    event: Event,
    holder: Holder,
}

impl Uses {
    fn add(&mut self, new: Use) {
        // Waiting for as many additions as there are uses left keeps each at constant cost.
        if self.added >= self.next_sweep {
            let mut left = 0;
            for uses in self.by_length.values_mut() {
                uses.retain(|_, old| !is_settled(&old.event));
                left += uses.len() as u64;
            }
            self.next_sweep = self.added + left.max(8);
        }
        self.added += 1;
        let uses = self.by_length.entry(new.bytes.len().next_power_of_two()).or_default();
        uses.insert((new.bytes.start, self.added), new);
    }

    /// Asks of each unfinished use that overlaps `bytes` whether it stays.
    fn retain_overlapping(&mut self, bytes: &Range<usize>, mut stays: impl FnMut(&Use) -> bool) {
        for (&longest, uses) in &mut self.by_length {
            let first_start = bytes.start.saturating_sub(longest - 1);
            let mut removed: SmallVec<[_; 4]> = SmallVec::new();
            for (&key, old) in uses.range((first_start, 0)..(bytes.end, 0)) {
                let overlaps = bytes.start < old.bytes.end;
                if is_settled(&old.event) || overlaps && !stays(old) {
                    removed.push(key);
                }
            }
            removed.iter().for_each(|key| drop(uses.remove(key)));
        }
    }
}

impl History {
    fn add_conflicts(&mut self, access: &Access, holder: Holder, events: &mut Events) {
        let mut add = |earlier: &Use| {
            // A thread that waited for its own host accessor would wait forever. In a forked child,
            // all holds have ended.
            let is_harmless =
                earlier.holder.is_some() && (earlier.holder == holder || earlier.event.has_ended());
            events.extend((!is_harmless).then(|| earlier.event.clone()));
            true
        };
        self.writes.retain_overlapping(access.buffer.bytes(), &mut add);
        if access.writes() {
            self.reads.retain_overlapping(access.buffer.bytes(), &mut add);
        }
    }

    fn record(&mut self, access: &Access, event: &Event, holder: Holder) {
        let bytes = access.buffer.bytes();
        let new = Use { bytes: bytes.clone(), event: event.clone(), holder };
        if !access.writes() {
            return self.reads.add(new);
        }
        // Whatever follows this write also follows what it covers, except for holds, which may
        // overlap in time.
        let stays = |earlier: &Use| {
            let is_covered = bytes.start <= earlier.bytes.start && earlier.bytes.end <= bytes.end;
            !is_covered || earlier.holder.is_some()
        };
        self.writes.retain_overlapping(bytes, stays);
        self.reads.retain_overlapping(bytes, stays);
        self.writes.add(new);
    }
}

/// The histories of a command's buffers, locked so that it takes one place in all of them.
pub struct Turn<'a> {
    accesses: &'a [Access<'a>],
    holder: Holder,
    histories: SmallVec<[(&'a Mutex<History>, MutexGuard<'a, History>); 8]>,
    _section: Section,
}

impl<'a> Turn<'a> {
    pub fn take(accesses: &'a [Access<'a>], holder: Holder) -> Self {
        let section = Section::enter();
        let mut histories: SmallVec<[_; 8]> =
            accesses.iter().map(|access| &access.buffer.store().history).collect();
        // One order for all threads rules out a deadlock.
        histories.sort_unstable_by_key(|&history| std::ptr::from_ref(history));
        histories.dedup_by_key(|history| std::ptr::from_ref(*history));
        let histories = histories.into_iter().map(|history| (history, lock(history))).collect();
        Self { accesses, holder, histories, _section: section }
    }

    /// The events that the command must wait for, and those that a fork has left behind.
    pub fn conflicts(&mut self) -> Events {
        let (mut events, holder) = (Events::new(), self.holder);
        self.for_each(|history, access| history.add_conflicts(access, holder, &mut events));
        events
    }

    /// Makes later uses wait for `event`.
    pub fn record(mut self, event: &Event) {
        let holder = self.holder;
        if !event.has_ended() {
            self.for_each(|history, access| history.record(access, event, holder));
        }
    }

    fn for_each(&mut self, mut visit: impl FnMut(&mut History, &Access)) {
        for (mutex, history) in &mut self.histories {
            let own = |access: &&Access| std::ptr::eq(&access.buffer.store().history, *mutex);
            self.accesses.iter().filter(own).for_each(|access| visit(history, access));
        }
    }
}
