//! What in a kernel bears on its number of lanes.

use lockstep_ir::{AtomicOp, Cfg, Function, Op, Query, Scope, Type};
use lockstep_passes::instructions;
use lockstep_passes::loops::Loops;

use crate::plan::MAX_TILED_SIZE;

/// Of one kernel.
pub struct Ties {
    pub sub_groups: bool,
    pub barriers: bool,
    /// Work-items may wait for each other in a loop.
    pub waits: bool,
    pub checks: bool,
    pub calls_host: bool,
    pub has_loops: bool,
    /// It is too long for tiles, and much of its work is on doubles.
    pub is_long_and_wide: bool,
}

impl Ties {
    pub fn of(function: &Function) -> Self {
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
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let mut looping = cfg.order.iter().filter(|&&block| loops.depth(block) > 0).peekable();
        let has_loops = looping.peek().is_some();
        // In lockstep, the exchanges of a retry would collide every time.
        let retries = looping.flat_map(|&block| &function[block].insts).any(|&value| {
            let exchanges = [AtomicOp::Exchange, AtomicOp::CompareExchange];
            matches!(function[value].op, Op::Atomic(op, ..) if exchanges.contains(&op))
        });
        let size = instructions(function).count();
        let doubles =
            instructions(function).filter(|&value| function[value].ty == Type::F64).count();
        Self {
            is_long_and_wide: size > MAX_TILED_SIZE && 3 * doubles > size,
            sub_groups: sub_groups || sums_floats,
            barriers: any(|op| matches!(op, Op::Barrier(..) | Op::Collective(..))),
            waits: retries || any(|op| matches!(op, Op::Pause(..))),
            checks: any(|op| matches!(op, Op::Check(_))),
            calls_host: any(|op| matches!(op, Op::Host(_))),
            has_loops,
        }
    }

    pub fn are_none(&self) -> bool {
        !(self.sub_groups || self.barriers || self.waits || self.checks)
    }
}
