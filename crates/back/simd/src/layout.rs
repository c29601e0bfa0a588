//! How the work-items of a group are dealt out to lanes.
//!
//! A vector holds neighbours along one row of the group. Where rows are too short for that, or
//! where sub-groups would straddle them, the layout is *linear*: the group is one long row.

use std::ops::RangeInclusive;

use lockstep_ir::{Dim, Facts, Function, Kernel};

use crate::analysis::lockstep::may_rely_on_lockstep;
use crate::analysis::own_vectors::OwnVectors;
use crate::analysis::ties::Ties;
use crate::plan::Tile;
use crate::{Options, Strategy};

/// The lanes for a thread that has only a handful of work-items.
const FEW_LANES: u32 = 4;

/// How far groups reach in a dimension. Code that is tuned for one still runs the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// One work-item.
    One,
    /// Too few to fill a vector.
    Short,
    /// Enough for that.
    Long,
}

impl Reach {
    /// The reach of so many work-items.
    pub fn of(size: u64) -> Self {
        Self::of_share(size, 1)
    }

    /// The reach of each thread's share of them.
    pub fn of_share(size: u64, threads: u64) -> Self {
        match size {
            _ if size <= threads => Self::One,
            _ if size < 12 * threads => Self::Short,
            _ => Self::Long,
        }
    }
}

/// The mapping of work-items to lanes.
pub struct Layout {
    /// Work-items in a vector. If the kernel uses sub-groups, a vector is one.
    pub lanes: u32,
    pub why_lanes: &'static str,
    pub linear: bool,
    /// The dimension of the launch that has changed places with the first.
    pub axis: Dim,
    /// With the dimensions in their new places.
    pub facts: Facts,
    /// See [`Options::is_thorough`].
    pub is_thorough: bool,
    /// See [`Options::is_hot`].
    pub is_hot: bool,
    /// The first lane's global id is a multiple of `lanes`.
    pub aligned_ids: bool,
    /// The fewest vectors that must run in lockstep.
    pub narrow: Tile,
    /// Tiles of several rows are worth considering.
    pub has_rows: bool,
    /// Nothing ties work-items together.
    pub is_free: bool,
    /// The numbers of lanes that a strategy may ask for.
    pub widths: RangeInclusive<u32>,
    /// See [`Strategy::refills`].
    pub refills: bool,
    /// See [`Strategy::transposes`].
    pub transposes: bool,
    /// See [`Strategy::packs`]. The stage `pack` sets it.
    pub packs: bool,
    /// See [`Strategy::tile`].
    pub wanted_tile: Option<(usize, Tile)>,
    calls_host: bool,
}

