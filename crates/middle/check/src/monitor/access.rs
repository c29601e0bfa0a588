//! Judges loads, stores and atomic operations: a vector at a time if it is plainly right, and
//! otherwise lane by lane.

use std::ops::Range;

use super::history::{Record, Run, Use};
use super::spans::{Span, State};
use super::unset::{UnsetRead, is_unset};
use super::wording::{Fault, Item};
use super::{Call, Monitor, Operands};
use crate::Touch;
use crate::site::{Access, Answer, Home, Target};

const ALLOWED: u64 = 1;

impl Access {
    fn touch(&self) -> Touch {
        Touch { writes: self.writes, is_atomic: self.ordering.is_some() }
    }
}

impl<'a> Monitor<'a> {
    pub(super) fn access(&mut self, call: Call, access: &'a Access, operands: &mut Operands) {
        if access.ordering.is_none() && self.pass_run(call, access, operands) {
            return;
        }
        let addresses = operands[0];
        let ordering = access.ordering.filter(|_| self.launch.sites.synchronizes);
        let places = || call.items().zip(call.active().map(|lane| addresses[lane]));
        let is_local = |address| self.launch.scratch.contains(&address);
        if let Some(ordering) = ordering.filter(|_| access.reads) {
            places().for_each(|(item, at)| self.order.observe(item, at, is_local(at), ordering));
        }
        for lane in call.active() {
            operands[0][lane] = self.judge_lane(call, lane, access, &addresses, operands);
        }
        if let Some(ordering) = ordering.filter(|_| access.writes) {
            self.order.tick();
            for (item, address) in places() {
                // An update reads what the lanes before it have written.
                if access.reads {
                    self.order.observe(item, address, is_local(address), ordering);
                }
                self.order.publish(item, address, is_local(address), ordering);
            }
        }
    }

    /// Records and allows neighbouring lanes with neighbouring addresses, if there is nothing to say.
    fn pass_run(&mut self, call: Call, access: &'a Access, operands: &mut Operands) -> bool {
        let lanes = call.lanes.trailing_zeros() as usize..64 - call.lanes.leading_zeros() as usize;
        let (addresses, size) = (&operands[0][lanes.clone()], access.size);
        let start = addresses[0];
        let steps = addresses.iter().zip(&addresses[1..]);
        let strays = steps.fold(0, |strays, (this, next)| strays | next.wrapping_sub(*this) ^ size);
        let bytes = size * lanes.len() as u64;
        if strays != 0
            || call.lanes.count_ones() as usize != lanes.len()
            || self.copies.are_pending()
        {
            return false;
        }
        let span = self.spans.find(call.site, access.target, operands[2][lanes.start], start);
        let is_meant =
            matches!(access.target, Target::Window(_)) || span.holds(operands[2][lanes.end - 1]);
        if span.state != State::Live || !span.admits(start, bytes) || !is_meant {
            return false;
        }
        let (addresses, is_local) = (start..start + bytes, span.home == Home::Local);
        let words = start & !3..addresses.end.next_multiple_of(4);
        if access.reads && span.may_be_unset && self.memory.find_poison(words).is_some()
            || self.spans.visits.rival(&span, access.touch(), &addresses).is_some()
        {
            return false;
        }
        let first =
            Use { item: call.first + lanes.start as u32, site: call.site, touch: access.touch() };
        let run = Run { start, size, items: lanes.len(), first };
        if span.is_watched && !self.history.add_run(&run, is_local, &self.order) {
            return false;
        }
        self.spans.visits.mark(&span, call.site, access.touch(), addresses);
        match access.answer {
            Answer::Parts(_) => operands[0][lanes].fill(ALLOWED),
            Answer::Shadow => {
                for answer in &mut operands[0][lanes] {
                    *answer = self.spans.shadow(&span, *answer, access.writes);
                }
            }
        }
        true
    }

