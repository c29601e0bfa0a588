//! What earlier processes have learnt about a kind of launch, kept in the cache.

use lockstep_cache::Entry;
use lockstep_module::Prepared;
use lockstep_simd::Strategy;
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::facts::Tuning;

/// That there is one says that the launches were worth the best code.
#[derive(Default, Serialize, Deserialize)]
pub struct Experience {
    /// The bits and the values of the facts that all launches had in common, if there were several.
    pub common: Option<(u128, Vec<u64>)>,
    /// The one that has won its trials.
    pub strategy: Strategy,
    /// Those that have had one.
    pub tried: Vec<Strategy>,
}

/// Where a kernel's experience with some launches is kept, if anywhere.
pub fn entry(
    prepared: &Prepared,
    tuning: Tuning,
    settings: &Settings,
) -> Option<Entry<'static, Experience>> {
    let is_usual = settings.dump.is_none() && !settings.checks;
    let Settings { target, lanes, holds_trials, .. } = settings;
    settings.cache.filter(|_| is_usual)?.entry(&(prepared, tuning, target, lanes, holds_trials))
}
