//! The strategies that are worth a trial beside the one that was chosen.
//!
//! The cost model cannot know how far loops diverge, or where gathers find their data. Each rival
//! differs in one choice, and those that are likely to gain most come first.

use rustc_hash::FxHashSet;

use crate::Strategy;
use crate::choice::{Arrangement, Chosen};
use crate::plan::{Doubts, Plan};

/// Wider vectors take long to compile, and have no more to share.
const MAX_LANES: u32 = 32;
/// One work-item at a time is tried if the model has it at up to this many times the cost.
const LONE_FACTOR: f64 = 3.0;
/// Scattered accesses are in doubt from this share of the cost.
const SCATTERED_SHARE: f64 = 0.25;
/// The patience for a rival that seldom gains a third, and for one that is also slow to compile.
const FOR_SMALL_GAIN: u32 = 8;
const FOR_SPLITTING: u32 = 32;

/// A strategy that is worth a trial.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Rival {
    /// What to compile.
    pub strategy: Strategy,
    /// How long it waits, beside one that may well be several times as fast. Compiling slows the
    /// launches that run meanwhile.
    pub patience: u32,
}

/// `own` is the strategy of the plan, with every choice filled in that the arrangement has made.
pub fn rivals(chosen: &Chosen, plan: &Plan, own: Strategy) -> Vec<Rival> {
    let Arrangement { layout, cost, regions, packable, .. } = &chosen.best;
    let has_vectors = chosen.vectors.are_many();
    let (machine, lanes) = (plan.setting.machine, layout.lanes);
    let native = machine.native_lanes();
    let Doubts { scattered_share, gathers, takes_turns, diverges, spills } = plan.doubts();
    let scatters = scattered_share >= SCATTERED_SHARE && lanes > 1;
    let untiled = Strategy { tile: None, ..own };
    let with_width = |lanes: u32| {
        let refills = own.refills && lanes > 1;
        layout.widths.contains(&lanes).then_some(Strategy {
            lanes: Some(lanes),
            refills,
            ..untiled
        })
    };
    let mut rivals = Vec::new();

    if !layout.facts.copied_buffers.is_empty() {
        rivals.push(Strategy { shares_buffers: true, ..untiled });
    }
    if !packable.is_empty() && !layout.packs {
        rivals.push(Strategy { packs: Some(true), ..untiled });
    }
    let is_close = cost.alone < LONE_FACTOR * cost.as_lane;
    let walks_apart = diverges && scattered_share > 0.0;
    if scatters && is_close || takes_turns || walks_apart || has_vectors {
        rivals.extend(with_width(1));
    }
    if regions.is_uneven && layout.may_refill() {
        let refilled = |strategy| Strategy { refills: !own.refills, ..strategy };
        rivals.extend(with_width(if lanes == 1 { native } else { lanes }).map(refilled));
    }
    rivals.extend(chosen.runners_up.iter().map(|other| Strategy {
        axis: other.axis,
        transposes: other.transposes,
        ..untiled
    }));
    let may_widen = lanes == 1 && !has_vectors;
    rivals.extend(with_width(native).filter(|_| may_widen));
    let promising = rivals.len();

    if scatters && machine.gathers {
        rivals.push(Strategy { gathers: Some(!gathers), ..untiled });
    }
    if lanes > 2 && (scatters || diverges || spills || lanes > native) {
        rivals.extend(with_width(lanes / 2));
    }
    rivals.extend(plan.other_tiles.iter().map(|&tile| Strategy { tile: Some(tile), ..own }));
    if (2..MAX_LANES).contains(&lanes) && (lanes < native || !layout.is_free) {
        rivals.extend(with_width(lanes * 2));
    }
    if diverges {
        rivals.extend(with_width(1));
    }
    rivals.extend(with_width(native / 2).filter(|_| may_widen));
    let quick = rivals.len();

    if lanes == 1 {
        rivals.extend([native / 2, native].into_iter().filter_map(with_width));
    }

    let mut seen = FxHashSet::from_iter([own]);
    let patience = |index| match index {
        _ if index < promising => 1,
        _ if index < quick => FOR_SMALL_GAIN,
        _ => FOR_SPLITTING,
    };
    let rival = |(index, strategy)| Rival { strategy, patience: patience(index) };
    let new = rivals.into_iter().enumerate().filter(|&(_, strategy)| seen.insert(strategy));
    new.map(rival).collect()
}