impl Layout {
    pub fn choose(
        function: &Function,
        kernel: &Kernel,
        facts: &Facts,
        options: &Options,
        axis: Dim,
        vectors: OwnVectors,
    ) -> Self {
        let (mut facts, mut reach) = (facts.clone(), options.reach);
        facts.local_size.iter_mut().for_each(|size| size.swap(0, axis.into()));
        reach.swap(0, axis.into());
        let ties = Ties::of(function);
        let is_free = ties.are_none() && options.lanes.is_none() && !kernel.is_explicit;
        let widths = widths(function, kernel, &facts, options, &ties);
        let asked = options.lanes.or(options.strategy.lanes.filter(|it| widths.contains(it)));

        let native = options.machine.native_lanes();
        let usual_lockstep = if ties.barriers { kernel.sub_group_size } else { 1 };
        let lockstep = asked.map_or(usual_lockstep, |lanes| match options.lanes {
            None if lanes >= usual_lockstep => usual_lockstep,
            _ => 1,
        });
        let is_long = is_free && ties.has_loops;
        let (mut lanes, mut why_lanes) = match asked {
            _ if kernel.is_explicit => (1, "a work-item is a thread of explicit vector code"),
            _ if ties.sub_groups => (kernel.sub_group_size, "a vector is a sub-group"),
            Some(lanes) => (lanes, "as was asked for"),
            None if ties.waits && !ties.barriers => {
                (1, "work-items may wait for each other in a loop")
            }
            None if lockstep > native => (lockstep, "with barriers, a sub-group runs in lockstep"),
            None if is_free && vectors.are_wide() => (1, "the kernel is written on wide vectors"),
            None if is_long && options.share == Reach::One => (1, "a thread has one work-item"),
            None if is_long && options.share == Reach::Short => {
                (native.min(FEW_LANES), "a thread has few work-items")
            }
            None if is_free && ties.is_long_and_wide => {
                (native / 2, "a vector register of doubles")
            }
            None => (native, "a vector register of 32-bit values"),
        };
        let wanted = lanes;

        let mut rows = 1;
        let linear = match facts.local_size {
            None => {
                let has_short_rows = reach[0] != Reach::Long && reach[1..] != [Reach::One; 2];
                lanes > 1 && (ties.sub_groups || has_short_rows)
            }
            Some([x, y, z]) if ties.sub_groups => y * z > 1 && x % lanes != 0,
            Some([x, y, z]) => {
                let fitted = lanes.min(x.next_power_of_two());
                let together = (lockstep / fitted).clamp(1, (y * z).next_power_of_two());
                let wastes_lanes = fitted < lanes.min(4) || 5 * x < 3 * x.next_multiple_of(fitted);
                let linear = y * z > 1 && (wastes_lanes || z > 1 && y % together != 0);
                if linear {
                    lanes = lanes.min((x * y * z).next_power_of_two());
                } else {
                    (lanes, rows) = (fitted, together);
                }
                linear
            }
        };
        if lanes < wanted {
            why_lanes = "the group's rows are no longer";
        }
        let has_rows = facts.local_size.map_or(reach[1] != Reach::One, |size| size[1] > 1);
        let mut layout = Self {
            lanes,
            why_lanes,
            linear,
            axis,
            is_thorough: options.is_thorough,
            is_hot: options.is_hot,
            aligned_ids: facts.zero_offset
                && facts.local_size.is_some_and(|size| size[0] % lanes == 0),
            narrow: Tile { columns: 1, rows },
            has_rows: has_rows && !linear,
            is_free,
            widths,
            refills: false,
            transposes: options.strategy.transposes == Some(true) && lanes > 1 && !ties.checks,
            packs: false,
            wanted_tile: options.strategy.tile,
            calls_host: ties.calls_host,
            facts,
        };
        layout.refills = options.strategy.refills && lanes > 1 && layout.may_refill();
        // Each row deals out its own work-items.
        layout.has_rows &= !layout.refills;
        layout
    }

    /// Whether one work-item runs at a time, and so keeps its own vectors.
    pub fn is_alone(&self) -> bool {
        self.lanes == 1 && self.narrow.vectors() == 1
    }

    /// Whether nothing but speed says which lane runs a work-item, and when.
    pub fn may_refill(&self) -> bool {
        self.is_free && !self.linear && !self.calls_host
    }

    /// The choices that have been made.
    pub fn strategy(&self) -> Strategy {
        Strategy {
            lanes: Some(self.lanes),
            axis: Some(self.axis),
            transposes: Some(self.transposes),
            packs: Some(self.packs),
            refills: self.refills,
            tile: self.wanted_tile,
            ..Strategy::default()
        }
    }

    /// What the loops over a group count to, if it is known.
    pub fn extent(&self) -> Option<[u32; 3]> {
        self.facts
            .local_size
            .map(|size| if self.linear { [size.iter().product(), 1, 1] } else { size })
    }

    /// Whether tiles of this shape are sure to cover the group exactly.
    pub fn is_covered_by(&self, tile: Tile) -> bool {
        let width = self.lanes * tile.columns;
        match self.extent() {
            Some([x, y, _]) => x % width == 0 && y % tile.rows == 0,
            None => width == 1 && tile.rows == 1,
        }
    }
}

/// See [`Layout::widths`].
fn widths(
    function: &Function,
    kernel: &Kernel,
    facts: &Facts,
    options: &Options,
    ties: &Ties,
) -> RangeInclusive<u32> {
    let items = facts.local_size.map(|size| size.iter().product::<u32>());
    let most = items.map_or(64, |items| items.next_power_of_two().min(64));
    let is_settled = kernel.is_explicit || options.lanes.is_some() || !options.is_thorough;
    if is_settled || ties.sub_groups || ties.waits || ties.checks {
        return RangeInclusive::new(1, 0);
    }
    let needs_lockstep = ties.barriers && may_rely_on_lockstep(function, kernel, facts);
    if needs_lockstep { kernel.sub_group_size..=most } else { 1..=most }
}
