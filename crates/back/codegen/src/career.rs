//! How the code for one kind of launch gets better while it runs.
//!
//! Once it has run for as long as it took to compile, a thorough variant is made for what its
//! launches have had in common. Then that variant's rivals get a trial, one after the other. All
//! this is compiled in the background, and each step waits until running has paid for it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lockstep_cache::Entry;
use lockstep_module::Prepared;
use lockstep_simd::Strategy;

use crate::Settings;
use crate::background::{Compilation, Pending, Status};
use crate::experience::Experience;
use crate::fact_set::FactSet;
use crate::facts::{LaunchFacts, Tuning};
use crate::spec::Effort;
use crate::trial::{Sample, Side, Trial};
use crate::variant::{Executable, Variant, WantedVariant};

/// A variant sees this many launches before it trusts what they had in common.
const LAUNCHES_TO_TRUST: u32 = 3;
/// One launch is enough after it has run for this many times its compile time.
const HASTE: u32 = 16;
/// No more rivals are compiled for one kind of launch.
const MAX_TRIALS: usize = 8;
/// Past this many careers, new kinds of launch share general ones.
pub const MAX_SPECIALIZED: usize = 12;

/// A variant in service.
pub struct Career {
    pub variant: Variant,
    /// Those of the launches that it gets, which its code may not be tuned for.
    pub tuning: Tuning,
    /// Processor time since the last step, in nanoseconds.
    run_time: AtomicU64,
    /// The cache knows that these launches are long.
    is_remembered: AtomicBool,
    experience: Option<Arc<Entry<'static, Experience>>>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    stage: Stage,
    /// The strategies that have had their trial.
    tried: Vec<Strategy>,
}

#[derive(Default)]
enum Stage {
    #[default]
    Starting,
    Watching(Watch),
    AwaitingSuccessor(Pending),
    AwaitingRival(Pending),
    OnTrial(Trial, Box<Variant>),
    /// The compiler could do no better.
    Stuck,
}

/// What a run of launches has had in common.
struct Watch {
    common: FactSet,
    values: Vec<u64>,
    launches: u32,
}

/// What a launch is to do for a career, besides running.
pub enum Step {
    Compile(Box<Compilation>),
    /// It runs this code, and is timed.
    Sample(Arc<Executable>, Sample),
    /// The career serves fewer launches than this one, which stays for the others.
    Add(Arc<Career>),
    /// The career takes this one's place.
    Replace(Arc<Career>),
}

/// What a step needs to know of the kernel.
pub struct Surroundings<'a> {
    pub prepared: &'a Prepared,
    pub settings: &'a Settings,
    /// How many careers it has. Each makes the next step wait longer.
    pub careers: usize,
}

