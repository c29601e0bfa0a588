//! What a function's integers and pointers are made of, found in one pass over it.
//!
//! ```text
//! loop(i):                    sum               step   most
//!     a = and id, 255         a                 0      255
//!     b = add a, i            a + i             1
//!     c = shl b, 2            4a + 4i           4
//!     p = ptr_add out, c      out + 4a + 4i     4
//!     next = add i, 1         i + 1             1
//! ```
//!
//! How values differ between work-items also depends on control flow, and is left to `shapes`.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, CastOp, Cfg, Function, Inst, Op, Query, Type, Value};
use lockstep_passes::loops::Loops;
use lockstep_passes::roots::Roots;

use super::sum::Sum;

/// A longer sum is a single term to its users, which keeps the pass linear.
const MAX_TERMS: usize = 6;

/// The analysis of one function.
pub struct Indices {
    pub roots: Roots,
    entries: SecondaryMap<Value, Entry>,
}

#[derive(Clone, Default)]
struct Entry {
    /// Absent for a value that is its own only term.
    sum: Option<Sum>,
    /// The header of the innermost loop around its definition.
    home: Option<Block>,
    /// In a turn of that loop.
    step: Option<Step>,
    increment: Option<Value>,
    most: Option<u32>,
    dependence: Dependence,
}

/// What a value gains in each turn of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub amount: i64,
    /// Otherwise a narrower integer on the way to it may wrap.
    pub is_exact: bool,
}

impl Step {
    const NONE: Self = Self { amount: 0, is_exact: true };
}

/// What a value is computed from.
#[derive(Clone, Copy, Default)]
pub struct Dependence {
    /// The work-item's or the group's place in the launch.
    pub on_position: bool,
    /// The size of the launch.
    pub on_launch_size: bool,
    /// What only running the function tells: memory, or the path that was taken.
    pub on_running: bool,
}

