//! The stage `expand`: replaces each masked operation by what its plan says, in instructions that a
//! processor has. For an access that is planned as contiguous, or else a gather:
//!
//! ```text
//! i = likely 4 first, holds, all              branch holds, block1, block2
//! x: f32x8 = masked load p, i, m    =>  block1:  jump block3(masked_load p, first, m)
//!                                       block2:  jump block3(gather p, all, m)
//!                                       block3(x):
//! ```
//!
//! It decides nothing. Each form of an access has a file of its own.

mod access;
mod apart;
mod atomics;
mod by_lane;
mod collectives;
mod copies;
mod division;
mod host;
mod operands;
mod table;
mod transpose;
mod uniform;
mod whole;
mod window;

use cranelift_entity::{EntityRef, SecondaryMap};
use lockstep_ir::{Builder, Function, Op, Type, Value, reverse_postorder};
use lockstep_passes::{Replacements, used_values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::copies::CopyBounds;
pub use self::window::{MEMO_BYTES, forget_memos};
use crate::machine::is_division;
use crate::plan::{BodyPlan, Plan};
use crate::vectors::partial;

/// A masked operation, as one vector does it on behalf of those that are the same as it.
pub struct Instance {
    /// Without the mask. See `operands.rs`.
    args: SmallVec<[Value; 4]>,
    /// Absent if all lanes are active.
    mask: Option<Value>,
    lanes: u32,
    /// Of the result in one lane; absent if nothing uses that.
    result: Option<Type>,
}

struct Expander<'a> {
    plan: &'a Plan<'a>,
    body: &'a BodyPlan,
    is_used: SecondaryMap<Value, bool>,
    replacements: Replacements,
    /// The words of each load that has several.
    words: FxHashMap<Value, Vec<Value>>,
}

pub fn expand(plan: &Plan, body: &BodyPlan, function: &mut Function) {
    let mut expander = Expander {
        plan,
        body,
        is_used: used_values(function),
        replacements: Replacements::default(),
        words: FxHashMap::default(),
    };
    for block in reverse_postorder(function) {
        let insts = std::mem::take(&mut function[block].insts);
        let mut terminator = std::mem::take(&mut function[block].terminator);
        let are_copies = |&x: &Value, &y: &Value| {
            matches!(function[x].op, Op::Masked(..)) && function[x].op == function[y].op
        };
        let runs: Vec<&[Value]> = insts.chunk_by(are_copies).collect();
        let mut b = Builder::new(function, block);
        for run in runs {
            expander.run(&mut b, run);
        }
        terminator.map_uses(|value| operands::plain(&mut b, expander.replacements.resolve(value)));
        b.function[b.block].terminator = terminator;
    }
}

impl Expander<'_> {
    /// Expands the copies of one masked operation, or any other instruction.
    fn run(&mut self, b: &mut Builder, run: &[Value]) {
        for &value in run {
            for arg in &mut b.function[value].args {
                *arg = self.replacements.resolve(*arg);
            }
        }
        let value = run[0];
        b.location = b.function[value].location;
        match b.function[value].op.clone() {
            Op::Masked(op, number) => self.masked(b, run, &op, Value::new(number as usize)),
            // Each use writes the part that it needs, where it needs it.
            Op::Ramp(_) | Op::Likely(_) => {}
            Op::Word(index) => {
                let words = &self.words[&b.function[value].args[0]];
                self.replacements.insert(value, words[index as usize]);
            }
            _ => self.plain(b, value),
        }
    }

    fn plain(&mut self, b: &mut Builder, value: Value) {
        for index in 0..b.function[value].args.len() {
            let arg = b.function[value].args[index];
            b.function[value].args[index] = operands::plain(b, arg);
        }
        let (inst, setting) = (&b.function[value], &self.plan.setting);
        let has_lanes = inst.ty.is_vector() && !setting.layout.is_alone();
        if let Op::Binary(op) = inst.op
            && is_division(&inst.op)
            && has_lanes
            && setting.machine.divides_as_floats(b.function, inst)
        {
            let (dividend, divisor) = (inst.args[0], inst.args[1]);
            return self.replacements.insert(value, division::divide(b, op, dividend, divisor));
        }
        b.function[b.block].insts.push(value);
    }

    /// `site` is the region's instruction, which names the plan.
    fn masked(&mut self, b: &mut Builder, run: &[Value], op: &Op, site: Value) {
        let (plan, body) = (self.plan, self.body);
        let instances: Vec<_> = run.iter().map(|&value| self.instance(b, value)).collect();
        let results = match *op {
            Op::Load(how) | Op::Store(how) => {
                let all = access::expand_access(b, plan, body, site, how, &instances);
                for (&value, words) in run.iter().zip(all) {
                    match words[..] {
                        [only] => self.replacements.insert(value, only),
                        _ => drop(self.words.insert(value, words)),
                    }
                }
                return;
            }
            Op::Atomic(op, _, ordering, _) => {
                let ty = b.ty(run[0]).element();
                atomics::expand_atomic(b, &body.atomics[&site], op, ordering, ty, &instances)
            }
            Op::Collective(scope, op, region) => {
                collectives::expand_collective(b, plan, scope, op, region as usize, &instances)
            }
            Op::Host(service) => instances.iter().map(|it| host::serve(b, service, it)).collect(),
            Op::Check(site) => {
                let check = |(vector, it)| Some(host::check(b, site, body.tile, vector, it));
                instances.iter().enumerate().map(check).collect()
            }
            _ => unreachable!("`widen` leaves no masked {op}"),
        };
        for (&value, result) in run.iter().zip(results) {
            if let Some(result) = result {
                let result = operands::all_lanes(b, result, b.ty(value).len);
                self.replacements.insert(value, result);
            }
        }
    }

    fn instance(&self, b: &mut Builder, value: Value) -> Instance {
        let mut args = b.function[value].args.clone();
        let mask = args.pop().map(|mask| operands::plain(b, mask));
        Instance {
            args,
            mask: mask.and_then(|mask| partial(b, mask)),
            lanes: self.plan.setting.layout.lanes,
            result: self.is_used[value].then_some(b.ty(value).element()),
        }
    }
}

impl Instance {
    fn all_lanes(&self, b: &mut Builder, index: usize) -> Value {
        operands::all_lanes(b, self.args[index], self.lanes)
    }

    /// The mask as a vector, also if it is full.
    fn mask_or_full(&self, b: &mut Builder) -> Value {
        self.mask.unwrap_or_else(|| b.int(Type::BOOL.with_len(self.lanes), 1))
    }
}
