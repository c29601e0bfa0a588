//! Expresses the offset of an access by the work-item's ids, modulo 2^32.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, CastOp, Function, Op, Query, Type, Value};
use lockstep_passes::instructions;

use crate::pattern::{Id, Pattern, Step};

const MAX_TERMS: usize = 8;

/// A value that is the same whenever one work-item computes it.
#[derive(Clone, Default, PartialEq)]
struct Sum {
    steps: Vec<Step>,
    /// Multiples of what is the same in the whole launch.
    rest: Vec<(Value, u32)>,
    constant: u32,
}

pub struct Places<'f> {
    function: &'f Function,
    sums: SecondaryMap<Value, Option<Sum>>,
}

impl Sum {
    fn plus(mut self, other: Self) -> Option<Self> {
        self.steps.extend(other.steps);
        self.steps.sort_unstable();
        self.rest.extend(other.rest);
        self.rest.sort_unstable();
        self.constant = self.constant.wrapping_add(other.constant);
        (self.steps.len() + self.rest.len() <= MAX_TERMS).then_some(self)
    }

    fn times(mut self, factor: u32) -> Self {
        let factors = self.steps.iter_mut().map(|step| &mut step.factor);
        let factors = factors.chain(self.rest.iter_mut().map(|term| &mut term.1));
        factors.chain([&mut self.constant]).for_each(|own| *own = own.wrapping_mul(factor));
        self
    }
}

impl<'f> Places<'f> {
    pub fn new(function: &'f Function) -> Self {
        let mut places = Self { function, sums: SecondaryMap::new() };
        for value in instructions(function) {
            let ty = function[value].ty;
            if [Type::I32, Type::I64, Type::PTR].contains(&ty) {
                places.sums[value] = places.derive(value);
            }
        }
        places
    }

    fn sum(&self, value: Value) -> Option<Sum> {
        let constant = self
            .function
            .as_constant(value)
            .map(|bits| Sum { constant: bits as u32, ..Sum::default() });
        constant.or_else(|| self.sums[value].clone())
    }

    fn derive(&self, value: Value) -> Option<Sum> {
        let inst = &self.function[value];
        let operand = |index: usize| self.sum(inst.args[index]);
        let constant = |index: usize| self.function.as_constant(inst.args[index]);
        let id = |id| {
            Some(Sum { steps: vec![Step { id, argument: None, factor: 1 }], ..Sum::default() })
        };
        let is_fixed = |&arg: &Value| self.sum(arg).is_some_and(|sum| sum.steps.is_empty());
        match inst.op {
            Op::Query(Query::GlobalId(dim)) => id(Id::Global(dim)),
            Op::Query(Query::LocalId(dim)) => id(Id::Local(dim)),
            Op::Query(Query::GroupId(dim)) => id(Id::Group(dim)),
            Op::Query(Query::SubGroupId | Query::SubGroupLocalId | Query::LocalSize(_)) => None,
            Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt)
                if self.function[inst.args[0]].ty.bits() >= 32 =>
            {
                operand(0)
            }
            Op::Binary(BinaryOp::Add) | Op::PtrAdd => operand(0)?.plus(operand(1)?),
            Op::Binary(BinaryOp::Sub) => operand(0)?.plus(operand(1)?.times(u32::MAX)),
            Op::Binary(BinaryOp::Shl) if matches!(constant(1), Some(0..32)) => {
                Some(operand(0)?.times(1 << constant(1)?))
            }
            Op::Binary(BinaryOp::Mul) if constant(1).is_some() => {
                Some(operand(0)?.times(constant(1)? as u32))
            }
            Op::Binary(BinaryOp::Mul) if constant(0).is_some() => {
                Some(operand(1)?.times(constant(0)? as u32))
            }
            _ if inst.op.is_pure() && inst.args.iter().all(is_fixed) => {
                Some(Sum { rest: vec![(value, 1)], ..Sum::default() })
            }
            Op::Binary(BinaryOp::Mul) => {
                let (x, y) = (operand(0)?, operand(1)?);
                self.by_argument(&x, &y, value).or_else(|| self.by_argument(&y, &x, value))
            }
            _ => None,
        }
    }

    /// What does not depend on the ids has no value of its own, so the product stands for it.
    fn by_argument(&self, sum: &Sum, factor: &Sum, product: Value) -> Option<Sum> {
        let (&[(argument, 1)], [], 0) = (&factor.rest[..], &factor.steps[..], factor.constant)
        else {
            return None;
        };
        let Op::Argument(offset) = self.function[argument].op else { return None };
        let scale = |step: &Step| {
            step.argument.is_none().then_some(Step { argument: Some(offset), ..*step })
        };
        let steps = sum.steps.iter().map(scale).collect::<Option<_>>()?;
        let has_rest = !sum.rest.is_empty() || sum.constant != 0;
        Some(Sum {
            steps,
            rest: has_rest.then_some((product, 1)).into_iter().collect(),
            constant: 0,
        })
    }

    /// The pattern of some loads and stores, if their addresses differ only by constants.
    pub fn pattern(&self, accesses: impl Iterator<Item = Value>) -> Option<Pattern> {
        let (mut common, mut bytes) = (None::<Sum>, 0..0);
        for access in accesses {
            let inst = &self.function[access];
            let moved = match inst.op {
                Op::Load(_) => inst.ty,
                Op::Store(_) => self.function[inst.args[2]].ty,
                _ => return None,
            };
            let sum = self.sum(inst.args[0])?.plus(self.sum(inst.args[1])?)?;
            let first = common.get_or_insert_with(|| sum.clone());
            (first.steps == sum.steps && first.rest == sum.rest).then_some(())?;
            let start = i64::from(sum.constant.wrapping_sub(first.constant).cast_signed());
            bytes = bytes.start.min(start)..bytes.end.max(start + moved.size() as i64);
        }
        Some(Pattern { steps: common?.steps, bytes: (bytes.end - bytes.start) as u64 })
    }
}
