//! The commands that have not ended, and the freed memory that they may still use.
//!
//! Code that was written for CUDA frees memory without waiting. Such memory stays until the commands
//! that were submitted in its lifetime have ended. It is left with the newest of them, and as that
//! ends, it passes to the one before. So neither a `free` nor a command's end looks at the others.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use lockstep_runtime::Allocation;

use crate::failures::Listener;
use crate::fork::ProcessLock;
use crate::process::next_serial;

/// For each [`Reach`], the commands by their serial numbers.
static PENDING: ProcessLock<[Commands; 3]> = ProcessLock::new([const { BTreeMap::new() }; 3]);

type Commands = BTreeMap<u64, Entry>;

/// The memory that a command may use without naming it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A copy or a fill, which keeps what it names.
    None,
    /// A host task.
    HostMemory,
    /// A kernel.
    AnyMemory,
}

struct Entry {
    listener: Arc<Listener>,
    freed: BinaryHeap<Freed>,
}

/// Memory that the program has freed. The greatest is the one that was allocated last.
#[derive(Clone)]
pub struct Freed {
    /// The serial number that it got when it was allocated.
    pub serial: u64,
    pub _memory: Arc<Allocation>,
}

/// A command's place among the pending ones, which it drops as it ends.
pub struct Ticket {
    reach: Reach,
    serial: u64,
}

impl Ticket {
    pub fn new(reach: Reach, listener: &Arc<Listener>) -> Self {
        let entry = Entry { listener: Arc::clone(listener), freed: BinaryHeap::new() };
        PENDING.with(|pending| {
            let serial = next_serial();
            pending[reach as usize].insert(serial, entry);
            Self { reach, serial }
        })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        // What this gives is dropped with no lock held.
        PENDING.with(|pending| {
            let commands = &mut pending[self.reach as usize];
            let mut own = commands.remove(&self.serial)?;
            let mut unused = Vec::new();
            if !own.freed.is_empty()
                && let Some((&serial, before)) = commands.range_mut(..self.serial).next_back()
            {
                while own.freed.peek().is_some_and(|freed| freed.serial > serial) {
                    unused.extend(own.freed.pop());
                }
                before.freed.append(&mut own.freed);
            }
            Some((own, unused))
        });
    }
}

/// Keeps memory for the commands with this reach that were submitted since it was allocated.
pub fn keep_for(reach: Reach, freed: &Freed) {
    PENDING.with(|pending| {
        let newest = pending[reach as usize].last_entry();
        if let Some(mut newest) = newest.filter(|newest| *newest.key() > freed.serial) {
            newest.get_mut().freed.push(freed.clone());
        }
    });
}

/// Counts, up to `limit`, the commands with a serial number below `end` whose listener is chosen.
pub fn count(end: u64, limit: usize, is_chosen: impl Fn(&Listener) -> bool) -> usize {
    PENDING.with(|pending| {
        let commands = pending.iter().flat_map(|commands| commands.range(..end));
        commands.filter(|(_, command)| is_chosen(&command.listener)).take(limit).count()
    })
}

/// Forgets the commands, which will never end in a forked child, and gives the listener of each.
pub fn forget_all() -> Vec<Arc<Listener>> {
    let pending = PENDING.with(std::mem::take);
    let commands = pending.iter().flat_map(Commands::values);
    let listeners = commands.map(|command| Arc::clone(&command.listener)).collect();
    // Freeing memory needs locks that the fork still holds.
    std::mem::forget(pending);
    listeners
}

impl Ord for Freed {
    fn cmp(&self, other: &Self) -> Ordering {
        self.serial.cmp(&other.serial)
    }
}

impl PartialOrd for Freed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Freed {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
    }
}

impl Eq for Freed {}
