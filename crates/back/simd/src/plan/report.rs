//! A plan in words: whole for a dump, and as remarks for the user.

use std::fmt;

use lockstep_ir::{BinaryOp, Block, CastOp, Function, Op, Service, Terminator, TileOp, Value};
use lockstep_passes::instructions;

use super::access::{AccessPlan, Form};
use super::atomic::AtomicForm;
use super::{BodyPlan, Plan};
use crate::analysis::rarity::rare_blocks;
use crate::analysis::shape::Stride;
use crate::analysis::shapes::Shapes;
use crate::regions::{Region, cut_number};
use crate::remarks::{Cause, Finding, Pattern, Remark};

impl Plan<'_> {
    /// What becomes of the operations in the body of each region that runs most.
    pub fn remarks(&self) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for choice in &self.choices {
            let Some(body) = choice.fast.or(choice.narrow).map(|index| &self.bodies[index]) else {
                continue;
            };
            let Region { function, nest, .. } = &self.setting.regions.list[body.region];
            let mut remark = |value: Value, finding: Finding| {
                remarks.push(Remark { location: function[value].location, finding });
            };
            let is_rare = rare_blocks(function, nest);
            for &block in nest.order.iter().filter(|&&block| !is_rare[block]) {
                for &value in &function[block].insts {
                    if body.atomics.get(&value).is_some_and(|plan| plan.is_plain) {
                        remark(value, Finding::PlainAtomic);
                    }
                    if let Some(finding) = self.finding(body, value) {
                        remark(value, finding);
                    }
                }
                if let Terminator::Branch(condition, _) = function[block].terminator
                    && body.schedule[block].diverges
                {
                    let leaves = |target: Block| nest.loops.leaves(block, target);
                    let leaves_loop = function.successors(block).any(leaves);
                    remark(condition, Finding::DivergentBranch { leaves_loop });
                }
            }
        }
        remarks.dedup();
        remarks
    }

    fn finding(&self, body: &BodyPlan, value: Value) -> Option<Finding> {
        let function = &self.setting.regions.list[body.region].function;
        let inst = &function[value];
        let is_varying = body.shapes.of(value).stride == Stride::Varying;
        match inst.op {
            Op::MaskedLoad(_) => Some(Finding::BothSides),
            Op::Tile(TileOp::All) => Some(Finding::UnmaskedTurns),
            Op::Tile(TileOp::IsSparse) => Some(Finding::Refill),
            Op::Load(_) | Op::Store(_) if !self.setting.layout.is_alone() => {
                let plan = &body.accesses[&value];
                let pattern = pattern(plan, function, &body.shapes, value);
                Some(Finding::Access { stores: plan.stores, masked: plan.is_masked, pattern })
            }
            Op::Atomic(..) if self.setting.layout.lanes > 1 => match body.atomics[&value].form {
                AtomicForm::Unrolled | AtomicForm::ByLane => {
                    Some(Finding::Scalarized("an atomic operation, which each lane does in turn"))
                }
                _ => Some(Finding::FoldedAtomic),
            },
            Op::Host(Service::Print | Service::AssertFail) => {
                Some(Finding::Scalarized("a call to the host"))
            }
            Op::Barrier(..) | Op::Collective(..) => Some(self.barrier(cut_number(&inst.op)?)),
            _ if is_varying && self.setting.machine.divides_by_lane(function, inst) => {
                Some(Finding::Scalarized("a division of wide integers"))
            }
            _ => None,
        }
    }

    /// The finding for the barrier that leads to a region.
    fn barrier(&self, region: usize) -> Finding {
        let Region { function, prefix, .. } = &self.setting.regions.list[region];
        let is_saved = |&value: &Value| match function[value].op {
            Op::Get(slot) => self.offsets.saved[slot].is_some(),
            _ => false,
        };
        let saved = instructions(function).filter(is_saved).count();
        Finding::Barrier { saved, only_first: prefix.is_some() }
    }
}

fn pattern(plan: &AccessPlan, function: &Function, shapes: &Shapes, access: Value) -> Pattern {
    match (plan.usual_form(), plan.stride) {
        _ if plan.tries.contains(&Form::Window) => Pattern::Permuted,
        (Form::Uniform, _) => Pattern::Uniform,
        (Form::Contiguous { .. }, Stride::Exact(_)) => Pattern::Contiguous,
        (Form::Contiguous { .. }, _) => Pattern::UsuallyContiguous,
        (Form::Interleaved { .. }, _) => Pattern::Interleaved,
        (Form::Table(_), _) => Pattern::Table,
        _ if plan.words > 1 => Pattern::Transposed(plan.word.size() * u64::from(plan.words)),
        (_, Stride::Exact(stride) | Stride::Likely(stride)) => {
            Pattern::Apart(Cause::Stride(stride))
        }
        (_, Stride::Varying) => {
            let (base, offset) = (function[access].args[0], function[access].args[1]);
            let varies = shapes.of(base).stride == Stride::Varying;
            Pattern::Apart(cause(function, shapes, if varies { base } else { offset }))
        }
    }
}

/// Follows a value back to where it starts to vary.
fn cause(function: &Function, shapes: &Shapes, mut value: Value) -> Cause {
    loop {
        let inst = &function[value];
        let varying = inst.args.iter().find(|&&arg| shapes.of(arg).stride == Stride::Varying);
        match (&inst.op, varying) {
            (Op::Param | Op::Get(_), _) => return Cause::Path,
            (op, _) if !op.is_pure() => return Cause::Data,
            (Op::Cast(CastOp::FToS | CastOp::FToU), _) => return Cause::Data,
            (_, Some(&operand)) => value = operand,
            (Op::Binary(BinaryOp::Mul | BinaryOp::Shl), _) => return Cause::UnknownFactor,
            _ => return Cause::Arithmetic,
        }
    }
}

impl fmt::Display for BodyPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { region, tile, entry, .. } = self;
        writeln!(f, "region {region}, {}x{} vectors, {entry:?}", tile.columns, tile.rows)?;
        for (value, plan) in &self.accesses {
            writeln!(f, "    #{}: {plan}", value.as_u32())?;
        }
        for (value, plan) in &self.atomics {
            let plain = if plan.is_plain { " plain" } else { "" };
            writeln!(f, "    #{}:{plain} atomic {:?}", value.as_u32(), plan.form)?;
        }
        Ok(())
    }
}

impl fmt::Display for AccessPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let masked = if self.is_masked { "masked " } else { "" };
        let kind = if self.stores { "store" } else { "load" };
        let forms: Vec<_> = self.forms().map(|form| form.to_string()).collect();
        write!(f, "{masked}{kind} {}", forms.join(", or "))?;
        if self.streams {
            write!(f, ", streaming")?;
        }
        if let Some(bytes) = self.fetch_ahead {
            write!(f, ", fetching {bytes} bytes ahead")?;
        }
        Ok(())
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Uniform => write!(f, "uniform"),
            Self::Contiguous { reversed: false } => write!(f, "contiguous"),
            Self::Contiguous { reversed: true } => write!(f, "reversed"),
            Self::Interleaved { pitch } => write!(f, "interleaved by {pitch}"),
            Self::Window => write!(f, "window"),
            Self::Table(table) => write!(f, "table of {} bytes", table.bytes),
            Self::Gather => write!(f, "gather"),
            Self::ByLane => write!(f, "by lane"),
        }
    }
}
