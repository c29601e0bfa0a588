//! Atomic words whose writes are counted.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{self, Ordering};

const LINE_BYTES: usize = 64;

thread_local! {
    static WRITTEN_LINES: RefCell<Vec<usize>> = RefCell::default();
}

/// How often a write has had to take a cache line from another thread.
#[derive(Default)]
pub struct Census {
    /// The last writer of each line, and its moves.
    lines: HashMap<usize, (usize, usize)>,
}

impl Census {
    pub fn run_as(&mut self, thread: usize, work: impl FnOnce()) {
        WRITTEN_LINES.take();
        work();
        for line in WRITTEN_LINES.take() {
            let (writer, moves) = self.lines.entry(line).or_insert((thread, 0));
            *moves += usize::from(std::mem::replace(writer, thread) != thread);
        }
    }

    pub fn moves(&self) -> usize {
        self.lines.values().map(|&(_, moves)| moves).sum()
    }

    pub fn most_moves_of_a_line(&self) -> usize {
        self.lines.values().map(|&(_, moves)| moves).max().unwrap_or(0)
    }
}

/// Derefs to the plain atomic, and every use but a load counts as a write.
macro_rules! counted {
    ($($name:ident($number:ty)),*) => {$(
        pub struct $name(atomic::$name);

        impl $name {
            pub fn new(value: $number) -> Self {
                Self(value.into())
            }

            #[allow(dead_code, reason = "not every width is read")]
            pub fn load(&self, order: Ordering) -> $number {
                self.0.load(order)
            }
        }

        impl std::ops::Deref for $name {
            type Target = atomic::$name;

            fn deref(&self) -> &Self::Target {
                let line = std::ptr::from_ref(self).addr() / LINE_BYTES;
                WRITTEN_LINES.with_borrow_mut(|lines| lines.push(line));
                &self.0
            }
        }
    )*};
}

counted!(AtomicU32(u32), AtomicU64(u64), AtomicUsize(usize));
