//! Checks many seeds, and narrows a failure down to one small kernel.

use std::collections::VecDeque;
use std::{fmt, io};

use crate::isolate::{Child, Stop};
use crate::{Case, Feature, Judge, Variant, features, generate};

/// The verdicts up to the first failure, and the batches that are still to be run.
type Progress = (Vec<Option<Finding>>, Vec<Vec<Trial>>);

/// Kernels in one process.
const BATCH: usize = 20;

/// How seeds are checked.
pub struct Campaign {
    /// How many random variants a kernel gets, besides the one that it would have when hot.
    pub random_variants: usize,
    /// What every kernel gets as well.
    pub also: Vec<Variant>,
    /// How many processes work at once.
    pub jobs: usize,
}

/// A seed whose kernel fails.
pub struct Finding {
    trial: Trial,
    failure: String,
}

/// A kernel, and the variants to run it in.
#[derive(Clone)]
struct Trial {
    seed: u64,
    source: String,
    variants: Vec<Variant>,
}

/// Trials that a process is at work on.
struct Batch {
    trials: Vec<Trial>,
    child: Child,
}

impl Campaign {
    /// Checks the seeds, and tells `report` of each in order, with its finding if it fails, until
    /// that answers `false`. This forks, so the process must have no other thread at work.
    pub fn run(
        &self,
        seeds: impl Iterator<Item = u64>,
        mut report: impl FnMut(Option<Finding>) -> io::Result<bool>,
    ) -> io::Result<()> {
        let mut trials = seeds.map(|seed| self.trial(seed)).peekable();
        let mut running = VecDeque::new();
        loop {
            while running.len() < self.jobs.max(1) && trials.peek().is_some() {
                running.push_back(Batch::start(trials.by_ref().take(BATCH).collect())?);
            }
            let Some(batch) = running.pop_front() else { return Ok(()) };
            let (verdicts, unfinished) = batch.finish()?;
            for verdict in verdicts {
                if !report(verdict)? {
                    return Ok(());
                }
            }
            for trials in unfinished.into_iter().rev().filter(|trials| !trials.is_empty()) {
                running.push_front(Batch::start(trials)?);
            }
        }
    }

    fn trial(&self, seed: u64) -> Trial {
        let mut rng = fastrand::Rng::with_seed(!seed);
        let mut variants = vec![Variant::default()];
        variants.extend((0..self.random_variants).map(|_| Variant::random(&mut rng)));
        // Only variants for one processor have to round alike. A cold one knows the least.
        if features(seed).contains(&Feature::Rounding)
            && let [hot, other, ..] = &mut variants[..]
        {
            hot.settings.target = other.plain_target();
            other.settings.is_eager = false;
        }
        variants.extend(self.also.iter().cloned());
        Trial { seed, source: generate(seed).source(), variants }
    }
}

impl Batch {
    fn start(trials: Vec<Trial>) -> io::Result<Self> {
        let child = Child::start(|begin_step| {
            let sources: Vec<_> = trials.iter().map(|trial| &trial.source).collect();
            for (case, trial) in Case::build(&sources)?.iter().zip(&trials) {
                begin_step();
                let mut judge = Judge::new(case)?;
                for variant in &trial.variants {
                    begin_step();
                    judge.judge(variant)?;
                }
            }
            Ok(())
        })?;
        Ok(Self { trials, child })
    }

    fn finish(self) -> io::Result<Progress> {
        let Self { mut trials, child } = self;
        let Some(Stop { mut steps, failure }) = child.finish()? else {
            return Ok((trials.iter().map(|_| None).collect(), Vec::new()));
        };
        // Nothing says which of several kernels did not build.
        if steps == 0 && trials.len() > 1 {
            let second_half = trials.split_off(trials.len() / 2);
            return Ok((Vec::new(), vec![trials, second_half]));
        }
        let (mut trials, mut verdicts) = (trials.into_iter(), Vec::new());
        for mut trial in trials.by_ref() {
            if steps <= 1 + trial.variants.len() {
                trial.variants.truncate(steps.saturating_sub(1));
                verdicts.push(Some(Finding { trial, failure }));
                break;
            }
            steps -= 1 + trial.variants.len();
            verdicts.push(None);
        }
        Ok((verdicts, vec![trials.collect()]))
    }
}

impl Trial {
    fn failure(&self) -> io::Result<Option<String>> {
        let (verdicts, _) = Batch::start(vec![self.clone()])?.finish()?;
        Ok(verdicts.into_iter().flatten().next().map(|finding| finding.failure))
    }
}

impl Finding {
    /// The smallest form of the kernel that still fails in the same way.
    pub fn shrunk(self) -> Self {
        let Self { mut trial, mut failure } = self;
        let kind = |failure: &str| failure.split(':').next().map(str::to_owned);
        // Nearly any cut would keep an invalid kernel invalid.
        if failure.starts_with("invalid:") {
            return Self { trial, failure };
        }
        let draft = generate(trial.seed);
        let mut adopt = |trial: &mut Trial, smaller: Trial| match smaller.failure() {
            Ok(Some(new)) if kind(&new) == kind(&failure) => {
                (*trial, failure) = (smaller, new);
                true
            }
            _ => false,
        };
        let last = trial.variants.last().cloned();
        let alone = Trial { variants: last.into_iter().collect(), ..trial.clone() };
        adopt(&mut trial, alone);
        draft.shrink(|source| {
            let smaller = Trial { source: source.into(), ..trial.clone() };
            adopt(&mut trial, smaller)
        });
        Self { trial, failure }
    }

    /// The seed, its features, the variant and the failure, without the source.
    pub fn summary(&self) -> String {
        let Trial { seed, variants, .. } = &self.trial;
        let variant = variants.last().map_or("interpreted".into(), Variant::to_string);
        let headline: Vec<_> = self.failure.lines().take(2).collect();
        format!("seed {seed} {:?} ({variant}): {}", features(*seed), headline.join(" "))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "// {}\n{}", self.summary(), self.trial.source)
    }
}
