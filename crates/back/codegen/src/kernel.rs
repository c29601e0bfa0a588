//! A kernel's variants: which one a launch gets, and when a new one is compiled.
//!
//! The first variant assumes all that is true of its launch. A launch that no variant serves gets
//! one that assumes only what has never been false. A variant that runs for long is replaced by one
//! for what its launches have had in common.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use lockstep_module::{Prepared, Program, Purpose, Role};
use lockstep_planner::items;

use crate::fact_set::{BufferFact, FactSet};
use crate::facts::{LaunchFacts, Tuning, integers_below, sizes_except};
use crate::native::Native;
use crate::spec::Effort;
use crate::variant::{Variant, WantedVariant};
use crate::{Dispatch, Error, Request, Settings};

/// Past this many variants, new kinds of launch share general ones.
const MAX_SPECIALIZED: usize = 12;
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
    variants: RwLock<Vec<Arc<Variant>>>,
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
            variants: RwLock::default(),
            history: Mutex::new(None),
        }
    }

    /// The kernel with its calls inlined.
    pub fn prepared(&self) -> Result<&Prepared, Error> {
        if let Some(native) = self.native() {
            return Ok(&native.prepared);
        }
        let prepared = self.prepared.get_or_init(|| match &self.settings {
            Ok(Settings { checks: true, .. }) => {
                Ok(self.program.prepare_for(self.index, Purpose::Check)?)
            }
            _ => Ok(self.program.prepare(self.index)?),
        });
        prepared.as_ref().map_err(Error::clone)
    }

    fn native(&self) -> Option<&Native> {
        let find = || Native::find(&self.program, self.index, self.settings.as_ref().ok()?);
        self.native.get_or_init(find).as_ref()
    }

    /// Plans a launch, and compiles a variant if none suits it.
    pub fn plan(&self, request: &Request) -> Result<Dispatch, Error> {
        let prepared = self.prepared()?;
        let settings = self.settings.as_ref().map_err(Error::clone)?;
        let local = request.group(prepared);
        let launch = LaunchFacts::new(request, prepared.fact_sources(), local, settings.is_eager);
        if let Some(variant) = self.native().and_then(|native| native.variant(&launch, settings)) {
            return Ok(Dispatch::new(variant?, request, &launch));
        }
        let (found, count) = self.find(&launch);
        let mut successor = None;
        if let Some(variant) = &found
            && count < MAX_SPECIALIZED
            && !settings.checks
        {
            successor = variant.successor(&launch, count.div_ceil(2) as u32);
        }
        let variant = match found {
            Some(variant) if successor.is_none() => variant,
            _ => self.compile(&launch, successor, settings)?,
        };
        Ok(Dispatch::new(variant, request, &launch))
    }

    /// The variant for a launch, and how many there are.
    fn find(&self, launch: &LaunchFacts) -> (Option<Arc<Variant>>, usize) {
        let variants = self.variants.read().unwrap_or_else(PoisonError::into_inner);
        let tuned_as = |tuning| variants.iter().rfind(|variant| variant.serves(launch, tuning));
        let general =
            || tuned_as(general(launch.tuning)).filter(|_| variants.len() >= MAX_SPECIALIZED);
        (tuned_as(launch.tuning).or_else(general).cloned(), variants.len())
    }

    fn compile(
        &self,
        launch: &LaunchFacts,
        successor: Option<WantedVariant>,
        settings: &Settings,
    ) -> Result<Arc<Variant>, Error> {
        let prepared = self.prepared()?;
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = match (successor, self.find(launch)) {
            (Some(wanted), _) => wanted,
            (None, (Some(variant), _)) => return Ok(variant),
            (None, (None, count)) => {
                let history = history.get_or_insert_with(|| History {
                    never_false: FactSet::ALL,
                    values: launch.values().collect(),
                });
                history.never_false = history.never_false & launch.holding(&history.values);
                let (effort, doubted) = first_effort(prepared, launch, count, settings);
                let tuning =
                    if count < MAX_SPECIALIZED { launch.tuning } else { general(launch.tuning) };
                WantedVariant { tuning, assumed: history.never_false.without(doubted), effort }
            }
        };
        let variant = Arc::new(Variant::compile(prepared, launch, &wanted, settings)?);
        self.variants.write().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&variant));
        Ok(variant)
    }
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
    // A bound is often another in the next launch, and no integer is worth a second compilation of
    // a short kernel, or a third of any.
    if items < SUBSTANTIAL_ITEMS || settings.checks {
        let doubted = integers_below(sources, None)
            | sizes_except(sources, &[])
            | FactSet::of_every_buffer(BufferFact::Separate)
            | FactSet::of_every_buffer(BufferFact::Copyable);
        return (Effort::Quick, doubted);
    }
    let least_kept = (count < 2).then_some(Role::Factor);
    (Effort::For(1 << items.ilog2()), integers_below(sources, least_kept))
}

fn general(tuning: Tuning) -> Tuning {
    Tuning { local_size: None, floods_cache: false, ..tuning }
}
