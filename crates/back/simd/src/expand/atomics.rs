//! Atomics, in the forms of [`AtomicForm`].

use lockstep_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, ContextField, Edge, Odds, Op, Ordering, Predicate, Scope,
    Space, Type, UnaryOp, Value,
};
use lockstep_passes::bits::{from_int, to_int};
use lockstep_passes::plain_atomic;

use super::Instance;
use super::by_lane::lane_by_lane;
use super::copies::{CopyBounds, narrowed};
use super::operands::{first_lane, is_uniform};
use super::uniform::unless_idle;
use crate::analysis::buffers::combining;
use crate::control::either;
use crate::frame::own_access;
use crate::plan::atomic::{AtomicForm, AtomicPlan, unchanged_if};
use crate::vectors::{combine, reduce, scan};

/// The operation for one lane.
#[derive(Clone, Copy)]
struct Atomic {
    op: AtomicOp,
    space: Space,
    ordering: Ordering,
    /// Of its result.
    ty: Type,
    is_plain: bool,
}

/// Gives each instance's result, at least where anything uses it. `ty` is that in one lane.
pub fn expand_atomic(
    b: &mut Builder,
    plan: &AtomicPlan,
    op: AtomicOp,
    ordering: Ordering,
    ty: Type,
    instances: &[Instance],
) -> Vec<Option<Value>> {
    let atomic = Atomic { op, space: plan.space, ordering, ty, is_plain: plan.is_plain };
    let Some(offset) = plan.copy else { return in_place(b, plan, atomic, instances) };

    let bounds = CopyBounds::read(b, offset);
    let is_inside = bounds.contain(b, instances);
    let update_real = |b: &mut Builder| {
        b.function[b.block].odds = Odds::Rare;
        for instance in instances {
            lane_by_lane(b, instance, |b, args| {
                let real = b.ptr_add(args[0], bounds.distance);
                Atomic { is_plain: false, ..atomic }.emit(b, &[real, args[1]])
            });
        }
    };
    either(b, is_inside, |b| drop(in_place(b, plan, atomic, instances)), update_real);
    // A buffer only gets a copy if nothing uses the results.
    Vec::new()
}

fn in_place(
    b: &mut Builder,
    plan: &AtomicPlan,
    atomic: Atomic,
    instances: &[Instance],
) -> Vec<Option<Value>> {
    if let AtomicForm::Folded(update) = plan.form {
        return update_once(b, atomic, update, instances);
    }
    if plan.claims_lines {
        for sharing in by_pointer(instances) {
            claim_lines(b, &instances[sharing[0]]);
        }
    }
    let may_be_idle = instances.len() > 1;
    let expand = |instance: &Instance| {
        let idle_mask = if may_be_idle { instance.mask } else { None };
        match plan.form {
            AtomicForm::Uniform => {
                let pointer = one_pointer(b, instance.args[0], idle_mask);
                return Some(atomic.emit(b, &[pointer]));
            }
            AtomicForm::InRegister(update) => {
                let pointer = one_pointer(b, instance.args[0], idle_mask);
                update_in_register(b, atomic, update, pointer, instance);
            }
            AtomicForm::Unrolled => update_unrolled(b, atomic, instance),
            _ => return lane_by_lane(b, instance, |b, args| atomic.emit(b, args)),
        }
        None
    };
    instances.iter().map(expand).collect()
}

impl Atomic {
    fn emit(self, b: &mut Builder, args: &[Value]) -> Value {
        if self.is_plain {
            return plain_atomic(b, self.op, self.space, self.ty, args);
        }
        let Some(holds) = unchanged_if(self.op, self.ordering) else { return self.locked(b, args) };
        // A read leaves the cache line with all cores that have it.
        let seen = Self { op: AtomicOp::Load, ..self }.locked(b, &args[..1]);
        let (changes, done) = (b.function.add_block(), b.function.add_block());
        let is_moot = b.compare(holds, seen, args[1]);
        b.branch(is_moot, Edge { target: done, args: vec![seen] }, changes);
        b.block = changes;
        let old = self.locked(b, args);
        b.jump(Edge { target: done, args: vec![old] });
        b.block = done;
        b.function.add_param(done, self.ty)
    }

