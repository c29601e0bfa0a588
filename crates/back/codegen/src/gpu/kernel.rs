//! A kernel's variants for a GPU.
//!
//! The first assumes all that is true of its launch. A launch that none serves gets one that
//! assumes only what has never been false.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lockstep_ir::{Facts, Grid};
use lockstep_module::{Prepared, Program};
use lockstep_planner::items;
use lockstep_simt::LaunchContext;

use super::career::{Career, Turn};
use super::grid::{LEAST_GROUP, free_size, parts};
use super::variant::{Loader, Recipe};
use super::{GpuSpec, GpuTarget, MAX_GROUP_SIZE, Part, Style, suggest_local_size};
use crate::background::Task;
use crate::fact_set::{BufferFact, FactSet};
use crate::facts::{LaunchFacts, integers_below};
use crate::{Error, Request};

/// More local memory than this is asked for by the launch.
const MAX_DECLARED_BYTES: u64 = 32 << 10;
/// Past this many variants, a new one takes groups of any size.
const MAX_SPECIALIZED: usize = 8;
/// No integer is worth a third compilation.
const MAX_WITH_INTEGERS: usize = 2;

/// One kernel of a program, compiled as its launches demand. `M` is code that has been loaded.
pub struct GpuKernel<M> {
    program: Arc<Program>,
    index: usize,
    target: GpuTarget,
    prepared: OnceLock<Result<Prepared, Error>>,
    loader: Loader<M>,
    /// Locked while a variant is compiled, so that two threads do not make the same one.
    variants: Mutex<Vec<Variant<M>>>,
}

struct Variant<M> {
    career: Career<M>,
    /// The size of every group, if they are the same; otherwise the most work-items in one.
    groups: Result<[u32; 3], u64>,
    /// The size of the launch, if the code relies on that.
    global: Option<[u64; 3]>,
    assumed: FactSet,
    /// A bit for each pointer that is assumed to be aligned.
    aligned: u64,
    /// Those of the kernel's first launch.
    values: Arc<[u64]>,
    /// The formats of its images and the modes of its samplers.
    modes: Vec<u64>,
}

/// Loaded code with the index space to run it over.
pub struct GpuDispatch<M> {
    turn: Turn<M>,
    grid: Grid,
    has_surplus: bool,
    local_argument_bytes: u64,
}

