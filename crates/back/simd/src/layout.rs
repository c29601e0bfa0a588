//! How the work-items of a group are dealt out to lanes.
//!
//! A vector holds neighbours along one row of the group. Where rows are too short for that, or
//! where sub-groups would straddle them, the layout is *linear*: the group is one long row.

use lockstep_ir::{AtomicOp, Cfg, Dim, Facts, Function, Kernel, Op, Query, Scope};
use lockstep_passes::instructions;
use lockstep_passes::loops::Loops;

use crate::Options;
use crate::plan::Tile;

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
        match size {
            ..=1 => Self::One,
            2..12 => Self::Short,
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
    /// Nothing ties work-items together, so any number of lanes would do.
    pub is_free: bool,
}

impl Layout {
    pub fn choose(
        function: &Function,
        kernel: &Kernel,
        facts: &Facts,
        options: &Options,
        axis: Dim,
    ) -> Self {
        let sub_group_size = kernel.sub_group_size;
        let (mut facts, mut reach) = (facts.clone(), options.reach);
        facts.local_size.iter_mut().for_each(|size| size.swap(0, axis.into()));
        reach.swap(0, axis.into());
        let any =
            |test: fn(&Op) -> bool| instructions(function).any(|value| test(&function[value].op));
        let sub_groups = any(|op| {
            matches!(
                op,
                Op::Query(Query::SubGroupId | Query::SubGroupLocalId)
                    | Op::Barrier(Scope::SubGroup, _)
                    | Op::Collective(Scope::SubGroup, ..)
            )
        });
        // A group's sum of floats rounds alike only if its vectors are always the same.
        let sums_floats = instructions(function).any(|value| {
            matches!(function[value].op, Op::Collective(..)) && function[value].ty.is_float()
        });
        let sub_groups = sub_groups || sums_floats;
        let pauses = any(|op| matches!(op, Op::Pause(..)));
        let barriers = any(|op| matches!(op, Op::Barrier(..) | Op::Collective(..)));
        let native = options.machine.vector_bytes / 4;
        let lockstep = if barriers && options.lanes.is_none() { sub_group_size } else { 1 };
        let (mut lanes, mut why_lanes) = match options.lanes {
            _ if kernel.is_explicit => (1, "a work-item is a thread of explicit vector code"),
            _ if sub_groups => (sub_group_size, "a vector is a sub-group"),
            Some(lanes) => (lanes, "as was asked for"),
            None if !barriers && (pauses || exchanges_in_a_loop(function)) => {
                (1, "work-items may wait for each other in a loop")
            }
            None if lockstep > native => (lockstep, "with barriers, a sub-group runs in lockstep"),
            None => (native, "a vector register of 32-bit values"),
        };
        let wanted = lanes;

        let mut rows = 1;
        let linear = match facts.local_size {
            None => {
                lanes > 1
                    && (sub_groups || reach[0] != Reach::Long && reach[1..] != [Reach::One; 2])
            }
            Some([x, y, z]) if sub_groups => y * z > 1 && x % lanes != 0,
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
        Self {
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
            is_free: !any(|op| matches!(op, Op::Check(_)))
                && !sub_groups
                && !barriers
                && options.lanes.is_none()
                && lanes > 1,
            facts,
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

/// Whether a loop holds an exchange, as a retry does. In lockstep, those would collide every time.
fn exchanges_in_a_loop(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let exchanges =
        |op: &Op| matches!(op, Op::Atomic(AtomicOp::Exchange | AtomicOp::CompareExchange, ..));
    let mut looping = cfg.order.iter().filter(|&&block| loops.depth(block) > 0);
    looping.any(|&block| function[block].insts.iter().any(|&value| exchanges(&function[value].op)))
}
