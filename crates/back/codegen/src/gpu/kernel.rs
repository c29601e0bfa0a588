//! A kernel's variants for a GPU.
//!
//! The first assumes all that is true of its launch. A launch that none serves gets one that
//! assumes only what has never been false.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lockstep_ir::Grid;
use lockstep_llvm::Context;
use lockstep_module::{Prepared, Program};
use lockstep_planner::items;
use lockstep_simt::LaunchContext;
use serde::{Deserialize, Serialize};

use super::grid::{LEAST_GROUP, free_size, parts};
use super::{GpuSpec, GpuTarget, MAX_GROUP_SIZE, Part, suggest_local_size, symbol};
use crate::compile::{show, write_stages};
use crate::fact_set::{BufferFact, FactSet};
use crate::facts::{LaunchFacts, integers_below};
use crate::{Error, Listing, Request, Settings};

/// Past this many variants, a new one takes groups of any size.
const MAX_SPECIALIZED: usize = 8;
/// No integer is worth a third compilation.
const MAX_WITH_INTEGERS: usize = 2;

/// The code of one variant.
#[allow(missing_docs)]
#[derive(Serialize, Deserialize)]
pub struct Ptx {
    pub text: String,
    pub symbol: String,
    launched_bytes: u64,
}

/// One kernel of a program, compiled as its launches demand. `M` is code that has been loaded.
pub struct GpuKernel<M> {
    program: Arc<Program>,
    index: usize,
    target: GpuTarget,
    prepared: OnceLock<Result<Prepared, Error>>,
    /// Locked while a variant is compiled, so that two threads do not make the same one.
    variants: Mutex<Vec<Arc<Variant<M>>>>,
}

struct Variant<M> {
    loaded: M,
    launched_bytes: u64,
    /// The size of every group, if they are the same; otherwise the most work-items in one.
    groups: Result<[u32; 3], u64>,
    assumed: FactSet,
    /// Those of the kernel's first launch.
    values: Arc<[u64]>,
}

/// Loaded code with the index space to run it over.
pub struct GpuDispatch<M> {
    variant: Arc<Variant<M>>,
    grid: Grid,
    has_surplus: bool,
    local_argument_bytes: u64,
}

impl<M> GpuKernel<M> {
    /// The kernel at this index of the program.
    pub fn new(program: Arc<Program>, index: usize, target: GpuTarget) -> Self {
        Self { program, index, target, prepared: OnceLock::new(), variants: Mutex::default() }
    }

    /// The kernel with its calls inlined.
    pub fn prepared(&self) -> Result<&Prepared, Error> {
        let prepare = || Ok(self.program.prepare_for(self.index, self.target.purpose())?);
        self.prepared.get_or_init(prepare).as_ref().map_err(Error::clone)
    }

    /// Plans a launch on `request.threads` multiprocessors, and compiles a variant if none suits it.
    pub fn plan(
        &self,
        request: &Request,
        load: impl FnOnce(&Ptx) -> Result<M, Error>,
    ) -> Result<GpuDispatch<M>, Error> {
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
        let serves = |variant: &&Arc<Variant<M>>| {
            let fits = match variant.groups {
                Ok(size) => launch.tuning.local_size == Some(size),
                Err(most) => {
                    items(local) <= most
                        && (launch.tuning.local_size.is_none() || variants.len() >= MAX_SPECIALIZED)
                }
            };
            fits && launch.holding(&variant.values).includes(variant.assumed)
        };
        let variant = match variants.iter().find(serves) {
            Some(variant) => Arc::clone(variant),
            None => {
                let variant = Arc::new(self.compile(&variants, &launch, items(local), load)?);
                variants.push(Arc::clone(&variant));
                variant
            }
        };
        Ok(GpuDispatch {
            variant,
            grid: Grid { global, local, offset: request.offset, dims: request.dims.into() },
            has_surplus: is_free,
            local_argument_bytes: request.local_argument_bytes,
        })
    }

    fn compile(
        &self,
        earlier: &[Arc<Variant<M>>],
        launch: &LaunchFacts,
        items: u64,
        load: impl FnOnce(&Ptx) -> Result<M, Error>,
    ) -> Result<Variant<M>, Error> {
        let (prepared, settings) = (self.prepared()?, Settings::of_process()?);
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
        let spec = GpuSpec {
            facts: launch.facts(groups.ok(), assumed),
            max_items: groups.err().unwrap_or(items) as u32,
            has_surplus: !prepared.usage().groups && groups.is_err(),
        };

        let make = || {
            let (context, generator) = (Context::new(), self.target.code_generator()?);
            let (mut module, launched_bytes) =
                spec.module(&context, prepared, &self.target, &generator)?;
            let (name, llvm) =
                (&prepared.signature().name, settings.dump.as_ref().map(|_| module.to_text()));
            let text = show(&mut module, &generator, Listing::Assembly)?;
            if let Some((folder, llvm)) = settings.dump.as_ref().zip(llvm) {
                write_stages(folder, name, [("ll", llvm), ("ptx", text.clone())])?;
            }
            Ok::<_, Error>(Ptx { text, symbol: symbol(name), launched_bytes })
        };
        let ptx = match settings.cache.filter(|_| settings.dump.is_none()) {
            Some(cache) => cache.get_or_make(&(prepared, &spec, self.target), make)?,
            None => make()?,
        };
        let launched_bytes = ptx.launched_bytes;
        Ok(Variant { loaded: load(&ptx)?, launched_bytes, groups, assumed, values })
    }
}

impl<M> GpuDispatch<M> {
    /// The code to launch.
    pub fn loaded(&self) -> &M {
        &self.variant.loaded
    }

    /// The local memory that each of the hardware's launches must ask for.
    pub fn launched_bytes(&self) -> u64 {
        self.variant.launched_bytes + self.local_argument_bytes
    }

    /// The hardware's launches, each with its parameter. `variables` and `log` are addresses.
    pub fn parts(
        &self,
        arguments: &[u8],
        variables: u64,
        log: u64,
    ) -> impl Iterator<Item = (Part, Vec<u8>)> {
        parts(self.grid, self.has_surplus).map(move |part @ Part { first_group, size, .. }| {
            let (grid, groups) = (self.grid, self.grid.groups());
            let launch = LaunchContext { grid, groups, first_group, size, variables, log };
            let mut parameter = arguments.to_vec();
            parameter.resize(LaunchContext::offset(arguments.len() as u32) as usize, 0);
            parameter.extend(launch.words().flat_map(u64::to_ne_bytes));
            (part, parameter)
        })
    }
}
