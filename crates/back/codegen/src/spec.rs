//! Makes the object code of one variant from its specification, or takes it from the disk cache.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lockstep_check::{Sites, instrument};
use lockstep_ir::{Cfg, Facts, Kernel, verify};
use lockstep_module::{Prepared, Simplify};
use lockstep_planner::GridFacts;
use lockstep_simd::{
    BufferUse, Frame, GroupFunction, Options, Reach, Rival, Strategy, Trace, buffer_uses, vectorize,
};
use serde::{Deserialize, Serialize};

use crate::copies::Copies;
use crate::fact_set::{BufferFact, FactSet};
use crate::facts::{LaunchFacts, Tuning};
use crate::{Error, Settings, Target, compile};

/// Below this many instructions in all, better code would not save the time that it takes to make.
const THOROUGH_INSTRUCTIONS: u64 = 1_000_000_000;

/// How hard the compiler tries.
#[derive(Clone, Copy, Hash)]
pub enum Effort {
    Quick,
    /// As much as one launch of about so many work-items repays.
    For(u64),
    Thorough,
}

/// What the code depends on, besides the kernel and the settings.
#[derive(Clone, Hash)]
pub struct VariantSpec {
    /// With no buffer copied or streamed yet.
    pub facts: Facts,
    /// The offset of each pointer whose buffer may be copied.
    pub copyable: Vec<u32>,
    pub floods_cache: bool,
    pub reach: [Reach; 3],
    pub share: Reach,
    pub effort: Effort,
    pub strategy: Strategy,
}

/// What a caller must know of a group function. See [`lockstep_simd::GroupFunction`].
#[allow(missing_docs)]
#[derive(Clone, Serialize, Deserialize)]
pub struct Code {
    pub symbol: String,
    pub frame: Frame,
    pub work: Option<u64>,
    pub copies: Copies,
    /// The buffers whose size it relies on.
    pub(crate) sized: Vec<u32>,
    /// Present if it checks itself.
    pub(crate) sites: Option<Arc<Sites>>,
    /// More effort would give the same code.
    pub is_thorough: bool,
    pub compile_time: Duration,
    pub(crate) strategy: Strategy,
    pub(crate) rivals: Vec<Rival>,
}

/// A variant as the vectorizer leaves it.
#[allow(missing_docs)]
pub struct Vectorized {
    pub code: Code,
    pub kernel: Kernel,
    /// All that it relies on.
    pub facts: Facts,
    pub group: GroupFunction,
}

impl VariantSpec {
    /// For some of what is true of a launch.
    pub fn new(launch: &LaunchFacts, tuning: Tuning, assumed: FactSet, effort: Effort) -> Self {
        Self {
            facts: launch.facts(tuning.local_size, assumed),
            copyable: launch.buffers(assumed, BufferFact::Copyable).collect(),
            floods_cache: tuning.floods_cache,
            reach: tuning.reach,
            share: tuning.share,
            effort,
            strategy: Strategy::default(),
        }
    }

    /// For launches of which nothing is known but `grid`, tuned for so many dimensions.
    pub fn ahead(grid: &GridFacts, dimensions: u32, effort: Effort) -> Self {
        let local_size = grid.local_size();
        let guess =
            [0, 1, 2].map(|dim| if dim < dimensions.max(1) { Reach::Long } else { Reach::One });
        Self {
            facts: Facts {
                local_size,
                small_grid: grid.is_small(),
                zero_offset: grid.has_zero_offset(),
                ..Facts::default()
            },
            copyable: Vec::new(),
            floods_cache: false,
            reach: local_size.map_or(guess, |size| size.map(|size| Reach::of(size.into()))),
            share: Reach::Long,
            effort,
            strategy: Strategy::default(),
        }
    }

    /// The description of the code, and its object file.
    pub fn code(&self, prepared: &Prepared, settings: &Settings) -> Result<(Code, Vec<u8>), Error> {
        let make = || self.compile(prepared, settings);
        match settings.cache.filter(|_| settings.dump.is_none()) {
            Some(cache) => {
                cache.get_or_make(&(prepared, self, &settings.target, settings.lanes), make)
            }
            None => make(),
        }
    }

    fn compile(&self, prepared: &Prepared, settings: &Settings) -> Result<(Code, Vec<u8>), Error> {
        let (start, target) = (Instant::now(), &settings.target);
        let keeps = settings.dump.is_some();
        let mut trace = Trace { verifies: settings.verifies || keeps, keeps, ..Trace::default() };
        let Vectorized { code, kernel, group, .. } =
            self.vectorize(prepared, target, settings.lanes, &mut trace)?;
        if let Some(folder) = &settings.dump {
            compile::dump(folder, &kernel, &trace, &group, target)?;
        }
        let object = compile::object(&kernel, &group, target)?;
        Ok((Code { compile_time: start.elapsed(), ..code }, object))
    }

    pub fn vectorize(
        &self,
        prepared: &Prepared,
        target: &Target,
        lanes: Option<u32>,
        trace: &mut Trace,
    ) -> Result<Vectorized, Error> {
        let mut facts = target.with_facts(self.facts.clone());
        facts.exponent_unit &= !prepared.is_checked();
        let mut kernel = prepared.lower(&facts, Simplify::Yes)?;
        if trace.verifies {
            verify(&kernel)?;
        }
        let sites = prepared
            .is_checked()
            .then(|| Arc::new(instrument(&mut kernel, prepared.signature().argument_bytes)));
        let uses = buffer_uses(&kernel, &facts.separate_buffers);
        if self.floods_cache {
            let written = uses.iter().filter(|(_, how)| *how == BufferUse::Written);
            facts.streamed_buffers.extend(written.map(|&(offset, _)| offset));
        }
        let copies = self.copies(prepared, &mut kernel, &uses);
        copies.redirect(&mut kernel, &mut facts);

        let is_thorough = match self.effort {
            Effort::Quick => false,
            Effort::For(items) => instructions(&kernel)
                .is_none_or(|each| each.saturating_mul(items) >= THOROUGH_INSTRUCTIONS),
            Effort::Thorough => true,
        };
        let is_hot = matches!(self.effort, Effort::Thorough);
        let Self { reach, share, strategy, .. } = *self;
        let machine = target.machine();
        let options = Options { machine, lanes, reach, share, strategy, is_thorough, is_hot };
        let group = vectorize(&kernel, &facts, &options, trace)?;
        let code = Code {
            symbol: compile::symbol(&kernel),
            frame: group.frame,
            work: group.work,
            copies,
            sized: group.sized_buffers.clone(),
            sites,
            is_thorough: is_thorough && !group.is_held_back,
            compile_time: Duration::ZERO,
            strategy: group.strategy,
            rivals: group.rivals.clone(),
        };
        Ok(Vectorized { code, kernel, facts, group })
    }

    fn copies(
        &self,
        prepared: &Prepared,
        kernel: &mut Kernel,
        uses: &[(u32, BufferUse)],
    ) -> Copies {
        if self.strategy.shares_buffers {
            return Copies::default();
        }
        let whole = Copies::of_allocations(prepared, uses, &self.copyable);
        let knows_all = prepared.fact_sources().pointers.len() == self.facts.small_buffers.len();
        let is_quick = matches!(self.effort, Effort::Quick);
        match whole.records.is_empty() && prepared.usage().polls && !knows_all && !is_quick {
            true => Copies::guessed(prepared, kernel),
            false => whole,
        }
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