    fn locked(self, b: &mut Builder, args: &[Value]) -> Value {
        b.emit(Op::Atomic(self.op, self.space, self.ordering, Scope::System), self.ty, args)
    }
}

/// The indices of the instances, in sets that have the same pointer.
fn by_pointer(instances: &[Instance]) -> Vec<Vec<usize>> {
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for (index, instance) in instances.iter().enumerate() {
        match sets.iter_mut().find(|set| instances[set[0]].args[0] == instance.args[0]) {
            Some(set) => set.push(index),
            None => sets.push(vec![index]),
        }
    }
    sets
}

fn claim_lines(b: &mut Builder, instance: &Instance) {
    let (pointers, zero) = (instance.all_lanes(b, 0), b.int(Type::I64, 0));
    for lane in 0..instance.lanes {
        let pointer = b.extract(pointers, lane);
        b.emit(Op::Claim, Type::VOID, &[pointer, zero]);
    }
}

fn one_pointer(b: &mut Builder, pointer: Value, idle_mask: Option<Value>) -> Value {
    let zero = b.int(Type::I64, 0);
    unless_idle(b, [pointer, zero], idle_mask)[0]
}

/// Applies the combined operand of all lanes that share an address, and gives each lane what it
/// would have seen in turn.
fn update_once(
    b: &mut Builder,
    atomic: Atomic,
    update: BinaryOp,
    instances: &[Instance],
) -> Vec<Option<Value>> {
    let op = combining(update);
    let operand = |instance: &Instance| {
        let lanes = instance.all_lanes(b, 1);
        let nothing = b.function.constant(b.ty(lanes), op.neutral(atomic.ty));
        // Negated, the operands of a subtraction add up without changing the sign of a zero.
        let lanes = match update {
            BinaryOp::FSub => b.emit(Op::Unary(UnaryOp::FNeg), b.ty(lanes), &[lanes]),
            _ => lanes,
        };
        instance.mask.map_or(lanes, |mask| b.select(mask, lanes, nothing))
    };
    let operands: Vec<Value> = instances.iter().map(operand).collect();
    let atomic = match update {
        BinaryOp::FSub => Atomic { op: AtomicOp::Update(op), ..atomic },
        _ => atomic,
    };
    let sets = by_pointer(instances);
    let mut results = vec![None; instances.len()];
    for set in &sets {
        let own: Vec<Value> = set.iter().map(|&index| operands[index]).collect();
        let all = combine(b, op, &own).unwrap_or(own[0]);
        let total = reduce(b, op, all);
        let masks: Vec<Value> = set.iter().filter_map(|&index| instances[index].mask).collect();
        let idle_mask = if sets.len() > 1 { combine(b, BinaryOp::Or, &masks) } else { None };
        let pointer = one_pointer(b, instances[set[0]].args[0], idle_mask);
        let mut seen = atomic.emit(b, &[pointer, total]);

        if set.iter().all(|&index| instances[index].result.is_none()) {
            continue;
        }
        for &index in set {
            let lanes = instances[index].lanes;
            let before = b.splat(seen, lanes);
            let [through, earlier] = scan(b, op, operands[index]);
            let total = b.extract(through, lanes - 1);
            seen = b.binary(update, seen, total);
            results[index] = Some(b.binary(update, before, earlier));
        }
    }
    results
}

