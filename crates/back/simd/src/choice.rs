//! Chooses how work-items are dealt to lanes, by trying each way through the stages.

use std::borrow::Cow;

use lockstep_ir::{Dim, Facts, Function, Kernel, Location};

use crate::analysis::own_vectors::OwnVectors;
use crate::layout::{Layout, Reach};
use crate::pipeline::{arrange, item_code};
use crate::plan::WorkItemCost;
use crate::regions::Regions;
use crate::transform::axes;
use crate::transform::interleave::Granules;
use crate::{Error, Options, Strategy, Trace};

/// How much cheaper another order must be than the one that the user wrote.
const REQUIRED_GAIN: f64 = 1.25;
/// The loser is worth a trial if it costs up to this many times as much.
const CLOSE_FACTOR: f64 = 2.0;

/// A kernel with its work-items dealt out to lanes, ready to be planned.
pub struct Arrangement<'a> {
    /// With the objects that the stages have added.
    pub kernel: Cow<'a, Kernel>,
    pub layout: Layout,
    pub granules: Granules,
    pub regions: Regions,
    pub cost: WorkItemCost,
    /// The local arrays that could be stored by columns, by name.
    pub transposable: Vec<String>,
    /// Where the loads are that panels could serve.
    pub packable: Vec<Option<Location>>,
}

/// The arrangement to go on with, and what has been learnt about others on the way.
pub struct Chosen<'a> {
    pub best: Arrangement<'a>,
    pub vectors: OwnVectors,
    /// The axes and the orders of local arrays that came close.
    pub runners_up: Vec<Strategy>,
}

struct Chooser<'a, 't> {
    kernel: &'a Kernel,
    facts: &'a Facts,
    options: &'a Options,
    vectors: OwnVectors,
    /// The work-item's code with its vectors split, and with them whole.
    code: [Option<Function>; 2],
    /// The strategies that have lost, each with its cost.
    losers: Vec<(Strategy, f64)>,
    trace: &'t mut Trace,
}

/// The arrangement that the strategy asks for, with the cheapest of the choices that it leaves open.
pub fn choose<'a>(
    kernel: &'a Kernel,
    facts: &'a Facts,
    options: &'a Options,
    trace: &mut Trace,
) -> Result<Chosen<'a>, Error> {
    let vectors = OwnVectors::of(&kernel.function, options.share);
    let mut chooser =
        Chooser { kernel, facts, options, vectors, code: [None, None], losers: Vec::new(), trace };
    let wanted = options.strategy;
    let mut best = chooser.arrange(wanted)?;

    for axis in [1, 2] {
        if wanted.axis.is_none() && options.is_thorough && chooser.may_exchange(axis) {
            best = chooser.cheaper(best, Strategy { axis: Some(axis), ..wanted })?;
        }
    }
    if wanted.transposes.is_none() && options.is_thorough && !best.transposable.is_empty() {
        let axis = Some(best.layout.axis);
        best = chooser.cheaper(best, Strategy { axis, transposes: Some(true), ..wanted })?;
    }
    let close = chooser.losers.iter().filter(|(_, cost)| *cost < CLOSE_FACTOR * best.cost.as_lane);
    let runners_up = close.map(|&(strategy, _)| strategy).collect();

    let is_open = wanted.lanes.is_none() && best.layout.is_free && !best.layout.refills;
    if is_open && best.layout.lanes > 1 && best.cost.alone < best.cost.as_lane {
        let axis = Some(best.layout.axis);
        best = chooser.arrange(Strategy { axis, lanes: Some(1), ..wanted })?;
        best.layout.why_lanes = "gathers would cost more than running work-items one by one";
    }
    Ok(Chosen { best, vectors, runners_up })
}

impl<'a> Chooser<'a, '_> {
    fn arrange(&mut self, strategy: Strategy) -> Result<Arrangement<'a>, Error> {
        let Self { kernel, facts, vectors, .. } = *self;
        let options = Options { strategy, ..*self.options };
        let lanes = options.lanes.or(strategy.lanes);
        let expects_one_lane = kernel.is_explicit || lanes.map_or(vectors.are_wide(), |it| it == 1);
        let guess = self.prepare_code(expects_one_lane)?;

        let axis = strategy.axis.filter(|&axis| self.may_exchange(axis)).unwrap_or(0);
        let layout = Layout::choose(self.code(guess), kernel, facts, &options, axis, vectors);
        let index = self.prepare_code(layout.is_alone())?;
        let function = self.code[index].as_ref().expect("it was prepared");
        arrange(function, kernel, layout, &options, self.trace)
    }

    /// Runs the first stages, unless that is done, and gives the index of their result.
    fn prepare_code(&mut self, keeps_vectors: bool) -> Result<usize, Error> {
        let index = usize::from(keeps_vectors && self.vectors.exist());
        if self.code[index].is_none() {
            self.code[index] = Some(item_code(self.kernel, index == 1, self.trace)?);
        }
        Ok(index)
    }

    fn code(&self, index: usize) -> &Function {
        self.code[index].as_ref().expect("it was prepared")
    }

    fn may_exchange(&self, axis: Dim) -> bool {
        let is_long = self.options.reach.get(usize::from(axis)).is_some_and(|&it| it != Reach::One);
        let mut codes = self.code.iter().flatten();
        is_long && !self.kernel.is_explicit && codes.all(|code| axes::may_exchange(code, axis))
    }

    /// Of the best so far and another strategy, the one to go on with.
    fn cheaper(
        &mut self,
        best: Arrangement<'a>,
        other: Strategy,
    ) -> Result<Arrangement<'a>, Error> {
        let other = self.arrange(other)?;
        let is_better = other.cost.as_lane * REQUIRED_GAIN < best.cost.as_lane;
        let (winner, loser) = if is_better { (other, best) } else { (best, other) };
        self.losers.push((loser.layout.strategy(), loser.cost.as_lane));
        Ok(winner)
    }
}
