//! The kinds of code that only some kernels have.
//!
//! Each kernel turns on a few, since many optimizations apply only to a kernel that lacks something.

use super::{Dice, Generator, Scope};

/// A kind of code that a kernel may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Feature {
    /// Several pointers to one buffer, passed in structs, arrays, unions, integers and memory.
    Aliases,
    /// 64-bit offsets that lead from one allocation into another.
    FarOffsets,
    /// Counters whose addresses are compared and stored.
    Addresses,
    /// Pointers into private arrays, and tables of them.
    PrivatePointers,
    /// Vectors whose components belong to different work-items.
    Components,
    /// Atomics with a memory order, and fences.
    Orders,
    /// Locks, tickets and flags.
    Waits,
    /// Floats whose rounding the language leaves open.
    Rounding,
    /// Recursion, and large functions that are called from many places.
    Calls,
    /// Several launches, whose sizes, integers and pointers differ.
    Series,
}

/// The features of a seed's kernel.
pub fn features(seed: u64) -> Vec<Feature> {
    choose(&Dice::new(seed))
}

/// The first use of a kernel's dice.
pub(super) fn choose(dice: &Dice) -> Vec<Feature> {
    let all = <Feature as clap::ValueEnum>::value_variants();
    let count = dice.pick(&[0, 0, 1, 1, 1, 1, 2, 2, 3]);
    let chosen: Vec<_> = (0..count).map(|_| dice.pick(all)).collect();
    let is_series = count > 0 && dice.one_in(12);
    let is_on =
        |feature: &Feature| chosen.contains(feature) || is_series && *feature == Feature::Series;
    all.iter().copied().filter(is_on).collect()
}

impl Generator {
    pub(super) fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// A statement of one of the kernel's features, if this is the time for one. The last statement
    /// nearly always is, and those before it may be branches and loops around it.
    pub(super) fn feature_statement(&self, scope: &Scope) -> Option<String> {
        if self.features.is_empty() || self.dice.one_in(if self.budget.get() > 0 { 2 } else { 6 }) {
            return None;
        }
        let body = match self.dice.pick(&self.features) {
            Feature::Aliases => self.aliased_moves(scope, false),
            Feature::FarOffsets => self.aliased_moves(scope, true),
            Feature::Addresses => self.watched_counters(scope),
            Feature::PrivatePointers => self.private_pointers(scope),
            Feature::Components => self.components(scope),
            Feature::Orders => self.ordering(scope),
            Feature::Waits => self.wait(scope),
            Feature::Rounding => self.rounded_chain(scope),
            Feature::Calls => self.calls(scope),
            Feature::Series => return None,
        };
        Some(format!("{{\n{body}}}"))
    }
}