impl Career {
    /// `tried` is present if the variant comes from experience.
    pub fn new(
        variant: Variant,
        tuning: Tuning,
        experience: Option<Arc<Entry<'static, Experience>>>,
        tried: Option<Vec<Strategy>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            variant,
            tuning,
            run_time: AtomicU64::new(0),
            is_remembered: AtomicBool::new(tried.is_some()),
            experience,
            progress: Mutex::new(Progress {
                tried: tried.unwrap_or_default(),
                ..Default::default()
            }),
        })
    }

    pub fn took(&self, nanoseconds: u64) {
        let before = self.run_time.fetch_add(nanoseconds, Relaxed);
        // The program may never launch the kernel again, but it may run again.
        let is_long = Duration::from_nanos(before + nanoseconds) >= self.compile_time() / 2;
        if is_long && !self.is_remembered.load(Relaxed) && !self.is_remembered.swap(true, Relaxed) {
            let unknown = self.experience.iter().filter(|entry| entry.get().is_none());
            unknown.for_each(|entry| entry.set(&Experience::default()));
        }
    }

    fn compile_time(&self) -> Duration {
        self.variant.code().compile_time
    }

    /// Notes a launch that the variant serves.
    pub fn advance(&self, launch: &LaunchFacts, kernel: &Surroundings) -> Option<Step> {
        // Launches that are too short to time never get any further.
        if self.run_time.load(Relaxed) == 0 {
            return None;
        }
        let progress = &mut *self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let (stage, step) = match std::mem::take(&mut progress.stage) {
            Stage::Starting => self.watch(Watch::new(launch), launch, progress, kernel),
            Stage::Watching(watch) => self.watch(watch, launch, progress, kernel),
            Stage::AwaitingSuccessor(pending) => match pending.status() {
                Status::Waiting => (Stage::AwaitingSuccessor(pending), None),
                Status::Done(successor) => {
                    let career = self.succeeded_by(successor.clone(), &progress.tried);
                    (self.restart(), Some(Step::Add(career)))
                }
                Status::Failed => (Stage::Stuck, None),
                Status::Lost => (Stage::Starting, None),
            },
            Stage::AwaitingRival(pending) => match pending.status() {
                Status::Waiting => (Stage::AwaitingRival(pending), None),
                Status::Done(rival) => {
                    (Stage::OnTrial(Trial::default(), rival.clone().into()), None)
                }
                Status::Failed | Status::Lost => (self.restart(), None),
            },
            Stage::OnTrial(trial, rival) => self.judge(trial, rival, launch, progress),
            Stage::Stuck => (Stage::Stuck, None),
        };
        progress.stage = stage;
        step
    }

    fn restart(&self) -> Stage {
        self.run_time.store(1, Relaxed);
        Stage::Starting
    }

    /// Asks for a successor or a rival, when the time has come.
    fn watch(
        &self,
        mut watch: Watch,
        launch: &LaunchFacts,
        progress: &mut Progress,
        kernel: &Surroundings,
    ) -> (Stage, Option<Step>) {
        watch.common = watch.common & launch.holding(&watch.values);
        watch.launches = watch.launches.saturating_add(1);
        let run_time = Duration::from_nanos(self.run_time.load(Relaxed));
        let patience = (kernel.careers.div_ceil(2) + progress.tried.len() / 3) as u32;
        let is_trusted = watch.launches >= LAUNCHES_TO_TRUST;
        if run_time < self.compile_time() * if is_trusted { patience } else { HASTE * patience } {
            return (Stage::Watching(watch), None);
        }

        let compile = |wanted| Compilation::new(wanted, kernel.prepared, kernel.settings);
        if kernel.careers < MAX_SPECIALIZED && self.can_improve(watch.common) {
            let (compilation, pending) = compile(self.successor(watch.common, launch));
            return (Stage::AwaitingSuccessor(pending), Some(Step::Compile(compilation)));
        }
        let may_try = kernel.settings.holds_trials && progress.tried.len() < MAX_TRIALS;
        let mut rivals = self.variant.code().rivals.iter().filter(|_| may_try);
        let Some(rival) = rivals.find(|it| !progress.tried.contains(&it.strategy)) else {
            return (self.restart(), None);
        };
        if run_time < self.compile_time() * patience * rival.patience {
            return (Stage::Watching(watch), None);
        }
        let strategy = rival.strategy;
        progress.tried.push(strategy);
        let (compilation, pending) = compile(self.variant.wanted.clone().with_strategy(strategy));
        (Stage::AwaitingRival(pending), Some(Step::Compile(compilation)))
    }

    /// Whether more can be done, or more has been true all along than the variant assumes.
    fn can_improve(&self, common: FactSet) -> bool {
        let own = &self.variant.wanted;
        let is_thorough = self.variant.code().is_thorough;
        !(own.tuning == self.tuning && is_thorough && own.assumed.includes(common))
    }

    fn successor(&self, common: FactSet, launch: &LaunchFacts) -> WantedVariant {
        let own = &self.variant.wanted;
        let wanted = WantedVariant::new(launch, self.tuning, common, Effort::Thorough);
        if own.tuning == self.tuning { wanted.with_strategy(own.spec.strategy) } else { wanted }
    }

    /// Gives a launch its part in a trial, or ends that.
    fn judge(
        &self,
        trial: Trial,
        rival: Box<Variant>,
        launch: &LaunchFacts,
        progress: &mut Progress,
    ) -> (Stage, Option<Step>) {
        match trial.winner() {
            Some(Side::Rival) => {
                progress.tried.push(self.variant.code().strategy);
                (Stage::Stuck, Some(Step::Replace(self.succeeded_by(*rival, &progress.tried))))
            }
            Some(Side::Holder) => {
                self.remember(&self.variant, &progress.tried);
                (self.restart(), None)
            }
            None => {
                let sample = rival.serves(launch).then(|| trial.deal()).flatten();
                let step = sample.map(|sample| {
                    let runner = if sample.side == Side::Rival { &rival } else { &self.variant };
                    Step::Sample(Arc::clone(&runner.executable), sample)
                });
                (Stage::OnTrial(trial, rival), step)
            }
        }
    }

    fn succeeded_by(&self, variant: Variant, tried: &[Strategy]) -> Arc<Self> {
        self.remember(&variant, tried);
        Self::new(variant, self.tuning, self.experience.clone(), Some(tried.to_vec()))
    }

    fn remember(&self, variant: &Variant, tried: &[Strategy]) {
        let WantedVariant { spec, assumed, values, .. } = &variant.wanted;
        if let Some(entry) = &self.experience {
            let common = Some((assumed.bits(), values.clone()));
            entry.set(&Experience { common, strategy: spec.strategy, tried: tried.to_vec() });
        }
    }
}

impl Watch {
    fn new(launch: &LaunchFacts) -> Self {
        Self { common: FactSet::ALL, values: launch.values().collect(), launches: 0 }
    }
}
