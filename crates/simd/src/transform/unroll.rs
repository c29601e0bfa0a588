//! Unrolls the loops in which each work-item walks along a row of its own.
//!
//! One turn of such a loop is a gather. Several turns read a piece of each row, which `coalesce`
//! then makes whole loads and a transposition. The original loop takes the turns that are left.

use lockstep_ir::{BinaryOp, Block, Builder, CastOp, Edge, Function, Op, Terminator, Type, Value};
use lockstep_passes::nest::Nest;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::shapes::Shapes;

/// The piece of a row that the unrolled turns cover.
const PIECE_BYTES: i64 = 32;
const MAX_TURNS: i64 = 16;
/// The most instructions in an unrolled body.
const MAX_SIZE: usize = 400;

/// A loop of one block, and its latch.
struct Walk {
    header: Block,
    preheader: Block,
    /// The values of the header's parameters in the next turn.
    next: Vec<Value>,
    condition: Value,
    /// Which edge of the branch goes round again.
    again: usize,
    /// By how much each value grows in a turn, where that is a constant.
    steps: FxHashMap<Value, i64>,
    inside: FxHashSet<Value>,
}

/// Unrolls such loops in a normalized function; says whether there were any.
pub fn unroll_walks(function: &mut Function, nest: &Nest, shapes: &Shapes) -> bool {
    let headers = nest.order.iter().filter(|&&block| nest.loops.is_header(block));
    let walks: Vec<Walk> = headers.filter_map(|&header| Walk::at(function, nest, header)).collect();
    let mut changed = false;
    for walk in walks {
        if let Some(turns) = walk.turns(function, shapes) {
            walk.unroll(function, turns);
            changed = true;
        }
    }
    changed
}

impl Walk {
    fn at(function: &Function, nest: &Nest, header: Block) -> Option<Self> {
        let Terminator::Branch(condition, edges) = &function[header].terminator else {
            return None;
        };
        let again =
            edges.iter().position(|edge| nest.continues(function, edge.target) == Some(header))?;
        let latch = &function[edges[again].target];
        let leaves = nest.loops.leaves(header, edges[1 - again].target);
        let Terminator::Jump(back) = &latch.terminator else { return None };
        if !leaves || !latch.insts.is_empty() || !latch.params.is_empty() {
            return None;
        }
        let data = &function[header];
        let mut walk = Self {
            header,
            preheader: nest.cfg.dominator(header)?,
            next: back.args.clone(),
            condition: *condition,
            again,
            steps: FxHashMap::default(),
            inside: data.params.iter().chain(&data.insts).copied().collect(),
        };
        for (&param, &next) in data.params.iter().zip(&back.args) {
            if let (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[x, y]) =
                (&function[next].op, &function[next].args[..])
                && x == param
            {
                walk.steps.extend(constant(function, y).map(|step| (param, step)));
            }
        }
        for &value in &data.insts {
            let step = walk.derive_step(function, value);
            walk.steps.extend(step.map(|step| (value, step)));
        }
        Some(walk)
    }

    fn step(&self, value: Value) -> Option<i64> {
        if self.inside.contains(&value) { self.steps.get(&value).copied() } else { Some(0) }
    }

    fn derive_step(&self, function: &Function, value: Value) -> Option<i64> {
        let inst = &function[value];
        let steps = inst.args.iter().map(|&arg| self.step(arg)).collect::<Option<Vec<_>>>()?;
        let factor = || constant(function, inst.args[1]);
        let step = match (&inst.op, &steps[..]) {
            (op, _) if op.is_pure() && steps.iter().all(|&step| step == 0) => return Some(0),
            (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[x, y]) => x.wrapping_add(y),
            (Op::Binary(BinaryOp::Sub), &[x, y]) => x.wrapping_sub(y),
            (Op::Binary(BinaryOp::Mul), &[x, 0]) => x.wrapping_mul(factor()?),
            (Op::Binary(BinaryOp::Shl), &[x, 0]) => {
                x << factor()?.rem_euclid(inst.ty.bits().into())
            }
            (Op::Cast(CastOp::Trunc), &[x]) => x,
            _ => return None,
        };
        (inst.ty.bits() <= 64).then(|| inst.ty.signed(step as u128) as i64)
    }

    /// How far an access moves in a turn, if that is a short and constant way.
    fn advance(&self, function: &Function, access: Value) -> Option<i64> {
        let inst = &function[access];
        let (Op::Load(how) | Op::Store(how)) = inst.op else { return None };
        let bytes = self.step(inst.args[0])?.checked_add(self.step(inst.args[1])?)?;
        (!how.volatile && bytes.unsigned_abs() <= 4096).then_some(bytes)
    }

    /// The instructions that decide whether the loop goes on, if they can run ahead of the rest.
    fn test(&self, function: &Function) -> Option<Vec<Value>> {
        let data = &function[self.header];
        let mut needed = FxHashSet::from_iter([self.condition]);
        let mut test = Vec::new();
        for &value in data.insts.iter().rev() {
            if needed.contains(&value) {
                function[value].op.is_pure().then_some(())?;
                needed.extend(function[value].args.iter().copied());
                test.push(value);
            }
        }
        test.reverse();
        let counts = |param: &Value| !needed.contains(param) || self.steps.contains_key(param);
        data.params.iter().all(counts).then_some(test)
    }

