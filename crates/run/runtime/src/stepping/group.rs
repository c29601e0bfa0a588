//! Decides which work-item of a group runs next: always the first that can.

use std::ops::Range;

use lockstep_ir::{Member, Scope, collective_results};
use lockstep_module::stepwise::Stop;

use super::item::{Item, Place, Stacks, Surroundings, Wait};
use crate::{ALIGNMENT, Allocation, Failure};

/// After so many rounds of polling, other groups have a turn.
const ROUNDS: usize = 64;

pub struct Group<'a> {
    surroundings: &'a Surroundings<'a>,
    /// That of the first work-item.
    place: Place,
    states: Vec<State>,
    /// The local variables, while another group has the code's.
    saved: Vec<Vec<u8>>,
    _local_arguments: Allocation,
}

enum State {
    Unstarted,
    /// With the answer to its last wait.
    Ready(Item, u64),
    Waiting(Item, Wait),
    Ended,
}

/// How a group's turn ends.
#[derive(PartialEq)]
pub enum Turn {
    Polling,
    Ended,
}

impl<'a> Group<'a> {
    pub fn new(
        surroundings: &'a Surroundings<'a>,
        number: u64,
        local_bytes: usize,
    ) -> Result<Self, Failure> {
        let (grid, [width, height, _]) = (surroundings.grid, surroundings.grid.groups());
        let group = [number % width, number / width % height, number / width / height];
        let size = [0, 1, 2]
            .map(|dim| grid.local[dim].min(grid.global[dim] - group[dim] * grid.local[dim]));
        let memory = Allocation::new(local_bytes, ALIGNMENT).map_err(|_| Failure::OutOfMemory)?;
        let local_arguments = memory.address()..memory.address() + local_bytes;
        Ok(Self {
            surroundings,
            place: Place { group, size, linear_id: 0, local_arguments },
            states: (0..size.iter().product()).map(|_: u64| State::Unstarted).collect(),
            saved: Vec::new(),
            _local_arguments: memory,
        })
    }

    /// No other group of any launch may run meanwhile.
    pub fn run(&mut self, stacks: &mut Stacks) -> Result<Turn, Failure> {
        // SAFETY: these are the code's variables, which this group now has to itself.
        let bytes = |local: &Range<usize>| unsafe {
            std::slice::from_raw_parts_mut(local.start as *mut u8, local.len())
        };
        let locals = &self.surroundings.code.locals;
        locals
            .iter()
            .zip(&self.saved)
            .for_each(|(local, saved)| bytes(local).copy_from_slice(saved));
        let (count, size) = (self.states.len(), self.surroundings.sub_group_size as usize);
        let mut rounds = 0;
        while rounds < ROUNDS {
            for first in (0..count).step_by(size) {
                self.run_sub_group(first..count.min(first + size), stacks)?;
            }
            let polling: Vec<_> =
                (0..count).filter(|&it| matches!(self.stop_of(it), Some(Stop::Pause))).collect();
            if !polling.is_empty() {
                rounds += 1;
                polling.into_iter().for_each(|item| self.release(item, 0));
            } else if !self.complete_meeting(0..count, Scope::Group) {
                return Ok(Turn::Ended);
            }
        }
        self.saved = locals.iter().map(|local| bytes(local).to_vec()).collect();
        Ok(Turn::Polling)
    }

    /// Runs until one work-item polls, or each has ended or waits for the group.
    fn run_sub_group(&mut self, items: Range<usize>, stacks: &mut Stacks) -> Result<(), Failure> {
        loop {
            items.clone().try_for_each(|item| self.resume(item, stacks))?;
            let polls = items.clone().any(|item| matches!(self.stop_of(item), Some(Stop::Pause)));
            if polls || !self.complete_meeting(items.clone(), Scope::SubGroup) {
                return Ok(());
            }
        }
    }

    fn resume(&mut self, index: usize, stacks: &mut Stacks) -> Result<(), Failure> {
        let (item, answer) = match std::mem::replace(&mut self.states[index], State::Ended) {
            State::Unstarted => {
                let place = Place { linear_id: index as u64, ..self.place.clone() };
                // SAFETY: the group borrows the surroundings, and runs only in its turn.
                let item = unsafe { Item::new(self.surroundings, place, stacks) };
                (item.map_err(|_| Failure::OutOfMemory)?, 0)
            }
            State::Ready(item, answer) => (item, answer),
            other => {
                self.states[index] = other;
                return Ok(());
            }
        };
        if let Some((item, wait)) = item.resume(answer, stacks) {
            self.states[index] = State::Waiting(item, wait);
        }
        Ok(())
    }

    fn wait_of(&self, item: usize) -> Option<Wait> {
        if let State::Waiting(_, wait) = self.states[item] { Some(wait) } else { None }
    }

    fn stop_of(&self, item: usize) -> Option<Stop> {
        self.wait_of(item).map(|wait| self.surroundings.code.stops[wait.stop])
    }

    fn release(&mut self, index: usize, answer: u64) {
        if let State::Waiting(item, _) = std::mem::replace(&mut self.states[index], State::Ended) {
            self.states[index] = State::Ready(item, answer);
        }
    }

    /// Lets those of some work-items go on that wait for each other at the lowest rank, if any do.
    fn complete_meeting(&mut self, items: Range<usize>, among: Scope) -> bool {
        let meeting = |item| match self.stop_of(item)? {
            Stop::Meeting { scope, collective, rank } if scope == among => Some((rank, collective)),
            _ => None,
        };
        let Some((lowest, collective)) = items.clone().filter_map(meeting).min_by_key(|it| it.0)
        else {
            return false;
        };
        let size =
            if among == Scope::SubGroup { self.surroundings.sub_group_size } else { u64::MAX };
        let member = |item: usize| {
            let [value, source] = self
                .wait_of(item)
                .filter(|_| meeting(item).is_some_and(|it| it.0 == lowest))?
                .operands;
            Some(Member {
                place: item - items.start,
                value: value.into(),
                source: (source % size) as usize,
            })
        };
        let members: Vec<_> = items.clone().filter_map(member).collect();
        let results =
            collective.map(|(op, ty)| collective_results(op, ty, &members)).unwrap_or_default();
        for (index, member) in members.iter().enumerate() {
            self.release(
                items.start + member.place,
                results.get(index).map_or(0, |&bits| bits as u64),
            );
        }
        true
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        for state in self.states.drain(..) {
            if let State::Ready(item, _) | State::Waiting(item, _) = state {
                item.abandon();
            }
        }
    }
}