/// Where floats are not regrouped, the lanes can still take their turns in a register.
fn update_in_register(
    b: &mut Builder,
    atomic: Atomic,
    update: BinaryOp,
    pointer: Value,
    instance: &Instance,
) {
    let operands = instance.all_lanes(b, 1);
    let on_bits = Atomic { ty: Type::int(atomic.ty.bits()), ..atomic };
    let load = Atomic { op: AtomicOp::Load, ordering: Ordering::Relaxed, ..on_bits };
    let guess = load.emit(b, &[pointer]);
    let (retry, done) = (b.function.add_block(), b.function.add_block());
    let expected = b.function.add_param(retry, on_bits.ty);
    b.jump(Edge { target: retry, args: vec![guess] });
    b.block = retry;
    let mut total = from_int(b, expected, atomic.ty);
    for lane in 0..instance.lanes {
        let operand = b.extract(operands, lane);
        let next = b.binary(update, total, operand);
        total = match instance.mask.map(|mask| b.extract(mask, lane)) {
            Some(is_active) => b.select(is_active, next, total),
            None => next,
        };
    }
    let new = to_int(b, total);
    let exchange = Atomic { op: AtomicOp::CompareExchange, ..on_bits };
    let found = exchange.emit(b, &[pointer, expected, new]);
    let succeeded = b.compare(Predicate::Eq, found, expected);
    b.branch(succeeded, done, Edge { target: retry, args: vec![found] });
    b.block = done;
}

/// Plain updates are so short that a loop over the lanes would take most of the time.
fn update_unrolled(b: &mut Builder, atomic: Atomic, instance: &Instance) {
    let in_a_loop = |b: &mut Builder| {
        lane_by_lane(b, instance, |b, args| atomic.emit(b, args));
    };
    let is_full = instance.mask.map(|mask| reduce(b, BinaryOp::And, mask));
    let unrolled = |b: &mut Builder| {
        let operands = instance.all_lanes(b, 1);
        let pointers = LanePointers::new(b, instance);
        for lane in 0..instance.lanes {
            let pointer = pointers.of(b, lane);
            let operand = b.extract(operands, lane);
            atomic.emit(b, &[pointer, operand]);
        }
    };
    either(b, is_full, unrolled, in_a_loop);
}

/// Where each lane finds its pointer.
#[derive(Clone, Copy)]
enum LanePointers {
    Strided {
        first: Value,
        stride: i64,
    },
    /// Taken straight from a vector, they would make the updates ten times slower on Zen 4.
    Staged {
        base: Option<Value>,
    },
}

impl LanePointers {
    fn new(b: &mut Builder, instance: &Instance) -> Self {
        let pointer = instance.args[0];
        if is_uniform(b, pointer) {
            return Self::Strided { first: pointer, stride: 0 };
        }
        if let Op::Ramp(stride) = b.function[pointer].op {
            return Self::Strided { first: first_lane(b, pointer), stride };
        }
        let pointers = instance.all_lanes(b, 0);
        let (base, staged) = match narrowed(b, pointers) {
            Some([base, offsets]) => (Some(base), offsets),
            None => (None, pointers),
        };
        let (stage, zero) = (b.context(ContextField::Scratch), b.int(Type::I64, 0));
        b.emit(Op::Store(own_access(b.ty(staged))), Type::VOID, &[stage, zero, staged]);
        Self::Staged { base }
    }

    fn of(self, b: &mut Builder, lane: u32) -> Value {
        let staged = |b: &mut Builder, ty: Type| {
            let (stage, at) = (b.context(ContextField::Scratch), ty.size() * u64::from(lane));
            let at = b.int(Type::I64, at);
            b.emit(Op::Load(own_access(ty)), ty, &[stage, at])
        };
        match self {
            Self::Strided { first, stride } => b.offset_by(first, stride.wrapping_mul(lane.into())),
            Self::Staged { base: None } => staged(b, Type::PTR),
            Self::Staged { base: Some(base) } => {
                let offset = staged(b, Type::I32);
                let offset = b.cast(CastOp::SExt, offset, Type::I64);
                b.ptr_add(base, offset)
            }
        }
    }
}
