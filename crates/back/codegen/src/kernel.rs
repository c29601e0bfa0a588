//! A kernel's variants: which one a launch gets, and when a new one is compiled.
//!
//! The first variant assumes all that is true of its launch. A launch that no variant serves gets
//! one that assumes only what has never been false. `career.rs` has what becomes of them later.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use lockstep_module::{Prepared, Program, Purpose, Role};
use lockstep_planner::items;
use lockstep_simd::Reach;

use crate::career::{Career, MAX_SPECIALIZED, Step, Surroundings};
use crate::experience::{self, Experience};
use crate::fact_set::{BufferFact, FactSet};
use crate::facts::{LaunchFacts, Tuning, integers_below, sizes_except};
use crate::native::Native;
use crate::spec::Effort;
use crate::variant::{Variant, WantedVariant};
use crate::{Dispatch, Error, Request, Settings, StepwiseCode};

/// A launch of fewer work-items is taken to be over in a moment.
const SUBSTANTIAL_ITEMS: u64 = 1024;

/// One kernel of a program, compiled as its launches demand.
pub struct CpuKernel {
    program: Arc<Program>,
    index: usize,
    settings: Result<Settings, Error>,
    prepared: OnceLock<Result<Prepared, Error>>,
    /// What was compiled ahead of time.
    native: OnceLock<Option<Native>>,
    /// The newest comes last, and is preferred.
    careers: RwLock<Vec<Arc<Career>>>,
    /// Locked while a variant is compiled, so that two threads do not make the same one.
    history: Mutex<Option<History>>,
}

/// What was true of every launch that needed a variant.
struct History {
    never_false: FactSet,
    values: Vec<u64>,
}

impl CpuKernel {
    /// The kernel at this index of the program, under the settings of the process.
    pub fn new(program: Arc<Program>, index: usize) -> Self {
        Self {
            settings: Settings::of_process().cloned(),
            ..Self::with_settings(program, index, Settings::default())
        }
    }

    /// The kernel at this index of the program.
    pub fn with_settings(program: Arc<Program>, index: usize, settings: Settings) -> Self {
        Self {
            program,
            index,
            settings: Ok(settings),
            prepared: OnceLock::new(),
            native: OnceLock::new(),
            careers: RwLock::default(),
            history: Mutex::new(None),
        }
    }

    /// The kernel with its calls inlined.
    pub fn prepared(&self) -> Result<&Prepared, Error> {
        if let Some(native) = self.native() {
            return Ok(&native.prepared);
        }
        let prepared = self.prepared.get_or_init(|| {
            let prepared = match &self.settings {
                Ok(Settings { checks: true, .. }) => {
                    self.program.prepare_for(self.index, Purpose::Check)
                }
                Ok(Settings { debugs: true, .. }) => {
                    self.program.prepare_for(self.index, Purpose::Debug)
                }
                _ => self.program.prepare(self.index),
            }?;
            let describes = self.settings.as_ref().is_ok_and(|settings| settings.describes_code);
            Ok(if describes { prepared.described() } else { prepared })
        });
        prepared.as_ref().map_err(Error::clone)
    }

    fn native(&self) -> Option<&Native> {
        let find = || Native::find(&self.program, self.index, self.settings.as_ref().ok()?);
        self.native.get_or_init(find).as_ref()
    }

    /// Code for one work-item at a time. `variables` is the address of the program's block.
    pub fn stepwise(&self, variables: usize) -> Result<StepwiseCode, Error> {
        let settings = self.settings.as_ref().map_err(Error::clone)?;
        StepwiseCode::new(self.prepared()?, variables, &settings.target)
    }

    /// Plans a launch, and compiles a variant if none serves it.
    pub fn plan(&self, request: &Request) -> Result<Dispatch, Error> {
        let prepared = self.prepared()?;
        let settings = self.settings.as_ref().map_err(Error::clone)?;
        let local = request.group(prepared);
        let launch = LaunchFacts::new(request, prepared.fact_sources(), local, settings.is_eager);
        let (found, careers) = self.find(&launch);
        let mut career = found.map_or_else(|| self.start(&launch, settings), Ok)?;
        let surroundings = Surroundings { prepared, settings, careers };
        let step = if settings.checks { None } else { career.advance(&launch, &surroundings) };
        if let Some(Step::Add(next) | Step::Replace(next)) = &step {
            let mut careers = self.careers.write().unwrap_or_else(PoisonError::into_inner);
            let is_replaced = matches!(step, Some(Step::Replace(_)));
            careers.retain(|other| !(is_replaced && Arc::ptr_eq(other, &career)));
            careers.push(Arc::clone(next));
            if next.variant.serves(&launch) {
                career = Arc::clone(next);
            }
        }
        Ok(Dispatch::new(career, step, request, &launch))
    }

