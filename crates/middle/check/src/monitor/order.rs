//! Which accesses happen before which.
//!
//! One clock ticks at each group and at each act of synchronization. Barriers are modelled by its
//! stamps alone, and atomics by [`Releases`].

use super::releases::{Knowledge, Release, Releases};
use crate::site::Ordering;

pub type Stamp = u32;

pub struct Order {
    now: Stamp,
    launch_start: Stamp,
    /// When each group began, from `first_group` on.
    group_starts: Vec<Stamp>,
    first_group: u64,
    group: Group,
    /// What each work-item has learnt since the last barrier.
    items: Vec<Item>,
    /// The stamps of earlier groups are too old to matter, so these are never cleared.
    sub_group_barriers: Vec<Stamp>,
    sub_group_bits: u32,
    releases: Releases,
}

#[derive(Default)]
struct Group {
    start: Stamp,
    /// The last barrier that ordered local memory, and the last for global memory; or the start.
    barriers: [Stamp; 2],
    /// The last of any kind.
    last_barrier: Stamp,
    /// What barriers have passed on to all.
    common: Item,
    /// Since the last barrier, a work-item has had a fence that releases; and one beyond the group.
    has_fenced: [bool; 2],
    /// Some entry of the work-items is not empty.
    has_items: bool,
}

#[derive(Clone, Copy, Default)]
struct Item {
    acquired: Knowledge,
    /// What it has read atomically, and would acquire by a fence.
    seen: Knowledge,
    /// What its fences have released, which its next atomic write publishes.
    fenced: Knowledge,
}

impl Order {
    pub fn new(now: Stamp, items: usize, sub_group_size: u32) -> Self {
        Self {
            now,
            launch_start: now,
            group_starts: Vec::new(),
            first_group: 0,
            group: Group::default(),
            items: vec![Item::default(); items],
            sub_group_barriers: vec![0; items],
            sub_group_bits: sub_group_size.ilog2(),
            releases: Releases::default(),
        }
    }

    pub fn now(&self) -> Stamp {
        self.now
    }

    pub fn is_worn_out(&self) -> bool {
        self.now > Stamp::MAX / 4
    }

    pub fn restart(&mut self) {
        let first_group = self.first_group + self.group_starts.len() as u64;
        *self = Self { first_group, ..Self::new(1, self.items.len(), 1 << self.sub_group_bits) };
    }

    pub fn tick(&mut self) -> Stamp {
        self.now = (self.now + 1).min(Stamp::MAX / 2);
        self.now
    }

    /// Groups come in rising order.
    pub fn enter_group(&mut self, group: u64) {
        let start = self.tick();
        self.group_starts.resize((group - self.first_group) as usize + 1, start);
        if self.group.has_items {
            self.items.fill(Item::default());
            self.releases.enter_group();
        }
        self.group = Group { start, barriers: [start; 2], last_barrier: start, ..Group::default() };
    }

    pub fn group_at(&self, stamp: Stamp) -> u64 {
        self.first_group + self.group_starts.partition_point(|&start| start <= stamp) as u64 - 1
    }

    pub fn group_start(&self) -> Stamp {
        self.group.start
    }

    /// The group's accesses before this happen before all that it does from now on.
    pub fn barrier(&self, is_local: bool) -> Stamp {
        self.group.barriers[usize::from(!is_local)]
    }

    /// Whether the current group has passed a barrier since, whatever that ordered.
    pub fn has_barrier_after(&self, stamp: Stamp) -> bool {
        (self.group.start..self.group.last_barrier).contains(&stamp)
    }

    /// Older accesses to local or to global memory happen before all that is to come.
    pub fn horizon(&self, is_local: bool) -> Stamp {
        if is_local { self.barrier(true) } else { self.launch_start }
    }

    /// Whether what `author` did at `stamp` happens before what `item` does now.
    #[inline]
    pub fn precedes(&self, author: u32, stamp: Stamp, item: u32, is_local: bool) -> bool {
        let (sub_group, is_own_group) = (author >> self.sub_group_bits, stamp >= self.group.start);
        let is_ordered = author == item
            || stamp < self.barrier(is_local)
            || item >> self.sub_group_bits == sub_group
                && stamp < self.sub_group_barriers[sub_group as usize];
        let is_covered = |&Release { group, item, until, is_wide }: &Release| {
            let nearness = [item == author, item >> self.sub_group_bits == sub_group, !is_local];
            let is_before = |(is_near, until): (bool, Stamp)| is_near && stamp < until;
            stamp >= group
                && (is_wide || is_own_group)
                && nearness.into_iter().zip(until).any(is_before)
        };
        let known = [self.items[item as usize].acquired, self.group.common.acquired];
        is_own_group && is_ordered || self.releases.covers(known, stamp, is_covered)
    }

