//! A kernel's code for one kind of launch.

use std::sync::Arc;

use lockstep_llvm::jit::Loaded;
use lockstep_module::Prepared;
use lockstep_planner::GridFacts;
use lockstep_simd::Strategy;

use crate::fact_set::{BufferFact, Fact, FactSet};
use crate::facts::{LaunchFacts, Tuning, sizes_except};
use crate::spec::{Code, Effort, VariantSpec};
use crate::{Error, Settings, compile, image};

/// A group function that is ready to run.
pub struct Executable {
    pub loaded: Loaded,
    pub code: Code,
}

/// A variant that is yet to be compiled. It owns all that it needs of the launch that asked for it.
#[derive(Clone)]
pub struct WantedVariant {
    pub spec: VariantSpec,
    pub tuning: Tuning,
    /// What the code may assume.
    pub assumed: FactSet,
    /// The numbers in those facts.
    pub values: Vec<u64>,
    modes: Vec<u64>,
}

/// Code, with the launches that it can serve.
#[derive(Clone)]
pub struct Variant {
    pub executable: Arc<Executable>,
    pub wanted: WantedVariant,
    /// The part of what it may assume that it does.
    needed: FactSet,
}

impl Executable {
    pub fn load(code: Code, object: &[u8], settings: &Settings) -> Result<Arc<Self>, Error> {
        let mut loaded = Loaded::new(object, &code.symbol)?;
        image::describe(&mut loaded, object);
        if settings.names_code {
            compile::name_for_perf(&code.symbol, object, loaded.address())?;
        }
        Ok(Arc::new(Self { loaded, code }))
    }
}

impl WantedVariant {
    pub fn new(launch: &LaunchFacts, tuning: Tuning, assumed: FactSet, effort: Effort) -> Self {
        Self {
            spec: VariantSpec::new(launch, tuning, assumed, effort),
            tuning,
            assumed,
            values: launch.values().collect(),
            modes: launch.modes().collect(),
        }
    }

    pub fn with_strategy(mut self, strategy: Strategy) -> Self {
        self.spec.strategy = strategy;
        self
    }

    pub fn compile(self, prepared: &Prepared, settings: &Settings) -> Result<Variant, Error> {
        let (code, object) = self.spec.code(prepared, settings)?;
        let whole = code.copies.records.iter().filter(|_| !code.copies.are_guessed);
        let pointers = &prepared.fact_sources().pointers;
        let copied = whole.filter_map(|copy| pointers.iter().position(|&at| at == copy.pointer));
        let copied = copied.map(|index| Fact::Buffer(BufferFact::Copyable, index));
        let optional = FactSet::of_every_buffer(BufferFact::Copyable)
            | sizes_except(prepared.fact_sources(), &code.sized);
        let needed = self.assumed.without(optional) | copied.collect();
        Ok(Variant { executable: Executable::load(code, &object, settings)?, wanted: self, needed })
    }
}

impl Variant {
    /// Code that was compiled ahead of time for `facts`, which hold of the launch.
    pub fn foreseen(executable: Arc<Executable>, facts: &GridFacts, launch: &LaunchFacts) -> Self {
        let mut needed = FactSet::default();
        needed.insert_if(Fact::ZeroOffset, facts.has_zero_offset());
        needed.insert_if(Fact::SmallGrid, facts.is_small());
        let tuning = Tuning { local_size: facts.local_size(), ..launch.tuning };
        let wanted = WantedVariant::new(launch, tuning, needed, Effort::Quick);
        Self { executable, wanted, needed }
    }

    pub fn code(&self) -> &Code {
        &self.executable.code
    }

    /// Whether its code is right for a launch, however it is tuned.
    pub fn serves(&self, launch: &LaunchFacts) -> bool {
        let WantedVariant { tuning, values, modes, .. } = &self.wanted;
        (tuning.local_size.is_none() || tuning.local_size == launch.tuning.local_size)
            && launch.modes().eq(modes.iter().copied())
            && launch.holding(values).includes(self.needed)
    }
}
