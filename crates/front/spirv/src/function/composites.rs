//! Building, taking apart and choosing between vectors, arrays and structures.

use spirv::Op;

use super::{Function, Operation};
use crate::error::{Result, require};
use crate::text::{List, Value};
use crate::types::Type;

impl<'m> Function<'_, 'm> {
    pub(super) fn composite(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, ref ty, args, .. } = *operation;
        match op {
            Op::Undef => Ok(Value::new(ty.clone(), "undef")),
            Op::CopyObject | Op::ExpectKHR => self.operand(args, 0),
            Op::CopyLogical => self.operand(args, 0).and_then(|value| self.retype(&value, ty)),
            Op::Select => {
                let condition = self.operand(args, 0)?;
                if condition.ty != Type::BOOL {
                    condition.ty.expect(&ty.with_element(Type::BOOL))?;
                }
                let (yes, no) = (self.typed(args, 1, ty)?, self.typed(args, 2, ty)?);
                Ok(self.select(&condition, &yes, &no))
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (self.vector(args, 0)?, self.index(args, 1, 32)?);
                Ok(self
                    .compute(vector.ty.element(), format_args!("extractelement {vector}, {index}")))
            }
            Op::VectorInsertDynamic => {
                let (vector, index) = (self.vector(args, 0)?, self.index(args, 2, 32)?);
                let part = self.typed(args, 1, vector.ty.element())?;
                Ok(self
                    .compute(&vector.ty, format_args!("insertelement {vector}, {part}, {index}")))
            }
            Op::VectorShuffle => self.vector_shuffle(operation),
            Op::CompositeConstruct => self.construct(operation),
            Op::CompositeExtract => {
                let whole = self.operand(args, 0)?;
                args.skip(1).operands.iter().try_fold(whole, |part, &at| self.member(&part, at))
            }
            Op::CompositeInsert => {
                let whole = self.operand(args, 1)?;
                let mut outer = Vec::new();
                let mut part = whole;
                for (level, &index) in (3..).zip(args.skip(2).operands) {
                    let inner = if level == args.operands.len() {
                        Value::zero(part.ty.member(index.into())?)
                    } else {
                        self.member(&part, index)?
                    };
                    outer.push((std::mem::replace(&mut part, inner), index));
                }
                let part = self.typed(args, 0, &part.ty)?;
                outer
                    .iter()
                    .rev()
                    .try_fold(part, |part, (whole, at)| self.insert(whole, &part, *at))
            }
            _ => Err(args.unsupported()),
        }
    }

    fn member(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let ty = whole.ty.member(index.into())?;
        if whole.ty.is_vector() {
            return Ok(self.component(whole, index));
        }
        Ok(self.compute(ty, format_args!("extractvalue {whole}, {index}")))
    }

    fn insert(&mut self, whole: &Value, part: &Value, index: u32) -> Result<Value> {
        part.ty.expect(whole.ty.member(index.into())?)?;
        self.unit.spend(0)?;
        let ty = &whole.ty;
        Ok(match ty {
            Type::Vector(..) => {
                self.compute(ty, format_args!("insertelement {whole}, {part}, i32 {index}"))
            }
            _ => self.compute(ty, format_args!("insertvalue {whole}, {part}, {index}")),
        })
    }

    /// A composite of the type `ty` with these members.
    pub(super) fn assemble(&mut self, ty: &Type, members: &[Value]) -> Result<Value> {
        require(members.len() as u64 == ty.member_count(), "the number of members is wrong")?;
        let empty = Value::new(ty.clone(), "undef");
        (0..).zip(members).try_fold(empty, |whole, (index, part)| self.insert(&whole, part, index))
    }

    fn construct(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { ref ty, args, .. } = *operation;
        let mut members = Vec::new();
        for index in 0..args.operands.len() {
            let part = self.operand(args, index)?;
            if ty.is_vector() {
                members.extend((0..part.ty.length()).map(|index| self.component(&part, index)));
                require(members.len() as u64 <= ty.member_count(), "there are too many members")?;
            } else {
                members.push(part);
            }
        }
        self.assemble(ty, &members)
    }

    /// Copies `value`, member by member, into another type of the same shape.
    fn retype(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        if value.ty == *ty || !ty.is_aggregate() {
            return Ok(value.clone());
        }
        let mut whole = Value::new(ty.clone(), "undef");
        for index in 0..u32::try_from(ty.member_count()).unwrap_or(u32::MAX) {
            let part = self.member(value, index)?;
            let part = self.retype(&part, ty.member(index.into())?)?;
            whole = self.insert(&whole, &part, index)?;
        }
        Ok(whole)
    }

    fn vector_shuffle(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { ref ty, args, .. } = *operation;
        let (first, second) = (self.vector(args, 0)?, self.vector(args, 1)?);
        second.ty.element().expect(first.ty.element())?;
        let picks = args.skip(2).operands;
        require(picks.len() as u64 == ty.member_count(), "the number of components is wrong")?;
        require(ty.is_vector(), "the result must be a vector")?;
        let split = first.ty.length();
        let valid = |&pick: &u32| pick == u32::MAX || pick < split + second.ty.length();
        require(picks.iter().all(valid), "a component is past the end of both vectors")?;
        // An undefined component may be any of them.
        let picks: Vec<u32> = picks.iter().map(|&p| if p == u32::MAX { 0 } else { p }).collect();
        if first.ty != second.ty {
            return self.each_component(ty, |function, index| {
                Ok(match picks[index as usize] {
                    pick if pick < split => function.component(&first, pick),
                    pick => function.component(&second, pick - split),
                })
            });
        }
        let (length, mask) = (ty.length(), List(picks.iter().map(|&pick| Value::i32(pick))));
        Ok(self.compute(
            &ty.with_element(first.ty.element().clone()),
            format_args!("shufflevector {first}, {second}, <{length} x i32> <{mask}>"),
        ))
    }
}
