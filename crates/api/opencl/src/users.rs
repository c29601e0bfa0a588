//! Which commands in flight may use the memory that the user holds by address.

use lockstep_runtime::Event;

/// The memory that a command may use, besides the allocations that it is given.
#[derive(Clone, Copy, Default)]
pub struct Reach<'a> {
    /// Addresses in other allocations that it uses.
    pub listed: &'a [usize],
    pub beyond: Beyond,
}

/// Whether a command may use any other allocation too, through pointers in memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Beyond {
    #[default]
    Never,
    /// All memory must outlive it.
    Possibly,
    /// The user says that it does, and it ends by itself, so a blocking free also waits for it.
    Awaited,
}

/// A set of commands that forgets those which have ended.
#[derive(Default)]
pub struct Users(Vec<Event>);

impl Users {
    /// Sweeps only when the room is full, and then doubles it, for a constant cost on average.
    pub fn add(&mut self, event: &Event) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|event| !event.has_ended());
            self.0.reserve(self.0.len());
        }
        self.0.push(event.clone());
    }

    /// An event that ends when all have, unless they have already. It stands for them from now on,
    /// so that asking again costs nothing more.
    pub fn end(&mut self) -> Option<Event> {
        self.0.retain(|event| !event.has_ended());
        if self.0.len() > 1 {
            self.0 = vec![Event::after_all(&self.0, Box::new(()))];
        }
        self.0.first().cloned()
    }
}