    fn turns(&self, function: &Function, shapes: &Shapes) -> Option<i64> {
        let insts = &function[self.header].insts;
        let walks = insts.iter().filter_map(|&value| {
            let bytes = self.advance(function, value)?.abs();
            let args = &function[value].args;
            let apart = shapes
                .address(args[0], args[1])
                .lanes
                .stride()
                .is_none_or(|stride| stride.unsigned_abs() > 2 * bytes as u64);
            (apart && (1..=PIECE_BYTES / 2).contains(&bytes)).then_some(bytes)
        });
        let turns = 1 << (PIECE_BYTES / walks.min()?).min(MAX_TURNS).ilog2();
        let only_accesses = |&value: &Value| {
            !function[value].op.has_effect() || matches!(function[value].op, Op::Store(_))
        };
        let fits = insts.len() * turns as usize <= MAX_SIZE && insts.iter().all(only_accesses);
        (fits && self.test(function).is_some()).then_some(turns)
    }

    fn unroll(&self, function: &mut Function, turns: i64) {
        let original = function[self.header].clone();
        let (head, body) = (function.add_block(), function.add_block());
        let params: Vec<Value> = original
            .params
            .iter()
            .map(|&param| function.add_param(head, function[param].ty))
            .collect();
        function[self.preheader].terminator.edges_mut()[0].target = head;

        let test = self.test(function).unwrap_or_default();
        let mut b = Builder::new(function, head);
        let mut all_turns = b.int(Type::BOOL, 1);
        for turn in 0..turns - 1 {
            let mut copies = self.counters(&mut b, &original.params, &params, turn);
            test.iter().for_each(|&value| copy(&mut b, value, &mut copies));
            let goes_on =
                b.binary_int(BinaryOp::Xor, look_up(&copies, self.condition), self.again as i64);
            all_turns = b.binary(BinaryOp::And, all_turns, goes_on);
        }
        b.branch(all_turns, body, Edge { target: self.header, args: params.clone() });

        b.block = body;
        let (mut carried, mut copies) = (params.clone(), FxHashMap::default());
        let mut first_addresses = FxHashMap::default();
        for turn in 0..turns {
            copies = original.params.iter().copied().zip(carried).collect();
            copies.extend(self.counters(&mut b, &original.params, &params, turn));
            for &value in &original.insts {
                let Some(bytes) = self.advance(b.function, value) else {
                    copy(&mut b, value, &mut copies);
                    continue;
                };
                // Every turn runs, so the first one's offset is valid and the others cannot wrap.
                let address = [0, 1].map(|part| look_up(&copies, b.function[value].args[part]));
                let [base, offset] = *first_addresses.entry(value).or_insert(address);
                let bytes = b.int(Type::I64, bytes * turn);
                let base = b.ptr_add(base, bytes);
                copy(&mut b, value, &mut copies);
                b.function[copies[&value]].args[..2].copy_from_slice(&[base, offset]);
            }
            carried = self.next.iter().map(|&next| look_up(&copies, next)).collect();
        }
        let counters = self.counters(&mut b, &original.params, &params, turns);
        let args = original
            .params
            .iter()
            .zip(carried)
            .map(|(param, value)| counters.get(param).copied().unwrap_or(value));
        let mut terminator = original.terminator;
        terminator.map_uses(|value| look_up(&copies, value));
        terminator.edges_mut()[self.again] = Edge { target: head, args: args.collect() };
        function[body].terminator = terminator;
    }

    /// The values of the parameters with a constant step, some turns after they were `now`.
    fn counters(
        &self,
        b: &mut Builder,
        params: &[Value],
        now: &[Value],
        turns: i64,
    ) -> FxHashMap<Value, Value> {
        let later = |(param, &now): (&Value, &Value)| {
            let distance = self.steps.get(param)?.wrapping_mul(turns);
            if b.ty(now) != Type::PTR {
                return Some((*param, b.binary_int(BinaryOp::Add, now, distance)));
            }
            let bytes = b.int(Type::I64, distance);
            Some((*param, b.ptr_add(now, bytes)))
        };
        params.iter().zip(now).filter_map(later).collect()
    }
}

fn constant(function: &Function, value: Value) -> Option<i64> {
    let ty = function[value].ty;
    function.as_constant(value).filter(|_| ty.bits() <= 64).map(|bits| ty.signed(bits) as i64)
}

fn look_up(copies: &FxHashMap<Value, Value>, value: Value) -> Value {
    copies.get(&value).copied().unwrap_or(value)
}

fn copy(b: &mut Builder, value: Value, copies: &mut FxHashMap<Value, Value>) {
    let inst = b.function[value].clone();
    let args: Vec<Value> = inst.args.iter().map(|&arg| look_up(copies, arg)).collect();
    b.location = inst.location;
    copies.insert(value, b.emit(inst.op, inst.ty, &args));
}
