//! Which accesses happen before which.
//!
//! One clock ticks at each group and at each act of synchronization. Barriers are modelled exactly.
//! For atomics there are too many work-items for vector clocks, so an access counts as ordered once
//! its work-item has released it and the other has acquired since, through whatever location.

use crate::site::Ordering;

pub type Stamp = u32;

pub struct Order {
    now: Stamp,
    launch_start: Stamp,
    /// When each group began, from `first_group` on.
    group_starts: Vec<Stamp>,
    first_group: u64,
    group: Group,
    /// The stamps of earlier groups are too old to matter, so these are never cleared.
    items: Vec<Item>,
    sub_group_barriers: Vec<Stamp>,
    sub_group_bits: u32,
    /// For each group that has released anything, in order.
    publications: Vec<Publication>,
}

#[derive(Default)]
struct Group {
    start: Stamp,
    /// The last barrier, or the start.
    barrier: Stamp,
    /// A work-item has done so; and by the last barrier, which passes it on to all.
    has_acquired: [bool; 2],
    has_fenced: bool,
    /// The last barrier that followed a fence beyond the group.
    fenced_barrier: Stamp,
    has_seen_atomics: bool,
}

/// When a work-item last did each thing.
#[derive(Clone, Copy, Default)]
struct Item {
    fence: Stamp,
    wide_fence: Stamp,
    /// All that it did before this is released.
    release: Stamp,
    acquisition: Stamp,
}

/// What a group has released to later ones.
struct Publication {
    start: Stamp,
    /// The accesses of all work-items before this.
    all: Stamp,
    /// Those of the work-items that released, before this.
    own: Stamp,
    /// That work-item, if there is only one.
    author: Option<u32>,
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
            publications: Vec::new(),
        }
    }

    pub fn now(&self) -> Stamp {
        self.now
    }

    pub fn is_worn_out(&self) -> bool {
        self.now > Stamp::MAX / 2
    }

    pub fn restart(&mut self) {
        let first_group = self.first_group + self.group_starts.len() as u64;
        *self = Self { first_group, ..Self::new(1, self.items.len(), 1 << self.sub_group_bits) };
    }

    fn tick(&mut self) -> Stamp {
        self.now = self.now.saturating_add(1);
        self.now
    }

    /// Groups come in rising order.
    pub fn enter_group(&mut self, group: u64) {
        let start = self.tick();
        self.group_starts.resize((group - self.first_group) as usize + 1, start);
        self.group = Group { start, barrier: start, ..Group::default() };
    }

    pub fn group_at(&self, stamp: Stamp) -> u64 {
        self.first_group + self.group_starts.partition_point(|&start| start <= stamp) as u64 - 1
    }

    /// Older accesses to local or to global memory happen before all that is to come.
    pub fn horizon(&self, is_local: bool) -> Stamp {
        if is_local { self.group.barrier } else { self.launch_start }
    }

    /// Whether what `author` did at `stamp` happens before what `item` does now.
    #[inline]
    pub fn precedes(&self, author: u32, stamp: Stamp, item: u32) -> bool {
        let acquisition = || self.items[item as usize].acquisition;
        if stamp < self.group.start {
            let has_acquired = self.group.has_acquired[1] || acquisition() > self.group.start;
            return has_acquired && self.is_published(author, stamp);
        }
        let sub_group = item >> self.sub_group_bits;
        author == item
            || stamp < self.group.barrier
            || author >> self.sub_group_bits == sub_group
                && stamp < self.sub_group_barriers[sub_group as usize]
            || stamp < self.items[author as usize].release && stamp < acquisition()
    }

    fn is_published(&self, author: u32, stamp: Stamp) -> bool {
        let begun = self.publications.partition_point(|it| it.start <= stamp);
        self.publications[..begun].last().is_some_and(|it| {
            stamp < it.all || stamp < it.own && it.author.is_none_or(|only| only == author)
        })
    }

    pub fn group_barrier(&mut self) {
        self.group.barrier = self.tick();
        self.group.has_acquired[1] = self.group.has_acquired[0];
        if self.group.has_fenced {
            self.group.fenced_barrier = self.now;
        }
    }

    pub fn sub_group_barrier(&mut self, first: u32) {
        self.sub_group_barriers[(first >> self.sub_group_bits) as usize] = self.tick();
        let members = self.sub_group_of(first);
        let latest = members.iter().map(|it| it.acquisition).max().unwrap_or(0);
        members.iter_mut().for_each(|it| it.acquisition = latest);
    }

    fn sub_group_of(&mut self, item: u32) -> &mut [Item] {
        let mut sub_groups = self.items.chunks_mut(1 << self.sub_group_bits);
        sub_groups.nth((item >> self.sub_group_bits) as usize).unwrap_or_default()
    }

    pub fn fence(&mut self, items: impl Iterator<Item = u32>, ordering: Ordering) {
        let now = self.tick();
        let acquires = ordering.acquires && self.group.has_seen_atomics;
        self.group.has_acquired[0] |= acquires && ordering.is_wide;
        self.group.has_fenced |= ordering.releases && ordering.is_wide;
        for item in items {
            let item = &mut self.items[item as usize];
            item.acquisition = if acquires { now } else { item.acquisition };
            item.fence = if ordering.releases { now } else { item.fence };
            item.wide_fence =
                if ordering.releases && ordering.is_wide { now } else { item.wide_fence };
        }
    }

    /// Comes before an atomic access.
    pub fn observe(&mut self, items: impl Iterator<Item = u32>, ordering: Ordering) {
        self.group.has_seen_atomics = true;
        if ordering.acquires {
            self.fence(items, Ordering { releases: false, ..ordering });
        }
    }

    /// Comes after an atomic write, which makes good the fences before it.
    pub fn publish(&mut self, items: impl Iterator<Item = u32>, ordering: Ordering) {
        let now = if ordering.releases { self.tick() } else { 0 };
        let Group { start, barrier, fenced_barrier, .. } = self.group;
        for item in items {
            let own = &mut self.items[item as usize];
            own.release = own.fence.max(now).max(own.release);
            let (release, wide) =
                (own.release, own.wide_fence.max(if ordering.is_wide { now } else { 0 }));
            let joined =
                self.sub_group_barriers[(item >> self.sub_group_bits) as usize].min(release);
            if joined > barrier {
                self.sub_group_of(item)
                    .iter_mut()
                    .for_each(|it| it.release = it.release.max(joined));
            }
            if wide.max(fenced_barrier) > start {
                let all = wide.min(barrier).max(fenced_barrier);
                let author = Some(item).filter(|_| joined <= barrier);
                self.add_publication(Publication { start, all, own: wide, author });
            }
        }
    }

    fn add_publication(&mut self, new: Publication) {
        match self.publications.last_mut().filter(|last| last.start == new.start) {
            Some(last) => {
                (last.all, last.own) = (last.all.max(new.all), last.own.max(new.own));
                last.author = last.author.filter(|_| last.author == new.author);
            }
            None => self.publications.push(new),
        }
    }
}
