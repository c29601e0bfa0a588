//! A kernel's code for one kind of launch.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use lockstep_llvm::jit::Loaded;
use lockstep_module::Prepared;

use crate::fact_set::{BufferFact, Fact, FactSet};
use crate::facts::{LaunchFacts, Tuning, sizes_except};
use crate::spec::{Code, Effort, VariantSpec};
use crate::{Error, Settings, compile};

/// A variant sees this many launches before it trusts what they had in common.
const LAUNCHES_TO_TRUST: u32 = 3;

/// What to compile.
pub struct WantedVariant {
    pub tuning: Tuning,
    /// What the code may assume.
    pub assumed: FactSet,
    pub effort: Effort,
}

/// A group function that is ready to run.
pub struct Variant {
    pub loaded: Loaded,
    pub code: Code,
    tuning: Tuning,
    modes: Vec<u64>,
    /// What the code was free to assume, and the part of it that it does.
    offered: FactSet,
    needed: FactSet,
    values: Vec<u64>,
    /// Processor time since the trial began, in nanoseconds.
    run_time: AtomicU64,
    trial: Mutex<Option<Trial>>,
}

/// What a run of launches has had in common.
struct Trial {
    common: FactSet,
    values: Vec<u64>,
    launches: u32,
}

impl Variant {
    pub fn compile(
        prepared: &Prepared,
        launch: &LaunchFacts,
        wanted: &WantedVariant,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let &WantedVariant { tuning, assumed, effort } = wanted;
        let (code, object) =
            VariantSpec::new(launch, tuning, assumed, effort).code(prepared, settings)?;
        let copied = code.combined.iter().map(|it| Fact::Buffer(BufferFact::Copyable, it.index));
        let optional = FactSet::of_every_buffer(BufferFact::Copyable)
            | sizes_except(prepared.fact_sources(), &code.sized);
        let needed = assumed.without(optional) | copied.collect();
        let loaded = Self::load(code, &object, launch, settings)?;
        Ok(Self { tuning, offered: assumed, needed, ..loaded })
    }

    /// Code that assumes nothing of the launches that it serves.
    pub fn load(
        code: Code,
        object: &[u8],
        launch: &LaunchFacts,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let loaded = Loaded::new(object, &code.symbol)?;
        if settings.names_code {
            compile::name_for_perf(&code.symbol, object, loaded.address())?;
        }
        Ok(Self {
            loaded,
            code,
            tuning: launch.tuning,
            modes: launch.modes().collect(),
            offered: FactSet::default(),
            needed: FactSet::default(),
            values: launch.values().collect(),
            run_time: AtomicU64::new(0),
            trial: Mutex::new(None),
        })
    }

    pub fn serves(&self, launch: &LaunchFacts, tuning: Tuning) -> bool {
        self.tuning == tuning
            && launch.modes().eq(self.modes.iter().copied())
            && launch.holding(&self.values).includes(self.needed)
    }

    pub fn took(&self, nanoseconds: u64) {
        self.run_time.fetch_add(nanoseconds, Relaxed);
    }

    /// Notes a launch. Once the variant has run for `patience` times as long as it took to compile,
    /// asks for better code, if more can be done or more has been true all along.
    pub fn successor(&self, launch: &LaunchFacts, patience: u32) -> Option<WantedVariant> {
        // Launches that are too short to time never get this far.
        let run_time =
            Duration::from_nanos(Some(self.run_time.load(Relaxed)).filter(|&time| time > 0)?);
        let mut slot = self.trial.lock().unwrap_or_else(PoisonError::into_inner);
        let trial = slot.get_or_insert_with(|| Trial {
            common: FactSet::ALL,
            values: launch.values().collect(),
            launches: 0,
        });
        trial.common = trial.common & launch.holding(&trial.values);
        trial.launches = trial.launches.saturating_add(1);
        if trial.launches < LAUNCHES_TO_TRUST || run_time < self.code.compile_time * patience {
            return None;
        }
        let common = slot.take()?.common;
        self.run_time.store(0, Relaxed);
        let gains = !self.code.is_thorough || !self.offered.includes(common);
        gains.then_some(WantedVariant {
            tuning: self.tuning,
            assumed: common,
            effort: Effort::Thorough,
        })
    }
}
