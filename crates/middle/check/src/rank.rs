//! Which commands come before which, by the graph and not by when they ran.
//!
//! The graph is covered by *chains*: a command continues the chain of one that it follows, if no
//! other has. So a command's past is its own place, and the furthest place in each other chain.
//! The host counts as one thread, which *knows* a command once it has waited for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A command's place in the graph.
pub struct Rank {
    own: Place,
    /// By the addresses of their chains, and without what the host knew at the time.
    past: Arc<[Place]>,
}

#[derive(Clone)]
struct Place {
    chain: Arc<Chain>,
    position: u64,
}

struct Chain {
    last: AtomicU64,
    /// The host knows the commands up to this position.
    known: AtomicU64,
}

impl Place {
    fn key(&self) -> usize {
        Arc::as_ptr(&self.chain) as usize
    }

    fn is_known(&self) -> bool {
        self.position <= self.chain.known.load(Relaxed)
    }

    /// The next place in the chain, unless that is taken.
    fn next(&self) -> Option<Self> {
        let position = self.position + 1;
        self.chain.last.compare_exchange(self.position, position, Relaxed, Relaxed).ok()?;
        Some(Self { chain: Arc::clone(&self.chain), position })
    }
}

impl Rank {
    /// That of a new command, which follows these.
    pub fn after<'a>(earlier: impl Iterator<Item = &'a Self>) -> Self {
        let earlier: Vec<_> = earlier.filter(|rank| !rank.is_known()).collect();
        let continued = earlier.iter().rev().find_map(|rank| rank.own.next());
        if let ([only], Some(own)) = (&earlier[..], &continued) {
            return Self { own: own.clone(), past: Arc::clone(&only.past) };
        }
        let mut past: Vec<_> = earlier.iter().flat_map(|rank| rank.places()).collect();
        past.retain(|place| !place.is_known());
        past.sort_unstable_by_key(|place| (place.key(), !place.position));
        past.dedup_by_key(|place| place.key());
        let first = || {
            let chain = Chain { last: AtomicU64::new(1), known: AtomicU64::new(0) };
            Place { chain: Arc::new(chain), position: 1 }
        };
        Self { own: continued.unwrap_or_else(first), past: past.into_iter().cloned().collect() }
    }

    fn places(&self) -> impl Iterator<Item = &Place> {
        self.past.iter().chain([&self.own])
    }

    /// Whether it is the other, or comes before it by the graph or by way of the host.
    pub fn precedes(&self, later: &Self) -> bool {
        let in_past = || later.past.binary_search_by_key(&self.own.key(), Place::key).ok();
        let reached = match later.own.key() == self.own.key() {
            true => Some(&later.own),
            false => in_past().map(|index| &later.past[index]),
        };
        self.is_known() || reached.is_some_and(|place| self.own.position <= place.position)
    }

    /// Whether the host has waited for it, or for one that follows it.
    pub fn is_known(&self) -> bool {
        self.own.is_known()
    }

    /// Notes that the host has waited for all that it follows.
    pub fn make_past_known(&self) {
        self.own.chain.known.fetch_max(self.own.position - 1, Relaxed);
        self.past.iter().for_each(|place| _ = place.chain.known.fetch_max(place.position, Relaxed));
    }

    /// Notes that the host has waited for it.
    pub fn make_known(&self) {
        self.make_past_known();
        self.own.chain.known.fetch_max(self.own.position, Relaxed);
    }
}
