//! A kernel's code for one kind of launch.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use lockstep_llvm::jit::Loaded;
use lockstep_module::Prepared;

use crate::code::{Code, Effort, Recipe};
use crate::premises::{Buffer, Form, Observed, Premises};
use crate::{Error, Settings, compile};

/// A variant sees this many launches before it trusts what they had in common.
const LAUNCHES_TO_TRUST: u32 = 3;

/// What to compile.
pub struct Order {
    pub form: Form,
    /// What the code may assume.
    pub premises: Premises,
    pub effort: Effort,
}

/// A group function that is ready to run.
pub struct Variant {
    pub loaded: Loaded,
    pub code: Code,
    form: Form,
    modes: Vec<u64>,
    /// What the code was free to assume, and the part of it that it does.
    offered: Premises,
    needed: Premises,
    values: Vec<u64>,
    /// Processor time since the trial began, in nanoseconds.
    run_time: AtomicU64,
    trial: Mutex<Option<Trial>>,
}

/// What a run of launches has had in common.
struct Trial {
    premises: Premises,
    values: Vec<u64>,
    launches: u32,
}

impl Variant {
    pub fn compile(
        prepared: &Prepared,
        launch: &Observed,
        order: &Order,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let recipe = Recipe {
            facts: launch.facts(order.form, order.premises),
            copyable: launch.buffers(order.premises, Buffer::Copyable).collect(),
            floods_cache: order.form.floods_cache,
            reach: order.form.reach,
            effort: order.effort,
        };
        let (code, object) = recipe.code(prepared, settings)?;
        let copied = code.combined.iter().map(|it| Premises::buffer(Buffer::Copyable, it.index));
        let optional = Premises::every_buffer(Buffer::Copyable)
            | Premises::sizes_except(prepared.inputs(), &code.sized);
        let needed = order.premises.without(optional) | copied.collect();
        let loaded = Self::load(code, &object, launch, settings)?;
        Ok(Self { form: order.form, offered: order.premises, needed, ..loaded })
    }

    /// Code that claims nothing about the launches that it serves.
    pub fn load(
        code: Code,
        object: &[u8],
        launch: &Observed,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let loaded = Loaded::new(object, &code.symbol)?;
        if settings.names_code {
            compile::name_for_perf(&code.symbol, object, loaded.address())?;
        }
        Ok(Self {
            loaded,
            code,
            form: launch.form,
            modes: launch.modes().collect(),
            offered: Premises::default(),
            needed: Premises::default(),
            values: launch.values().collect(),
            run_time: AtomicU64::new(0),
            trial: Mutex::new(None),
        })
    }

    pub fn serves(&self, launch: &Observed, form: Form) -> bool {
        self.form == form
            && launch.modes().eq(self.modes.iter().copied())
            && launch.premises(&self.values).contains(self.needed)
    }

    pub fn took(&self, nanoseconds: u64) {
        self.run_time.fetch_add(nanoseconds, Relaxed);
    }

    /// Notes a launch. Once the variant has run for `patience` times as long as it took to compile,
    /// asks for better code, if more can be done or more has been true all along.
    pub fn successor(&self, launch: &Observed, patience: u32) -> Option<Order> {
        // Launches that are too short to time never get this far.
        let run_time =
            Duration::from_nanos(Some(self.run_time.load(Relaxed)).filter(|&time| time > 0)?);
        let mut slot = self.trial.lock().unwrap_or_else(PoisonError::into_inner);
        let trial = slot.get_or_insert_with(|| Trial {
            premises: Premises::ALL,
            values: launch.values().collect(),
            launches: 0,
        });
        trial.premises = trial.premises & launch.premises(&trial.values);
        trial.launches = trial.launches.saturating_add(1);
        if trial.launches < LAUNCHES_TO_TRUST || run_time < self.code.compile_time * patience {
            return None;
        }
        let premises = slot.take()?.premises;
        self.run_time.store(0, Relaxed);
        let gains = !self.code.is_thorough || !self.offered.contains(premises);
        gains.then_some(Order { form: self.form, premises, effort: Effort::Thorough })
    }
}
