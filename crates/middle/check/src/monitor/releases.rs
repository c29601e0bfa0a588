//! What work-items have released to each other.
//!
//! There are too many work-items for vector clocks. So each release is a node of a graph, whose parents
//! are what its work-item had acquired, and what had been released at its location. The graph is
//! searched only when two accesses might race. A search that gives up takes them to be ordered.

use rustc_hash::FxHashMap;

use super::order::Stamp;

/// So many of the latest nodes are kept, and as many locations.
const KEPT: usize = 1 << 18;
const MAX_STEPS: usize = 200;

/// A node with all that it leads to, or nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Knowledge(u64);

/// The accesses that one release covers.
#[derive(Clone, Copy, Default)]
pub struct Release {
    /// When its group began.
    pub group: Stamp,
    pub item: u32,
    /// Those before these times: of the work-item, of its sub-group and of its whole group.
    pub until: [Stamp; 3],
    /// It counts for other groups too.
    pub is_wide: bool,
}

#[derive(Clone, Copy)]
struct Node {
    /// Nothing that it leads to covers a later access.
    made: Stamp,
    release: Release,
    parents: [Knowledge; 2],
}

#[derive(Default)]
pub struct Releases {
    /// A ring.
    nodes: Vec<Node>,
    count: u64,
    /// By address, in global and in local memory.
    locations: [FxHashMap<u64, Knowledge>; 2],
    /// Some locations were forgotten.
    is_blurred: bool,
}

impl Knowledge {
    pub const NONE: Self = Self(0);
    /// It stands for what was forgotten, and so covers everything.
    const ALL: Self = Self(u64::MAX);
}

impl Releases {
    fn node(&self, Knowledge(number): Knowledge) -> Option<&Node> {
        let age = self.count.checked_sub(number).filter(|_| number != 0)?;
        (age < KEPT as u64).then(|| &self.nodes[(number - 1) as usize % KEPT])
    }

    pub fn add(&mut self, made: Stamp, release: Release, parents: [Knowledge; 2]) -> Knowledge {
        let node = Node { made, release, parents };
        match self.nodes.get_mut(self.count as usize % KEPT) {
            Some(oldest) => *oldest = node,
            None => self.nodes.push(node),
        }
        self.count += 1;
        Knowledge(self.count)
    }

    pub fn join(&mut self, now: Stamp, one: Knowledge, other: Knowledge) -> Knowledge {
        let includes = |whole, part| {
            [Knowledge::NONE, whole].contains(&part)
                || self.node(whole).is_some_and(|it| it.parents.contains(&part))
        };
        if includes(one, other) {
            one
        } else if includes(other, one) {
            other
        } else {
            self.add(now, Release::default(), [one, other])
        }
    }

    /// What has been released at a location.
    pub fn at(&self, address: u64, is_local: bool) -> Knowledge {
        let unknown = if self.is_blurred && !is_local { Knowledge::ALL } else { Knowledge::NONE };
        self.locations[usize::from(is_local)].get(&address).copied().unwrap_or(unknown)
    }

    pub fn publish(&mut self, now: Stamp, address: u64, is_local: bool, knowledge: Knowledge) {
        if self.locations[0].len() >= KEPT {
            self.locations[0].clear();
            self.is_blurred = true;
        }
        let all = self.join(now, knowledge, self.at(address, is_local));
        self.locations[usize::from(is_local)].insert(address, all);
    }

    pub fn enter_group(&mut self) {
        self.locations[1].clear();
    }

    /// Whether it may lead to a release that covers an access, which was made at `stamp`.
    pub fn covers(
        &self,
        known: [Knowledge; 2],
        stamp: Stamp,
        is_covered: impl Fn(&Release) -> bool,
    ) -> bool {
        if known == [Knowledge::NONE; 2] {
            return false;
        }
        // The newest comes first, so that a node with several children is met once.
        let mut pending = std::collections::BinaryHeap::from(known.map(|it| it.0));
        let (mut last, mut steps) = (0, 0);
        while let Some(number) = pending.pop().filter(|&number| number != 0) {
            if std::mem::replace(&mut last, number) == number {
                continue;
            }
            steps += 1;
            match self.node(Knowledge(number)).filter(|_| steps <= MAX_STEPS) {
                Some(node) if node.made <= stamp => return false,
                Some(node) if !is_covered(&node.release) => {
                    pending.extend(node.parents.map(|it| it.0))
                }
                _ => return true,
            }
        }
        false
    }
}
