//! Holds freed memory back for a while, so that a kernel that still uses it can be told.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Mutex;

use crate::Allocation;

const MAX_BYTES: usize = 256 << 20;
const MAX_BLOCKS: usize = 1 << 16;

pub(crate) static QUARANTINE: Mutex<Quarantine> =
    Mutex::new(Quarantine { blocks: BTreeMap::new(), ages: VecDeque::new(), bytes: 0 });

pub(crate) struct Quarantine {
    blocks: BTreeMap<usize, Allocation>,
    /// Their addresses, oldest first.
    ages: VecDeque<usize>,
    bytes: usize,
}

impl Quarantine {
    /// Takes a block, and gives those that have waited longest if there are too many.
    pub fn admit(&mut self, block: Allocation) -> Vec<Allocation> {
        self.bytes += block.size();
        self.ages.push_back(block.address());
        self.blocks.insert(block.address(), block);
        let mut released = Vec::new();
        while self.ages.len() > 1 && (self.bytes > MAX_BYTES || self.ages.len() > MAX_BLOCKS) {
            let oldest = self.ages.pop_front().and_then(|address| self.blocks.remove(&address));
            self.bytes -= oldest.as_ref().map_or(0, Allocation::size);
            released.extend(oldest);
        }
        released
    }

    pub fn holding(&self, address: usize) -> Option<Range<usize>> {
        let (&start, block) = self.blocks.range(..=address).next_back()?;
        Some(start..start + block.size()).filter(|addresses| addresses.contains(&address))
    }
}