impl<M: Send + Sync + 'static> GpuKernel<M> {
    /// The kernel at this index of the program.
    pub fn new(program: Arc<Program>, index: usize, target: GpuTarget, loader: Loader<M>) -> Self {
        Self {
            program,
            index,
            target,
            loader,
            prepared: OnceLock::new(),
            variants: Mutex::default(),
        }
    }

    /// The kernel with its calls inlined.
    pub fn prepared(&self) -> Result<&Prepared, Error> {
        let prepare = || Ok(self.program.prepare_for(self.index, self.target.purpose())?);
        self.prepared.get_or_init(prepare).as_ref().map_err(Error::clone)
    }

    /// Plans a launch on `request.threads` multiprocessors, and compiles a variant if none suits it.
    /// A task is to be run in the background.
    pub fn plan(&self, request: &Request) -> Result<(GpuDispatch<M>, Option<Task>), Error> {
        let (prepared, global) = (self.prepared()?, request.global);
        let required = prepared.signature().required_size.map(|size| size.map(u64::from));
        let (given, is_free) = (request.local.or(required), !prepared.usage().groups);
        let local = match given {
            Some(local) if !is_free || items(local) >= LEAST_GROUP => local,
            _ if is_free => free_size(global, request.threads as u64),
            _ => suggest_local_size(global),
        };
        let launch = LaunchFacts::new(request, prepared.fact_sources(), Some(local), false);

        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        let serves = |variant: &Variant<M>| {
            let fits = match variant.groups {
                Ok(size) => launch.tuning.local_size == Some(size),
                Err(most) => {
                    items(local) <= most
                        && (launch.tuning.local_size.is_none() || variants.len() >= MAX_SPECIALIZED)
                }
            };
            fits && variant.global.is_none_or(|size| size == global)
                && variant.aligned & !launch.aligned() == 0
                && launch.modes().eq(variant.modes.iter().copied())
                && launch.holding(&variant.values).includes(variant.assumed)
        };
        let index = variants.iter().position(serves).unwrap_or(variants.len());
        if index == variants.len() {
            let variant = self.compile(&variants, &launch, request.threads as u64)?;
            variants.push(variant);
        }
        let mut turn = variants[index].career.next_turn();
        let (task, local_argument_bytes) = (turn.task.take(), request.local_argument_bytes);
        Ok((
            GpuDispatch { turn, grid: launch.grid, has_surplus: is_free, local_argument_bytes },
            task,
        ))
    }

    fn compile(
        &self,
        earlier: &[Variant<M>],
        launch: &LaunchFacts,
        multiprocessors: u64,
    ) -> Result<Variant<M>, Error> {
        let (prepared, items) = (self.prepared()?, items(launch.grid.local));
        let values =
            earlier.last().map_or_else(|| launch.values().collect(), |it| it.values.clone());
        let mut doubted = FactSet::of_every_buffer(BufferFact::Small)
            | FactSet::of_every_buffer(BufferFact::Copyable);
        if earlier.len() >= MAX_WITH_INTEGERS {
            doubted = doubted | integers_below(prepared.fact_sources(), None);
        }
        let never_false = earlier.last().map_or(FactSet::ALL, |it| it.assumed);
        let assumed = (never_false & launch.holding(&values)).without(doubted);
        let groups = match earlier.len() {
            ..MAX_SPECIALIZED => launch.tuning.local_size.ok_or(items),
            _ => Err(MAX_GROUP_SIZE),
        };
        let has_kept_size = earlier.last().is_none_or(|it| it.global == Some(launch.grid.global));
        let global = (has_kept_size && groups.is_ok()).then_some(launch.grid.global);
        let aligned = earlier.last().map_or(u64::MAX, |it| it.aligned) & launch.aligned();
        let pointers = prepared.fact_sources().pointers.iter().zip(0..u64::BITS);
        let aligned_buffers =
            pointers.filter(|(_, bit)| aligned >> bit & 1 != 0).map(|it| *it.0).collect();
        let spec = GpuSpec {
            facts: Facts {
                global_size: global,
                aligned_buffers,
                ..launch.facts(groups.ok(), assumed)
            },
            style: Style::default(),
            max_declared_bytes: MAX_DECLARED_BYTES,
            max_items: groups.err().unwrap_or(items) as u32,
            has_surplus: !prepared.usage().groups && groups.is_err(),
        };
        let (prepared, loader) = (prepared.clone(), Arc::clone(&self.loader));
        let career =
            Career::start(Recipe { prepared, spec, target: self.target, loader }, multiprocessors)?;
        Ok(Variant {
            career,
            groups,
            global,
            assumed,
            aligned,
            values,
            modes: launch.modes().collect(),
        })
    }
}

impl<M> GpuDispatch<M> {
    /// The code to launch.
    pub fn loaded(&self) -> &M {
        &self.turn.code.loaded
    }

    /// The local memory that each of the hardware's launches must ask for.
    pub fn launched_bytes(&self) -> u64 {
        self.turn.code.launched_bytes + self.local_argument_bytes
    }

    /// Whether to find out how long the launch takes.
    pub fn is_timed(&self) -> bool {
        self.turn.is_timed
    }

    /// How long an earlier launch of its code took.
    pub fn usual_nanoseconds(&self) -> Option<u64> {
        Some(self.turn.code.nanoseconds.load(Relaxed)).filter(|&time| time > 0)
    }

    /// Says how long it took.
    pub fn took(&self, nanoseconds: u64) {
        self.turn.code.nanoseconds.store(nanoseconds, Relaxed);
        let each = nanoseconds as f64 / items(self.grid.global) as f64;
        self.turn.sample.iter().for_each(|sample| sample.report(each));
    }

    /// The hardware's launches, each with its parameter. `variables` and `log` are addresses.
    pub fn parts(
        &self,
        arguments: &[u8],
        variables: u64,
        log: u64,
    ) -> impl Iterator<Item = (Part, Vec<u8>)> {
        parts(self.grid, self.has_surplus).map(
            move |mut part @ Part { first_group, size, .. }| {
                part.groups[0] = part.groups[0].div_ceil(self.turn.code.style.turns.into());
                let (grid, groups) = (self.grid, self.grid.groups());
                let launch = LaunchContext { grid, groups, first_group, size, variables, log };
                let mut parameter = arguments.to_vec();
                parameter.resize(LaunchContext::offset(arguments.len() as u32) as usize, 0);
                parameter.extend(launch.words().flat_map(u64::to_ne_bytes));
                (part, parameter)
            },
        )
    }
}