    /// The career for a launch, and how many there are.
    fn find(&self, launch: &LaunchFacts) -> (Option<Arc<Career>>, usize) {
        let careers = self.careers.read().unwrap_or_else(PoisonError::into_inner);
        let tuned_as =
            |tuning| careers.iter().rfind(|it| it.tuning == tuning && it.variant.serves(launch));
        let general =
            || tuned_as(general(launch.tuning)).filter(|_| careers.len() >= MAX_SPECIALIZED);
        (tuned_as(launch.tuning).or_else(general).cloned(), careers.len())
    }

    /// Starts a career for a new kind of launch.
    fn start(&self, launch: &LaunchFacts, settings: &Settings) -> Result<Arc<Career>, Error> {
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        let count = match self.find(launch) {
            (Some(career), _) => return Ok(career),
            (None, count) => count,
        };
        let history = history.get_or_insert_with(|| History {
            never_false: FactSet::ALL,
            values: launch.values().collect(),
        });
        history.never_false = history.never_false & launch.holding(&history.values);
        let tuning = if count < MAX_SPECIALIZED { launch.tuning } else { general(launch.tuning) };
        let career = match self.native().and_then(|native| native.variant(launch, settings)) {
            // Whoever compiles ahead of time wants no launch to wait, whatever experience says.
            Some(ready) => Career::new(ready?, tuning, None, None),
            None => self.compile(launch, tuning, history.never_false, count, settings)?,
        };
        self.careers.write().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&career));
        Ok(career)
    }

    /// `count` variants are there already.
    fn compile(
        &self,
        launch: &LaunchFacts,
        tuning: Tuning,
        never_false: FactSet,
        count: usize,
        settings: &Settings,
    ) -> Result<Arc<Career>, Error> {
        let prepared = self.prepared()?;
        let want = |assumed, effort| WantedVariant::new(launch, tuning, assumed, effort);
        let entry = experience::entry(prepared, tuning, settings);
        let known = entry.as_ref().and_then(|entry| entry.get());
        let variant = if let Some(known) = &known {
            let assumed = never_false & trusted(known, prepared, launch, count);
            let wanted = want(assumed, Effort::Thorough).with_strategy(known.strategy);
            wanted.compile(prepared, settings)?
        } else if let Some(lent) = self.lend(launch, settings) {
            lent
        } else {
            let (effort, doubted) = first_effort(prepared, launch, count, settings);
            let wanted = want(never_false.without(doubted), effort);
            wanted.with_strategy(settings.strategy).compile(prepared, settings)?
        };
        Ok(Career::new(variant, tuning, entry.map(Arc::new), known.map(|known| known.tried)))
    }

    /// For a small launch, a variant that is tuned for others. It is over before a new one is there.
    fn lend(&self, launch: &LaunchFacts, settings: &Settings) -> Option<Variant> {
        if items(launch.grid.global) >= SUBSTANTIAL_ITEMS || settings.is_eager {
            return None;
        }
        let careers = self.careers.read().unwrap_or_else(PoisonError::into_inner);
        // Few work-items may each be long, and then code that leaves lanes unused would be a cliff.
        let has_many = |tuning: Tuning| tuning.share == Reach::Long;
        let suits = |it: &&Variant| has_many(it.wanted.tuning) || !has_many(launch.tuning);
        let variants = careers.iter().map(|career| &career.variant);
        variants.filter(suits).rfind(|it| it.serves(launch)).cloned()
    }
}

/// The facts that experience allows a new variant to assume. `count` variants are there already.
fn trusted(known: &Experience, prepared: &Prepared, launch: &LaunchFacts, count: usize) -> FactSet {
    match &known.common {
        Some((bits, values)) => FactSet::from_bits(*bits) & launch.holding(values),
        None => FactSet::ALL.without(changeable(prepared, count)),
    }
}

/// A bound is often another in the next launch, and no integer is worth a third compilation.
fn changeable(prepared: &Prepared, count: usize) -> FactSet {
    integers_below(prepared.fact_sources(), (count < 2).then_some(Role::Factor))
}

/// The effort for a new kind of launch, and the facts that it had better not assume. `count`
/// variants are there already.
fn first_effort(
    prepared: &Prepared,
    launch: &LaunchFacts,
    count: usize,
    settings: &Settings,
) -> (Effort, FactSet) {
    let (sources, items) = (prepared.fact_sources(), items(launch.grid.global));
    if settings.is_eager && !settings.checks {
        return (Effort::Thorough, FactSet::default());
    }
    // No integer is worth a second compilation of a short kernel.
    if items < SUBSTANTIAL_ITEMS || settings.checks {
        let doubted = integers_below(sources, None)
            | sizes_except(sources, &[])
            | FactSet::of_every_buffer(BufferFact::Separate)
            | FactSet::of_every_buffer(BufferFact::Copyable);
        return (Effort::Quick, doubted);
    }
    (Effort::For(1 << items.ilog2()), changeable(prepared, count))
}

fn general(tuning: Tuning) -> Tuning {
    Tuning { local_size: None, floods_cache: false, ..tuning }
}
