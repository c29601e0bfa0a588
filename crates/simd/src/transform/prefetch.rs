//! Fetches ahead in the loops that stride over the whole launch.
//!
//! Each turn of `for (i = id; i < n; i += size of the launch)` lands far from the last, where the
//! processor does not expect it.

use lockstep_ir::{BinaryOp, Builder, Cfg, Function, Op, Query, Space, Type, Value};
use lockstep_passes::rewrite;
use rustc_hash::FxHashMap;

/// How many turns ahead.
const DISTANCE: u32 = 4;
/// How deep the expression of a step or an address is followed.
const DEPTH: u32 = 8;

pub fn prefetch_far_strides(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut steps = FxHashMap::default();
    for &block in &cfg.order {
        let back_edges = function[block]
            .terminator
            .edges()
            .iter()
            .filter(|edge| cfg.dominates(edge.target, block));
        for edge in back_edges {
            for (&param, &next) in function[edge.target].params.iter().zip(&edge.args) {
                if let (Op::Binary(BinaryOp::Add), &[x, y]) =
                    (&function[next].op, &function[next].args[..])
                {
                    let step = [(x, y), (y, x)].into_iter().find(|&(counter, _)| counter == param);
                    let far =
                        step.filter(|&(_, step)| spans_launch(function, step, DEPTH) == Some(true));
                    steps.extend(far);
                }
            }
        }
    }
    if steps.is_empty() {
        return;
    }
    rewrite(function, |b, value| {
        let inst = b.function[value].clone();
        if matches!(inst.op, Op::Load(access) if access.space != Space::Local && access.space != Space::Private)
        {
            let address = [0, 1].map(|part| ahead(b, inst.args[part], &steps, DEPTH));
            if address.iter().any(Option::is_some) {
                b.emit(
                    Op::Prefetch,
                    Type::VOID,
                    &[0, 1].map(|part| address[part].unwrap_or(inst.args[part])),
                );
            }
        }
        None
    });
}

/// Whether a value grows with the launch; nothing if it is more than arithmetic on launch sizes.
fn spans_launch(function: &Function, value: Value, depth: u32) -> Option<bool> {
    let inst = &function[value];
    let operands = inst.args.iter().map(|&arg| spans_launch(function, arg, depth.checked_sub(1)?));
    let is_size = matches!(inst.op, Op::Query(Query::GlobalSize(_) | Query::NumGroups(_)));
    inst.op.is_pure().then_some(())?;
    operands.into_iter().try_fold(is_size, |any, next| Some(any | next?))
}

/// The value some turns later, if it depends on one of the counters.
fn ahead(
    b: &mut Builder,
    value: Value,
    steps: &FxHashMap<Value, Value>,
    depth: u32,
) -> Option<Value> {
    if let Some(&step) = steps.get(&value) {
        let step = recomputed(b, step);
        let distance = b.binary_int(BinaryOp::Mul, step, DISTANCE);
        return Some(b.binary(BinaryOp::Add, value, distance));
    }
    let (inst, depth) = (b.function[value].clone(), depth.checked_sub(1)?);
    inst.op.is_pure().then_some(())?;
    let later: Vec<_> = inst.args.iter().map(|&arg| ahead(b, arg, steps, depth)).collect();
    later.iter().find_map(|&arg| arg)?;
    let args: Vec<_> =
        later.iter().zip(inst.args).map(|(later, now)| later.unwrap_or(now)).collect();
    Some(b.emit(inst.op, inst.ty, &args))
}

/// A step may be computed at the end of a turn, after the loads that want it.
fn recomputed(b: &mut Builder, value: Value) -> Value {
    let inst = b.function[value].clone();
    if matches!(inst.op, Op::Const(_)) {
        return value;
    }
    let args: Vec<_> = inst.args.iter().map(|&arg| recomputed(b, arg)).collect();
    b.emit(inst.op, inst.ty, &args)
}