    /// Gives the answer.
    fn judge_lane(
        &mut self,
        call: Call,
        lane: usize,
        access: &'a Access,
        addresses: &[u64],
        operands: &Operands,
    ) -> u64 {
        let (site, item, address) = (call.site, call.item(lane), addresses[lane]);
        let (size, touch) = (access.size, access.touch());
        let span = self.spans.find(site, access.target, operands[2][lane], address);
        if !span.admits(address, size) {
            let offset = address.wrapping_sub(span.start) as i64;
            self.note(site, item, Fault::Outside { span, offset, size, writes: touch.writes });
            return 0;
        }
        if span.state == State::Foreign && self.spans.forbids_host_memory {
            self.note(site, item, Fault::HostMemory { address, size, touch });
        }
        let bytes = address..address + size;
        if let Some((address, visit)) = self.spans.visits.rival(&span, touch, &bytes) {
            let visit = visit.clone();
            self.note(site, item, Fault::Unordered { span, address, size, touch, visit });
        }
        self.spans.visits.mark(&span, site, touch, bytes.clone());
        if self.copies.are_pending() {
            self.check_against_copies(site, item, &span, &bytes, touch);
        }
        if span.is_watched {
            let new = Use { item: item.local, site, touch };
            let is_rewrite = |earlier: Record| {
                // Lanes that come before in this very call have not stored yet.
                let twins = call.active().take_while(|&it| it < lane);
                let there = || match twins.filter(|&it| addresses[it] == address).last() {
                    Some(twin) => operands[1][twin],
                    None => self.memory.read(address, size.min(8) as usize),
                };
                earlier.writes() && touch.writes && !touch.is_atomic && there() == operands[1][lane]
            };
            let is_local = span.home == Home::Local;
            let rival = self.history.add(address, size, new, is_local, &self.order, is_rewrite);
            if let Some(rival) = rival.filter(|_| !self.barriers.has_diverged) {
                let owner = Item { group: self.order.group_at(rival.stamp()), local: rival.item() };
                let has_passed_barrier = self.order.has_barrier_after(rival.stamp());
                let fault = Fault::Race {
                    span,
                    address,
                    size,
                    new,
                    other: rival.into(),
                    owner,
                    has_passed_barrier,
                };
                self.note(site, item, fault);
            }
        }
        match access.answer {
            _ if access.reads && span.may_be_unset => {
                self.answer_if_unset(site, item, access, span, bytes)
            }
            Answer::Parts(_) => ALLOWED,
            Answer::Shadow => self.spans.shadow(&span, address, access.writes),
        }
    }

    fn answer_if_unset(
        &mut self,
        site: usize,
        item: Item,
        access: &Access,
        span: Span<'a>,
        bytes: Range<u64>,
    ) -> u64 {
        let parts = if let Answer::Parts(parts) = access.answer { u64::from(parts) } else { 1 };
        let (allocation, size) = (self.spans.visits.allocation(&span), access.size / parts);
        let is_unset = |part: &u64| {
            let start = bytes.start + part * size;
            is_unset(self.memory, &allocation, start..start + size)
        };
        let mut unset = (0..parts).filter(is_unset).fold(0, |all: u64, part| all | 1 << part);
        if unset != 0 {
            let address = bytes.start + size * u64::from(unset.trailing_zeros());
            let read = UnsetRead { span, address, site };
            self.unset_reads.insert(item.local, read);
            // An update would hide the fault, and a lock that is not cleared would never be free.
            if access.ordering.is_some() {
                self.note(site, item, Fault::Updates(read));
                self.memory.clear(bytes.clone());
                unset = 0;
            }
        }
        match access.answer {
            Answer::Parts(_) => unset << 1 | u64::from(u64::from(unset.count_ones()) < parts),
            Answer::Shadow if unset != 0 => self.spans.unset_shadow(),
            Answer::Shadow => self.spans.shadow(&span, bytes.start, access.writes),
        }
    }
}
