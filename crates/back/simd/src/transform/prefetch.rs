//! The stage `prefetch`: fetches ahead in the loops that stride over the whole launch.
//!
//! ```text
//! loop(i):  x = load in, i            loop(i):  prefetch in, i + 4 * global_size
//!           jump loop(i + global_size)    =>    x = load in, i
//! ```
//!
//! Each turn of such a loop lands far from the last, where the processor does not expect it.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Builder, Cfg, Function, Op, Query, Space, Type, Value};
use lockstep_passes::loops::Loops;
use lockstep_passes::tidy::remove_dead_code;
use lockstep_passes::{expression, instructions, rewrite};
use rustc_hash::FxHashMap;

use crate::analysis::indices::Indices;

/// How many turns ahead.
const DISTANCE: u32 = 4;
/// The longest chain of instructions that is worth repeating for an address.
const MAX_CHAIN: u32 = 8;

/// A value some turns later.
#[derive(Clone, Copy)]
struct Later {
    value: Value,
    /// The instructions between the counter and it.
    chain: u32,
}

pub fn prefetch_far_strides(function: &mut Function) {
    let mut later = advance_far_counters(function);
    if later.values().all(Option::is_none) {
        return;
    }
    rewrite(function, |b, value| {
        let inst = b.function[value].clone();
        let chains = inst.args.iter().filter_map(|&arg| later[arg].map(|it| it.chain));
        let chain = chains.min()? + 1;
        let args: Vec<_> =
            inst.args.iter().map(|&arg| later[arg].map_or(arg, |it| it.value)).collect();
        match inst.op {
            Op::Load(access) if !matches!(access.space, Space::Local | Space::Private) => {
                b.emit(Op::Prefetch, Type::VOID, &args);
            }
            op if op.is_pure() && chain <= MAX_CHAIN => {
                later[value] = Some(Later { value: b.emit(op, inst.ty, &args), chain });
            }
            _ => {}
        }
        None
    });
    remove_dead_code(function);
}

/// Computes, at the top of its loop, the later value of each counter whose step grows with the launch.
fn advance_far_counters(function: &mut Function) -> SecondaryMap<Value, Option<Later>> {
    let mut later = SecondaryMap::new();
    let is_size = |value: Value| {
        matches!(function[value].op, Op::Query(Query::GlobalSize(_) | Query::NumGroups(_)))
    };
    if !instructions(function).any(is_size) {
        return later;
    }
    let cfg = Cfg::new(function);
    let indices = Indices::new(function, &cfg, &Loops::new(&cfg));
    for &header in &cfg.order {
        let insts = std::mem::take(&mut function[header].insts);
        let mut b = Builder::new(function, header);
        for counter in b.function[header].params.clone() {
            let Some(step) = indices.increment(counter) else { continue };
            let dependence = indices.dependence(step);
            if dependence.on_launch_size && !dependence.on_running {
                let step = recomputed(&mut b, step);
                let distance = b.binary_int(BinaryOp::Mul, step, DISTANCE);
                let value = match b.ty(counter) {
                    Type::PTR => b.ptr_add(counter, distance),
                    _ => b.binary(BinaryOp::Add, counter, distance),
                };
                later[counter] = Some(Later { value, chain: 0 });
            }
        }
        function[header].insts.extend(insts);
    }
    later
}

/// A step may be computed at the end of a turn, after the loads that want it.
fn recomputed(b: &mut Builder, step: Value) -> Value {
    let mut copies = FxHashMap::default();
    for value in expression(b.function, &[step]) {
        let inst = b.function[value].clone();
        let args: Vec<_> = inst.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
        copies.insert(value, b.emit(inst.op, inst.ty, &args));
    }
    copies[&step]
}
