//! The stage `unroll`: unrolls the loops in which each work-item walks along a row of its own.
//!
//! ```text
//! loop(i):  sum += load row, i        many(i):  unless 8 turns are left, jump loop(i)
//!           jump loop(i + 4)      =>            sum += load row, i; ... sum += load row + 28, i
//!                                               jump many(i + 32)
//! ```
//!
//! One turn of such a loop is a gather. Several turns read a piece of each row, which `coalesce`
//! then makes whole loads and a transposition. The original loop takes the turns that are left.

use lockstep_ir::{BinaryOp, Block, Builder, Edge, Function, Op, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::shapes::Shapes;
use crate::regions::Region;

/// The piece of a row that the unrolled turns cover.
const PIECE_BYTES: i64 = 32;
/// Beyond this, an access leaves its row.
const MAX_ADVANCE: u64 = 4096;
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
    /// By how much each parameter grows in a turn, where that is a constant.
    steps: FxHashMap<Value, i64>,
    /// How far each access moves in a turn, where that is a short and constant way.
    advances: FxHashMap<Value, i64>,
}

/// Unrolls such loops, and says whether there were any. The region's analyses are then stale.
pub fn unroll_walks(region: &mut Region, shapes: &Shapes) -> bool {
    let headers = region.nest.order.iter().filter(|&&block| region.nest.loops.is_header(block));
    let walks: Vec<Walk> = headers.filter_map(|&header| Walk::at(region, header)).collect();
    let mut changed = false;
    for walk in walks {
        if let Some(turns) = walk.turns(&region.function, shapes) {
            walk.unroll(&mut region.function, turns);
            changed = true;
        }
    }
    changed
}

impl Walk {
    fn at(region: &Region, header: Block) -> Option<Self> {
        let Region { function, nest, indices, .. } = region;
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
        let step = |value: Value| {
            let step = indices.step(value, &nest.loops, header)?;
            step.is_exact.then_some(step.amount)
        };
        let advance = |&access: &Value| {
            let inst = &function[access];
            let (Op::Load(how) | Op::Store(how)) = inst.op else { return None };
            let bytes = step(inst.args[0])?.checked_add(step(inst.args[1])?)?;
            (!how.volatile && bytes.unsigned_abs() <= MAX_ADVANCE).then_some((access, bytes))
        };
        let data = &function[header];
        Some(Self {
            header,
            preheader: nest.cfg.dominator(header)?,
            next: back.args.clone(),
            condition: *condition,
            again,
            steps: data.params.iter().filter_map(|&param| Some((param, step(param)?))).collect(),
            advances: data.insts.iter().filter_map(advance).collect(),
        })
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
            let bytes = self.advances.get(&value)?.abs();
            let args = &function[value].args;
            let stride = shapes.address(args[0], args[1]).stride.amount();
            let apart = stride.is_none_or(|stride| stride.unsigned_abs() > 2 * bytes as u64);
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
                let Some(&bytes) = self.advances.get(&value) else {
                    copy(&mut b, value, &mut copies);
                    continue;
                };
                // Every turn runs, so the first one's offset is valid and the others cannot wrap.
                let address = [0, 1].map(|part| look_up(&copies, b.function[value].args[part]));
                let [base, offset] = *first_addresses.entry(value).or_insert(address);
                let base = b.offset_by(base, bytes * turn);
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
            Some((*param, b.offset_by(now, distance)))
        };
        params.iter().zip(now).filter_map(later).collect()
    }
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
