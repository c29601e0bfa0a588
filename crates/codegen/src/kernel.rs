//! A kernel's variants: which one a launch gets, and when a new one is compiled.
//!
//! The first variant assumes all that is true of its launch. A launch that no variant serves gets
//! one that assumes only what has never been false. A variant that runs for long is replaced by one
//! for what its launches have had in common.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use lockstep_module::{Prepared, Program, Purpose, Role};

use crate::code::Effort;
use crate::native::Native;
use crate::premises::{Buffer, Form, Observed, Premises};
use crate::shape::{items, suggest_local_size};
use crate::variant::{Order, Variant};
use crate::{Error, Plan, Request, Settings};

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
    premises: Premises,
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
    pub fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let (prepared, settings) =
            (self.prepared()?, self.settings.as_ref().map_err(Error::clone)?);
        let local = prepared.usage().groups.then(|| {
            let required = self.program.kernels()[self.index].required_size;
            (request.local.or(required.map(|size| size.map(u64::from))))
                .unwrap_or_else(|| suggest_local_size(request.global, request.threads))
        });
        let launch = Observed::new(request, prepared.inputs(), local, settings.is_eager);
        if let Some(variant) = self.native().and_then(|native| native.variant(&launch, settings)) {
            return Ok(Plan::new(variant?, request, &launch, local));
        }
        let (found, count) = self.find(&launch);
        let patience = count.div_ceil(2) as u32;
        let improvable = found.as_ref().filter(|_| count < MAX_SPECIALIZED && !settings.checks);
        let variant = match (improvable.and_then(|it| it.successor(&launch, patience)), found) {
            (None, Some(variant)) => variant,
            (successor, _) => self.compile(request, &launch, successor, settings)?,
        };
        Ok(Plan::new(variant, request, &launch, local))
    }

    /// The variant for a launch, and how many there are.
    fn find(&self, launch: &Observed) -> (Option<Arc<Variant>>, usize) {
        let variants = self.variants.read().unwrap_or_else(PoisonError::into_inner);
        let of_form = |form| variants.iter().rfind(|variant| variant.serves(launch, form));
        let general =
            || of_form(general(launch.form)).filter(|_| variants.len() >= MAX_SPECIALIZED);
        (of_form(launch.form).or_else(general).cloned(), variants.len())
    }

    fn compile(
        &self,
        request: &Request,
        launch: &Observed,
        successor: Option<Order>,
        settings: &Settings,
    ) -> Result<Arc<Variant>, Error> {
        let prepared = self.prepared()?;
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        let order = match (successor, self.find(launch)) {
            (Some(order), _) => order,
            (None, (Some(variant), _)) => return Ok(variant),
            (None, (None, count)) => {
                let history = history.get_or_insert_with(|| History {
                    premises: Premises::ALL,
                    values: launch.values().collect(),
                });
                history.premises = history.premises & launch.premises(&history.values);
                let (items, lesser) = (items(request.global), |role| {
                    Premises::integers_below(prepared.inputs(), role)
                });
                // A bound is often another in the next launch, and no integer is worth a second
                // compilation of a short kernel, or a third of any.
                let (effort, doubted) = match () {
                    () if settings.is_eager && !settings.checks => {
                        (Effort::Thorough, Premises::default())
                    }
                    () if items < SUBSTANTIAL_ITEMS || settings.checks => (
                        Effort::Quick,
                        lesser(None)
                            | Premises::sizes_except(prepared.inputs(), &[])
                            | Premises::every_buffer(Buffer::Separate)
                            | Premises::every_buffer(Buffer::Copyable),
                    ),
                    () => (
                        Effort::For(1 << items.ilog2()),
                        lesser((count < 2).then_some(Role::Factor)),
                    ),
                };
                let form = if count < MAX_SPECIALIZED { launch.form } else { general(launch.form) };
                Order { form, premises: history.premises.without(doubted), effort }
            }
        };
        let variant = Arc::new(Variant::compile(prepared, launch, &order, settings)?);
        self.variants.write().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&variant));
        Ok(variant)
    }
}

fn general(form: Form) -> Form {
    Form { local_size: None, floods_cache: false, ..form }
}
