//! Collectives.
//!
//! A sub-group is one vector. The vectors of a group run in order, so a group collective is a
//! running total that each of them adds to on its way to the barrier.

use lockstep_ir::{BinaryOp, Builder, Collective, Op, Scope, Value, Variable};

use super::Instance;
use super::operands::is_uniform;
use crate::plan::Plan;
use crate::vectors::{mask_bits, reduce, scan};

/// Gives each instance's result. That of a group's reduction is left to the `region` that follows.
pub fn expand_collective(
    b: &mut Builder,
    plan: &Plan,
    scope: Scope,
    op: Collective,
    region: usize,
    instances: &[Instance],
) -> Vec<Option<Value>> {
    let total = if scope == Scope::Group { plan.variables.totals[region] } else { None };
    let expand = |instance: &Instance| match total {
        Some(total) => add_to_total(b, total, op, instance),
        None => Some(across_lanes(b, op, instance)),
    };
    instances.iter().map(expand).collect()
}

/// The lanes of an operand, with the identity in those that are inactive.
fn contributions(b: &mut Builder, op: BinaryOp, instance: &Instance, index: usize) -> Value {
    let lanes = instance.all_lanes(b, index);
    let Some(mask) = instance.mask else { return lanes };
    let nothing = b.identity(op, b.ty(lanes));
    b.select(mask, lanes, nothing)
}

fn across_lanes(b: &mut Builder, collective: Collective, instance: &Instance) -> Value {
    match collective {
        Collective::Reduce(op) => {
            let lanes = contributions(b, op, instance, 0);
            reduce(b, op, lanes)
        }
        Collective::InclusiveScan(op) | Collective::ExclusiveScan(op) => {
            let lanes = contributions(b, op, instance, 0);
            let [inclusive, exclusive] = scan(b, op, lanes);
            if collective == Collective::InclusiveScan(op) { inclusive } else { exclusive }
        }
        Collective::TileProduct => unreachable!("only GPUs have tensor cores"),
        Collective::Ballot => {
            let lanes = contributions(b, BinaryOp::Or, instance, 0);
            mask_bits(b, lanes)
        }
        Collective::Shuffle => shuffle(b, instance),
    }
}

fn shuffle(b: &mut Builder, instance: &Instance) -> Value {
    let (value, index) = (instance.args[0], instance.args[1]);
    if is_uniform(b, value) {
        return value;
    }
    let (lanes, ty) = (instance.all_lanes(b, 0), b.ty(value).element());
    if is_uniform(b, index) {
        return b.emit(Op::Extract, ty, &[lanes, index]);
    }
    // Code generators recognize this as one variable permutation.
    let indices = instance.all_lanes(b, 1);
    let indices = b.binary_int(BinaryOp::And, indices, instance.lanes - 1);
    let pick = |lane: u32| {
        let index = b.extract(indices, lane);
        b.emit(Op::Extract, ty, &[lanes, index])
    };
    let picked: Vec<Value> = (0..instance.lanes).map(pick).collect();
    b.build(&picked)
}

fn add_to_total(
    b: &mut Builder,
    total: Variable,
    collective: Collective,
    instance: &Instance,
) -> Option<Value> {
    let (Collective::Reduce(op) | Collective::InclusiveScan(op) | Collective::ExclusiveScan(op)) =
        collective
    else {
        unreachable!("`queries` leaves only reductions and scans to a group");
    };
    let lanes = contributions(b, op, instance, 0);
    let before = b.get(total);
    if collective == Collective::Reduce(op) {
        let sum = b.binary(op, before, lanes);
        b.set(total, sum);
        return None;
    }
    let before = b.splat(before, instance.lanes);
    let [inclusive, exclusive] = scan(b, op, lanes).map(|scan| b.binary(op, before, scan));
    let last = b.extract(inclusive, instance.lanes - 1);
    b.set(total, last);
    Some(if collective == Collective::InclusiveScan(op) { inclusive } else { exclusive })
}