impl Indices {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let mut indices = Self { roots: Roots::new(function), entries: SecondaryMap::new() };
        for &block in &cfg.order {
            let home = loops.innermost(block);
            for (index, &param) in function[block].params.iter().enumerate() {
                let increment = increment(function, cfg, loops, block, index);
                let amount = increment.and_then(|increment| constant(function, increment));
                indices.entries[param] = Entry {
                    sum: None,
                    home,
                    step: amount.map(|amount| Step { amount, is_exact: true }),
                    increment,
                    most: indices.derive_most(function, &function[param]),
                    dependence: Dependence { on_running: true, ..Dependence::default() },
                };
            }
            for &value in &function[block].insts {
                let inst = &function[value];
                indices.entries[value] = Entry {
                    sum: indices.derive_sum(function, inst),
                    home,
                    step: home
                        .and_then(|header| indices.derive_step(function, loops, inst, header)),
                    increment: None,
                    most: indices.derive_most(function, inst),
                    dependence: indices.derive_dependence(inst),
                };
            }
        }
        indices
    }

    /// An integer as a sum, or a pointer's distance from its root. A term stands for its value
    /// without the constant of that value's own sum, and zero-extended if it has under 32 bits.
    pub fn sum(&self, function: &Function, value: Value) -> Sum {
        let sum = match (function.as_constant(value), &self.entries[value].sum) {
            (Some(bits), _) => Sum::constant(bits as i64),
            (_, None) => Sum::term(value),
            (_, Some(long)) if long.terms.len() > MAX_TERMS => {
                Sum::term(value).plus(&Sum::constant(long.constant))
            }
            (_, Some(sum)) => return sum.clone(),
        };
        match function[value].ty {
            Type::I32 => sum.truncated(32),
            _ => sum,
        }
    }

    /// The whole sum of a value that is a single term to its users.
    pub fn long_sum(&self, value: Value) -> Option<&Sum> {
        self.entries[value].sum.as_ref().filter(|sum| sum.terms.len() > MAX_TERMS)
    }

    /// Whether the value is its own only term.
    pub fn is_opaque(&self, value: Value) -> bool {
        self.entries[value].sum.is_none()
    }

    /// The sum of `x + y`.
    pub fn sum_of_both(&self, function: &Function, x: Value, y: Value) -> Sum {
        let sum = self.sum(function, x).plus(&self.sum(function, y));
        self.without_division(function, sum)
    }

    /// What a value gains in each turn of the loop at `header`, if that is a constant.
    pub fn step(&self, value: Value, loops: &Loops, header: Block) -> Option<Step> {
        match self.entries[value].home {
            Some(home) if home == header => self.entries[value].step,
            Some(home) if loops.contains(header, home) => None,
            _ => Some(Step::NONE),
        }
    }

    /// What each turn adds to a parameter of a loop's header, if that is all that it does to it.
    pub fn increment(&self, param: Value) -> Option<Value> {
        self.entries[param].increment
    }

    /// A bound below 2^31 on an integer as an unsigned number, if its expression shows one.
    pub fn most(&self, function: &Function, value: Value) -> Option<u32> {
        function.as_constant(value).map_or(self.entries[value].most, small)
    }

    pub fn dependence(&self, value: Value) -> Dependence {
        self.entries[value].dependence
    }

    fn derive_sum(&self, function: &Function, inst: &Inst) -> Option<Sum> {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Shl, Sub};
        if ![Type::I32, Type::I64, Type::PTR].contains(&inst.ty) {
            return None;
        }
        let operand = |index: usize| self.sum(function, inst.args[index]);
        let second = || constant(function, inst.args[1]);
        let count = || second().map(|count| count as u32 % inst.ty.bits());
        let sum = match inst.op {
            Op::Address(_) | Op::Argument(_) if inst.ty == Type::PTR => Sum::constant(0),
            Op::PtrAdd | Op::Binary(Add) => self.sum_of_both(function, inst.args[0], inst.args[1]),
            Op::Binary(Sub) => {
                self.without_division(function, operand(1).times(-1).plus(&operand(0)))
            }
            Op::Binary(Mul) => operand(0).times(second()?),
            Op::Binary(Shl) => operand(0).times(1 << count()?),
            Op::Binary(And) if second()? as u32 == u32::MAX => operand(0).truncated(32),
            Op::Binary(LShr | AShr) => operand(0).shifted_down(count()?)?,
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                match function[inst.args[0]].ty.bits() {
                    32 | 64 => operand(0),
                    ..32 if op == CastOp::ZExt => operand(0),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(sum.truncated(inst.ty.bits()))
    }

    /// `x / n * n + x % n` is `x`: an id that was split into a row and a column is whole again.
    fn without_division(&self, function: &Function, mut sum: Sum) -> Sum {
        for (remainder, factor) in sum.terms.clone() {
            let Some((op, dividend, divisor)) = division(function, remainder) else { continue };
            let op = match op {
                BinaryOp::URem => BinaryOp::UDiv,
                BinaryOp::SRem if function[dividend].ty.bits() >= 32 => BinaryOp::SDiv,
                _ => continue,
            };
            let is_quotient = |&&(term, own): &&(Value, i64)| {
                sum.are_alike(own, factor.wrapping_mul(divisor))
                    && division(function, term) == Some((op, dividend, divisor))
            };
            if let Some(&(quotient, _)) = sum.terms.iter().find(is_quotient) {
                sum.terms.retain(|&mut (term, _)| term != quotient && term != remainder);
                return sum.plus(&self.sum(function, dividend).times(factor));
            }
        }
        sum
    }

    fn derive_step(
        &self,
        function: &Function,
        loops: &Loops,
        inst: &Inst,
        header: Block,
    ) -> Option<Step> {
        use BinaryOp::{Add, Mul, Shl, Sub};
        let steps = inst.args.iter().map(|&arg| self.step(arg, loops, header));
        let steps: smallvec::SmallVec<[Step; 4]> = steps.collect::<Option<_>>()?;
        let mut is_exact = steps.iter().all(|step| step.is_exact);
        let of = |index: usize| steps[index].amount;
        let second = || constant(function, inst.args[1]);
        let amount = match inst.op {
            ref op if op.is_pure() && steps.iter().all(|step| step.amount == 0) => 0,
            _ if inst.ty.bits() > 64 => return None,
            Op::PtrAdd | Op::Binary(Add) => of(0).wrapping_add(of(1)),
            Op::Binary(Sub) => of(0).wrapping_sub(of(1)),
            Op::Binary(Mul) => of(0).wrapping_mul(second()?),
            Op::Binary(Shl) => of(0) << second()?.rem_euclid(inst.ty.bits().into()),
            Op::Cast(CastOp::Trunc) => of(0),
            Op::Cast(CastOp::ZExt | CastOp::SExt) => {
                is_exact = false;
                of(0)
            }
            _ => return None,
        };
        let amount = if amount == 0 { 0 } else { inst.ty.signed(amount as u128) as i64 };
        Some(Step { amount, is_exact })
    }

    fn derive_most(&self, function: &Function, inst: &Inst) -> Option<u32> {
        use BinaryOp::{Add, And, LShr, Mul, Or, Shl, UMin, URem, Xor};
        let of = |index: usize| self.most(function, inst.args[index]).map(u128::from);
        let second = || function.as_constant(inst.args[1]);
        let count = || Some((second()? % u128::from(inst.ty.bits())) as u32);
        let ones = inst.ty.all_ones();
        let derived = || {
            Some(match inst.op {
                Op::Binary(And | UMin) => of(0).into_iter().chain(of(1)).min()?,
                Op::Binary(Add | Or | Xor) => of(0)? + of(1)?,
                Op::Binary(Mul) => of(0)? * of(1)?,
                Op::Binary(Shl) => of(0)? << count().filter(|&count| count < 32)?,
                Op::Binary(LShr) if inst.ty.bits() <= 128 => of(0).unwrap_or(ones) >> count()?,
                Op::Binary(URem) => second()?.saturating_sub(1),
                Op::Select => of(1)?.max(of(2)?),
                Op::Cast(CastOp::ZExt | CastOp::Trunc) => of(0)?,
                _ => return None,
            })
        };
        // What may wrap is still within its type.
        small(derived().map_or(ones, |bound| bound.min(ones)))
    }

    fn derive_dependence(&self, inst: &Inst) -> Dependence {
        let mut all = Dependence {
            on_position: matches!(inst.op, Op::Query(Query::GlobalId(_) | Query::GroupId(_))),
            on_launch_size: matches!(
                inst.op,
                Op::Query(Query::GlobalSize(_) | Query::NumGroups(_))
            ),
            // A region reads its slots first thing.
            on_running: !inst.op.is_pure() && !matches!(inst.op, Op::Get(_)),
        };
        for operand in inst.args.iter().map(|&arg| self.dependence(arg)) {
            all.on_position |= operand.on_position;
            all.on_launch_size |= operand.on_launch_size;
            all.on_running |= operand.on_running;
        }
        all
    }
}

