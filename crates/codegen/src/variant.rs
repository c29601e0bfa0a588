//! A kernel's code for one kind of launch.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use lockstep_ir::{Cfg, Dim, Kernel};
use lockstep_llvm::jit::Loaded;
use lockstep_module::{Prepared, Simplify};
use lockstep_simd::{BufferUse, Frame, Options, buffer_uses, vectorize};

use crate::copies::Combined;
use crate::premises::{Buffer, Form, Observed, Premises};
use crate::{Error, Settings, compile};

/// Below this many instructions in all, better code would not save the time that it takes to make.
const THOROUGH_INSTRUCTIONS: u64 = 1_000_000_000;
/// A variant sees this many launches before it trusts what they had in common.
const LAUNCHES_TO_TRUST: u32 = 3;

/// What to compile.
pub struct Order {
    pub form: Form,
    /// What the code may assume.
    pub premises: Premises,
    pub effort: Effort,
}

/// How hard the compiler tries.
#[derive(Clone, Copy)]
pub enum Effort {
    Quick,
    /// As much as one launch of so many work-items repays.
    For(u64),
    Thorough,
}

/// A group function that is ready to run.
pub struct Variant {
    pub loaded: Loaded,
    pub frame: Frame,
    pub tile: [u32; 2],
    pub lanes: u32,
    pub axis: Dim,
    pub work: Option<u64>,
    /// The buffers that each thread must be given a copy of.
    pub combined: Vec<Combined>,
    form: Form,
    modes: Vec<u64>,
    /// What the code was free to assume, and the part of it that it does.
    offered: Premises,
    needed: Premises,
    values: Vec<u64>,
    is_thorough: bool,
    compile_time: Duration,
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
        let start = Instant::now();
        let mut facts = launch.facts(order.form, order.premises);
        let kernel = prepared.lower(&facts, Simplify::Yes)?;

        let mut needed = order.premises.without(Premises::every_buffer(Buffer::Copyable));
        let mut combined = Vec::new();
        for (offset, how) in buffer_uses(&kernel) {
            let mut copyable = launch.buffers(order.premises, Buffer::Copyable);
            match (how, copyable.find(|buffer| buffer.1 == offset)) {
                (BufferUse::Written, _)
                    if order.form.floods_cache && facts.separate_buffers.contains(&offset) =>
                {
                    facts.streamed_buffers.push(offset);
                }
                (BufferUse::Combined(op, ty), Some((index, _))) => {
                    needed = needed | Premises::buffer(Buffer::Copyable, index);
                    facts.copied_buffers.push(offset);
                    combined.push(Combined { index, offset, op, ty });
                }
                _ => {}
            }
        }

        let is_thorough = match order.effort {
            Effort::Quick => false,
            Effort::For(items) => instructions(&kernel)
                .is_none_or(|each| each.saturating_mul(items) >= THOROUGH_INSTRUCTIONS),
            Effort::Thorough => true,
        };
        let (target, lanes) = (&settings.target, settings.lanes);
        let options =
            Options { machine: target.machine(), lanes, reach: order.form.reach, is_thorough };
        let group = vectorize(&kernel, &facts, &options)?;
        if let Some(folder) = std::env::var_os("LOCKSTEP_DUMP").filter(|path| !path.is_empty()) {
            compile::dump(folder.as_ref(), &kernel, &group, target)?;
        }
        let object = compile::object(&kernel, &group, target)?;
        let loaded = Loaded::new(&object, &compile::symbol(&kernel))?;
        if std::env::var_os("LOCKSTEP_PERF_MAP").is_some_and(|value| value == "1") {
            compile::name_for_perf(&kernel, &object, loaded.address())?;
        }
        Ok(Self {
            loaded,
            frame: group.frame,
            tile: group.tile,
            lanes: group.lanes,
            axis: group.axis,
            work: group.work,
            combined,
            form: order.form,
            modes: launch.modes().collect(),
            offered: order.premises,
            needed,
            values: launch.values().collect(),
            is_thorough,
            compile_time: start.elapsed(),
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
        if trial.launches < LAUNCHES_TO_TRUST || run_time < self.compile_time * patience {
            return None;
        }
        let premises = slot.take()?.premises;
        self.run_time.store(0, Relaxed);
        let gains = !self.is_thorough || !self.offered.contains(premises);
        gains.then_some(Order { form: self.form, premises, effort: Effort::Thorough })
    }
}

/// How many instructions a work-item runs at most, unless it has loops.
fn instructions(kernel: &Kernel) -> Option<u64> {
    let (function, cfg) = (&kernel.function, Cfg::new(&kernel.function));
    let size = |&block| {
        let goes_on =
            function.successors(block).all(|next| cfg.position(next) > cfg.position(block));
        goes_on.then(|| function[block].insts.len() as u64)
    };
    cfg.order.iter().map(size).sum()
}