    /// `orders` says whether it promises order in local memory, and whether in global memory.
    pub fn group_barrier(&mut self, orders: [bool; 2]) {
        let (now, [has_fenced, has_fenced_widely]) =
            (self.tick(), std::mem::take(&mut self.group.has_fenced));
        self.group.last_barrier = now;
        for (barrier, orders) in self.group.barriers.iter_mut().zip(orders) {
            *barrier = if orders || has_fenced { now } else { *barrier };
        }
        if self.group.has_items {
            let learnt = self.pool(0..self.items.len(), self.group.common);
            self.group.common = learnt;
            self.items
                .iter_mut()
                .for_each(|it| *it = Item { fenced: it.fenced, ..Item::default() });
        }
        // A fence by any of the group is taken to be for all, as programs for GPUs do.
        if has_fenced_widely {
            let release =
                Release { group: self.group.start, item: 0, until: [now; 3], is_wide: true };
            self.group.common.fenced =
                self.releases.add(now, release, [self.group.common.acquired, Knowledge::NONE]);
        }
    }

    pub fn sub_group_barrier(&mut self, first: u32) {
        let sub_group = (first >> self.sub_group_bits) as usize;
        self.sub_group_barriers[sub_group] = self.tick();
        if self.group.has_items {
            let members = sub_group << self.sub_group_bits
                ..self.items.len().min((sub_group + 1) << self.sub_group_bits);
            let learnt = self.pool(members.clone(), Item::default());
            self.items[members]
                .iter_mut()
                .for_each(|it| *it = Item { fenced: it.fenced, ..learnt });
        }
    }

    /// Adds what some work-items have acquired and seen.
    fn pool(&mut self, members: std::ops::Range<usize>, mut all: Item) -> Item {
        for item in &self.items[members] {
            all.acquired = self.releases.join(self.now, all.acquired, item.acquired);
            all.seen = self.releases.join(self.now, all.seen, item.seen);
        }
        all
    }

    pub fn fence(&mut self, items: impl Iterator<Item = u32>, ordering: Ordering) {
        let now = self.tick();
        self.group.has_items = true;
        self.group.has_fenced[0] |= ordering.releases;
        self.group.has_fenced[1] |= ordering.releases && ordering.is_wide;
        for item in items {
            let mut own = self.items[item as usize];
            if ordering.acquires {
                let seen = self.releases.join(now, own.seen, self.group.common.seen);
                own.acquired = self.releases.join(now, own.acquired, seen);
                self.items[item as usize] = own;
            }
            if ordering.releases {
                let released = self.release(item, ordering);
                // A narrow fence does not take back what a wide one has released.
                let kept = if ordering.is_wide { Knowledge::NONE } else { own.fenced };
                self.items[item as usize].fenced = self.releases.join(now, released, kept);
            }
        }
    }

    fn release(&mut self, item: u32, ordering: Ordering) -> Knowledge {
        let sub_group = self.sub_group_barriers[(item >> self.sub_group_bits) as usize];
        let until = [self.now, sub_group, self.barrier(false)];
        let release = Release { group: self.group.start, item, until, is_wide: ordering.is_wide };
        self.releases.add(
            self.now,
            release,
            [self.items[item as usize].acquired, self.group.common.acquired],
        )
    }

    /// A work-item reads a location atomically.
    pub fn observe(&mut self, item: u32, address: u64, is_local: bool, ordering: Ordering) {
        let (there, own) = (self.releases.at(address, is_local), &mut self.items[item as usize]);
        let learnt = if ordering.acquires { &mut own.acquired } else { &mut own.seen };
        *learnt = self.releases.join(self.now, *learnt, there);
        self.group.has_items = true;
    }

    /// A work-item writes a location atomically. The clock has ticked since its last access.
    pub fn publish(&mut self, item: u32, address: u64, is_local: bool, ordering: Ordering) {
        let own = if ordering.releases { self.release(item, ordering) } else { Knowledge::NONE };
        for released in [self.group.common.fenced, self.items[item as usize].fenced, own] {
            if released != Knowledge::NONE {
                self.releases.publish(self.now, address, is_local, released);
                self.group.has_items = true;
            }
        }
    }
}