/// See [`Indices::increment`]. `index` is that of the parameter.
fn increment(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    header: Block,
    index: usize,
) -> Option<Value> {
    let latches = cfg.predecessors(header).iter().filter(|&&from| loops.contains(header, from));
    let edges = latches.flat_map(|&latch| function[latch].terminator.edges());
    let mut passed = edges.filter(|edge| edge.target == header).map(|edge| edge.args[index]);
    let next = passed.next()?;
    if passed.any(|other| other != next) {
        return None;
    }
    let param = function[header].params[index];
    match (&function[next].op, &function[next].args[..]) {
        (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[x, y]) if x == param => Some(y),
        (Op::Binary(BinaryOp::Add), &[x, y]) if y == param => Some(x),
        _ => None,
    }
}

/// A constant of up to 64 bits, as a signed number.
fn constant(function: &Function, value: Value) -> Option<i64> {
    let ty = function[value].ty;
    let bits = function.as_constant(value).filter(|_| ty.bits() <= 64)?;
    Some(ty.signed(bits) as i64)
}

fn small(bound: u128) -> Option<u32> {
    (bound < 1 << 31).then_some(bound as u32)
}

/// The operation, the dividend and the positive constant divisor, if the value may be a division.
fn division(function: &Function, value: Value) -> Option<(BinaryOp, Value, i64)> {
    let inst = &function[value];
    let Op::Binary(op) = inst.op else { return None };
    let divisor = function.as_constant(inst.args[1]).filter(|bits| (1..1 << 31).contains(bits))?;
    Some((op, inst.args[0], divisor as i64))
}
