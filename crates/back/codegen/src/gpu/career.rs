//! Chooses a variant's style by [trials](crate::trial) on its own launches, as on the CPU.
//!
//! Rivals are compiled in the background, one after the other. The cache keeps the winner.

use std::sync::{Arc, OnceLock};

use lockstep_cache::Entry;
use lockstep_planner::items;
use serde::{Deserialize, Serialize};

use super::variant::{Code, Recipe};
use crate::background::Task;
use crate::trial::{Sample, Side, Trial};
use crate::{Error, Settings};

/// A variant with fewer launches is not worth a rival.
const HOT_LAUNCHES: u64 = 4;
/// One of so many launches is timed, beside those of trials. The first would count its loading.
const TIMING_PERIOD: u64 = 256;
/// Taking turns must leave so many threads for each multiprocessor.
const BUSY_THREADS: u64 = 1024;

/// The choices that change only a variant's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Style {
    /// An innermost loop is unrolled to at most so many instructions. For 0, LLVM decides.
    pub loop_size: u32,
    /// A thread may have as many registers as it can use, though fewer threads then run at once.
    pub is_roomy: bool,
    /// Each thread does the work of so many work-items, so that their loads overlap. Only a kernel
    /// that cannot tell its groups apart may take more than one.
    pub turns: u32,
}

/// A change to the holder's style.
#[derive(Clone, Copy)]
enum Change {
    Turns(u32),
    Loops(u32, bool),
}

const CHANGES: [Change; 6] = [
    Change::Turns(4),
    Change::Loops(1024, true),
    Change::Turns(2),
    Change::Loops(0, false),
    Change::Loops(512, false),
    Change::Turns(8),
];

enum Stage<M> {
    Serving,
    /// The rival is absent if it failed, or if its code is not new.
    Compiling(Arc<OnceLock<Option<Code<M>>>>),
    Trying(Arc<Code<M>>, Trial),
    Settled,
}

pub struct Career<M> {
    recipe: Arc<Recipe<M>>,
    holder: Arc<Code<M>>,
    stage: Stage<M>,
    launches: u64,
    /// How many of the changes have been tried.
    tried: usize,
    digests: Vec<u64>,
    multiprocessors: u64,
    experience: Option<Entry<'static, (Style, usize)>>,
}

/// What one launch gets.
pub struct Turn<M> {
    pub code: Arc<Code<M>>,
    pub sample: Option<Sample>,
    pub is_timed: bool,
    pub task: Option<Task>,
}

impl Default for Style {
    fn default() -> Self {
        Self { loop_size: 256, is_roomy: false, turns: 1 }
    }
}

impl<M: Send + Sync + 'static> Career<M> {
    /// Compiles the style that has won in an earlier process, or the usual one.
    pub fn start(recipe: Recipe<M>, multiprocessors: u64) -> Result<Self, Error> {
        let settings = Settings::of_process()?;
        let has_trials = settings.holds_trials && !recipe.prepared.usage().may_wait;
        let cache = settings.cache.filter(|_| has_trials && settings.dump.is_none());
        let key = (&recipe.prepared, &recipe.spec, recipe.target, multiprocessors);
        let experience = cache.and_then(|cache| cache.entry(&key));
        let (style, tried) = experience.as_ref().and_then(Entry::get).unwrap_or_default();
        let holder = Arc::new(recipe.load(&recipe.ptx(style)?, style, false)?);
        let stage = if has_trials { Stage::Serving } else { Stage::Settled };
        let (recipe, digests) = (Arc::new(recipe), vec![holder.digest]);
        Ok(Self { recipe, holder, stage, launches: 0, tried, digests, multiprocessors, experience })
    }

    pub fn next_turn(&mut self) -> Turn<M> {
        self.launches += 1;
        let task = self.advance();
        let (code, sample) = match &self.stage {
            Stage::Trying(rival, trial) => match trial.deal() {
                Some(sample) if sample.side == Side::Rival => (rival, Some(sample)),
                sample => (&self.holder, sample),
            },
            _ => (&self.holder, None),
        };
        let is_timed = sample.is_some() || self.launches % TIMING_PERIOD == 2;
        Turn { code: Arc::clone(code), sample, is_timed, task }
    }

    fn advance(&mut self) -> Option<Task> {
        match &mut self.stage {
            Stage::Settled => return None,
            Stage::Serving => return (self.launches >= HOT_LAUNCHES).then(|| self.call_rival())?,
            Stage::Compiling(outcome) => {
                // The task lets go of its end when it is over, for whatever reason.
                if let Some(rival) = Arc::get_mut(outcome)?.take().flatten() {
                    self.digests.push(rival.digest);
                    self.stage = Stage::Trying(Arc::new(rival), Trial::default());
                    return None;
                }
            }
            Stage::Trying(rival, trial) => {
                if trial.winner()? == Side::Rival {
                    self.holder = Arc::clone(rival);
                }
            }
        }
        self.experience.iter().for_each(|entry| entry.set(&(self.holder.style, self.tried)));
        self.call_rival()
    }

    fn call_rival(&mut self) -> Option<Task> {
        self.stage = Stage::Settled;
        let mut untried = CHANGES.iter().zip(1..).skip(self.tried);
        let (style, tried) =
            untried.find_map(|(&change, tried)| Some((self.changed(change)?, tried)))?;
        let (outcome, recipe, known) =
            (Arc::new(OnceLock::new()), Arc::clone(&self.recipe), self.digests.clone());
        (self.stage, self.tried) = (Stage::Compiling(Arc::clone(&outcome)), tried);
        Some(Box::new(move || {
            let ptx = recipe.ptx(style).ok().filter(|ptx| !known.contains(&ptx.digest()));
            outcome.get_or_init(|| recipe.load(&ptx?, style, true).ok());
        }))
    }

    /// The holder's style with a change, if the kernel and its launches allow that.
    fn changed(&self, change: Change) -> Option<Style> {
        let (Recipe { spec, prepared, .. }, style) = (&*self.recipe, self.holder.style);
        match change {
            Change::Loops(loop_size, is_roomy) => Some(Style { loop_size, is_roomy, ..style }),
            Change::Turns(turns) => {
                let (count, groups) = (u64::from(turns), spec.groups_along_rows()?);
                // Only the last turn checks that its group exists.
                let fits = (count - 1) * groups.div_ceil(count) < groups && spec.facts.small_grid;
                let is_busy =
                    items(spec.facts.global_size?) / count >= self.multiprocessors * BUSY_THREADS;
                let is_promising = turns < 8 || style.turns == 4;
                let is_allowed = fits && is_busy && is_promising && !prepared.usage().groups;
                is_allowed.then_some(Style { turns, ..style })
            }
        }
    }
}
