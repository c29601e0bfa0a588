//! The generator's source of chance.

use std::cell::RefCell;
use std::ops::RangeInclusive;

/// Random choices, through a shared reference so that calls can nest.
#[derive(Default)]
pub struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(fastrand::Rng::with_seed(seed)))
    }

    pub fn within(&self, range: RangeInclusive<i64>) -> i64 {
        self.0.borrow_mut().i64(range)
    }

    pub fn below(&self, end: i64) -> i64 {
        self.within(0..=end - 1)
    }

    pub fn one_in(&self, times: i64) -> bool {
        self.below(times) == 0
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len() as i64) as usize].clone()
    }

    pub fn shuffle<T>(&self, items: &mut [T]) {
        self.0.borrow_mut().shuffle(items);
    }

    /// One of the first `limit` things of a kind, made now if it does not exist yet.
    pub fn old_or_new<T: Clone>(
        &self,
        all: &RefCell<Vec<T>>,
        limit: i64,
        new: impl Fn() -> T,
    ) -> T {
        let old = all.borrow().get(self.below(limit) as usize).cloned();
        old.unwrap_or_else(|| {
            let made = new();
            all.borrow_mut().push(made.clone());
            made
        })
    }
}
