//! Collectives that work-groups and sub-groups share. The vocabulary has them for machine scalars
//! only, so vectors go a component at a time, and `bool` and odd integers travel widened.

use std::fmt;

use spirv::{GroupOperation, Op, Scope};

use super::builder::Effects;
use super::{Function, Operation};
use crate::binary::Inst;
use crate::error::{Result, enumerant, require, unsupported};
use crate::text::Value;
use crate::types::{Space, Type};

/// Who takes part in a collective. It displays as in the vocabulary.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Group,
    SubGroup,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Group { "group" } else { "sub_group" })
    }
}

/// The vocabulary's name for how an instruction combines values.
fn combiner(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupIAdd | Op::GroupNonUniformIAdd => "add",
        Op::GroupFAdd | Op::GroupNonUniformFAdd => "fadd",
        Op::GroupIMulKHR | Op::GroupNonUniformIMul => "mul",
        Op::GroupFMulKHR | Op::GroupNonUniformFMul => "fmul",
        Op::GroupSMin | Op::GroupNonUniformSMin => "smin",
        Op::GroupUMin | Op::GroupNonUniformUMin => "umin",
        Op::GroupFMin | Op::GroupNonUniformFMin => "fmin",
        Op::GroupSMax | Op::GroupNonUniformSMax => "smax",
        Op::GroupUMax | Op::GroupNonUniformUMax => "umax",
        Op::GroupFMax | Op::GroupNonUniformFMax => "fmax",
        Op::GroupBitwiseAndKHR | Op::GroupNonUniformBitwiseAnd => "and",
        Op::GroupBitwiseOrKHR | Op::GroupNonUniformBitwiseOr => "or",
        Op::GroupBitwiseXorKHR | Op::GroupNonUniformBitwiseXor => "xor",
        Op::GroupLogicalAndKHR | Op::GroupNonUniformLogicalAnd => "and",
        Op::GroupLogicalOrKHR | Op::GroupNonUniformLogicalOr => "or",
        Op::GroupLogicalXorKHR | Op::GroupNonUniformLogicalXor => "xor",
        _ => return None,
    })
}

impl<'m> Function<'_, 'm> {
    /// Runs `build` for the execution scope in the first operand.
    pub(super) fn at_level(
        &mut self,
        args: Inst<'m>,
        mut build: impl FnMut(&mut Self, Level) -> Result<Value>,
    ) -> Result<Value> {
        let Some(number) = self.known(args, 0).map(|scope| scope as u32) else {
            let scope = self.index(args, 0, 32)?;
            let is_group = self.compare_with("icmp ule", &scope, Scope::Workgroup as u32);
            return self.branch_on(&is_group, |function, is_group| {
                build(function, if is_group { Level::Group } else { Level::SubGroup })
            });
        };
        match Scope::from_u32(number) {
            Some(Scope::Workgroup) => build(self, Level::Group),
            Some(Scope::Subgroup) => build(self, Level::SubGroup),
            other => Err(unsupported(format!("the execution scope {}", enumerant(other, number)))),
        }
    }

    pub(super) fn group(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, args, .. } = *operation;
        let is_uniform = !format!("{op:?}").contains("NonUniform");
        self.at_level(args, |function, level| {
            if is_uniform && level == Level::SubGroup {
                function.call(&Type::Void, "__lockstep_sub_group_together", &[], Effects::Any);
            }
            function.group_at(level, operation)
        })
    }

    fn group_at(&mut self, level: Level, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, args, .. } = *operation;
        match op {
            Op::GroupAll | Op::GroupAny => {
                let vote = self.typed(args, 1, &Type::BOOL)?;
                self.vote(level, op == Op::GroupAll, &vote)
            }
            Op::GroupBroadcast => {
                let (value, id) = (self.operand(args, 1)?, self.int(args, 2)?);
                let index = self.linear_index(&id)?;
                self.shuffle(level, &value, &index)
            }
            Op::GroupAsyncCopy => self.async_copy(level, args),
            _ => self.group_arithmetic(level, operation),
        }
    }

    pub(super) fn vote(&mut self, level: Level, all: bool, vote: &Value) -> Result<Value> {
        self.collective(&format!("{level}_reduce_{}", if all { "and" } else { "or" }), vote, None)
    }

    /// The value that the work-item with the `i32` index holds.
    pub(super) fn shuffle(&mut self, level: Level, value: &Value, index: &Value) -> Result<Value> {
        self.collective(&format!("{level}_shuffle"), value, Some(index))
    }

    fn linear_index(&mut self, id: &Value) -> Result<Value> {
        require(id.ty.length() <= 3, "there are only three dimensions")?;
        let id = self.resize(id, 64, false);
        let last = id.ty.length() - 1;
        let mut index = self.component(&id, last);
        for dimension in (0..last).rev() {
            let size = self.query(&format!("local_size_{dimension}"));
            let (rows, part) = (self.binary("mul", &index, &size), self.component(&id, dimension));
            index = self.binary("add", &rows, &part);
        }
        Ok(self.resize(&index, 32, false))
    }

    fn collective(&mut self, name: &str, value: &Value, index: Option<&Value>) -> Result<Value> {
        let bits = value.ty.bits();
        if !(1..=64).contains(&bits) {
            return Err(unsupported(format!("a collective on the type {}", value.ty)));
        }
        // In the top bits, an odd integer keeps its sign and gets the right identity.
        let width = if bits == 1 { 32 } else { bits.next_power_of_two().max(8) };
        let lift = if name.ends_with("smin") || name.ends_with("smax") { width - bits } else { 0 };
        let is_float = value.ty.is_float();
        let name = format!("__lockstep_{name}_{}{width}", if is_float { 'f' } else { 'i' });
        self.each_component(&value.ty, |function, position| {
            let part = function.component(value, position);
            let mut word = part.clone();
            if !is_float {
                word = function.bits_of(&word);
                word = function.resize(&word, width, false);
            }
            if lift != 0 {
                word = function.binary_with("shl", &word, lift);
            }
            let arguments: Vec<_> = [Some(&word), index].into_iter().flatten().collect();
            let mut result = function.call(&word.ty, &name, &arguments, Effects::Any);
            if lift != 0 {
                result = function.binary_with("lshr", &result, lift);
            }
            if !is_float {
                result = function.resize(&result, bits, false);
            }
            Ok(function.bits_as(&result, &part.ty))
        })
    }

    fn group_arithmetic(&mut self, level: Level, operation: &Operation<'m>) -> Result<Value> {
        let args = operation.args;
        let name = combiner(operation.op).ok_or_else(|| args.unsupported())?;
        let value = if name.starts_with('f') { self.float(args, 2)? } else { self.int(args, 2)? };
        let kind = match GroupOperation::from_u32(args.word(1)?) {
            Some(GroupOperation::Reduce) => "reduce",
            Some(GroupOperation::InclusiveScan) => "inclusive_scan",
            Some(GroupOperation::ExclusiveScan) => "exclusive_scan",
            Some(GroupOperation::ClusteredReduce) if level == Level::SubGroup => {
                let size = self.index(args, 3, 32)?;
                return self.clustered_reduce(name, &value, &size);
            }
            other => {
                let name = enumerant(other, args.word(1)?);
                return Err(unsupported(format!("the group operation {name} at this scope")));
            }
        };
        self.collective(&format!("{level}_{kind}_{name}"), &value, None)
    }

    /// Every work-item combines its cluster's active values in the same order, so that all agree
    /// on a float result.
    fn clustered_reduce(&mut self, name: &str, value: &Value, size: &Value) -> Result<Value> {
        let (lane, high_bits) = (self.lane(), self.binary("sub", &size.like(0), size));
        let start = self.binary("and", &lane, &high_bits);
        let (everyone, shift) = (self.ballot(&Value::bool(true)), self.resize(&start, 64, false));
        let active = self.binary("lshr", &everyone, &shift);
        let first = self.lowest_lane(&active);
        let source = self.binary("add", &start, &first);
        let initial = self.shuffle(Level::SubGroup, value, &source)?;
        let total = self.spill(&initial);
        self.count([&Value::i32(1), size, &Value::i32(1)], |function, step| {
            let source = function.binary("add", &start, step);
            let part = function.shuffle(Level::SubGroup, value, &source)?;
            let old = function.load(&value.ty, &total);
            let new = match name {
                "fmin" => function.intrinsic("minnum", &[&old, &part]),
                "fmax" => function.intrinsic("maxnum", &[&old, &part]),
                "smin" | "smax" | "umin" | "umax" => function.intrinsic(name, &[&old, &part]),
                _ => function.binary(name, &old, &part),
            };
            let (is_active, is_later) =
                (function.has_bit(&active, step), function.compare("icmp ugt", step, &first));
            let counts = function.binary("and", &is_active, &is_later);
            let new = function.select(&counts, &new, &old);
            function.store(&new, &total);
            Ok(())
        })?;
        Ok(self.load(&value.ty, &total))
    }

    /// The work-items share the elements, and waiting for the event is a barrier.
    fn async_copy(&mut self, level: Level, args: Inst<'m>) -> Result<Value> {
        let (target, source) = (self.pointer(args, 1)?, self.pointer(args, 2)?);
        let (count, stride) = (self.index(args, 3, 64)?, self.index(args, 4, 64)?);
        let element = self.unit.pointee(&target.ty)?;
        let (mut start, step) = if level == Level::Group {
            let [x, y, z] = [0, 1, 2].map(|d| self.query(&format!("local_size_{d}")));
            let area = self.binary("mul", &x, &y);
            let start = self.library(&Type::I64, "get_local_linear_id", "v", &[]);
            (start, self.binary("mul", &area, &z))
        } else {
            let size = self.library(&Type::I32, "get_sub_group_size", "v", &[]);
            (self.query("sub_group_local_id"), self.resize(&size, 64, false))
        };
        let gathers = matches!(target.ty, Type::Pointer(Space::Local, _));
        let mut event = self.operand(args, 5)?;
        if level == Level::Group {
            let size = self.size_of(&element);
            let far = self.binary("mul", &size, &stride);
            let [to, from] = if gathers { [&size, &far] } else { [&far, &size] };
            let name = format!("__lockstep_note_copy_{}", if gathers { "in" } else { "out" });
            let operands = [&event, &target, &source, &count, to, from, &size];
            event = self.call(&event.ty, &name, &operands, Effects::Any);
            start = self.call(&Type::I64, "__lockstep_note_share", &[&start, &step], Effects::Any);
        }
        self.count([&start, &count, &step], |function, dense| {
            let strided = function.binary("mul", dense, &stride);
            let (to, from) = if gathers { (dense, &strided) } else { (&strided, dense) };
            let from = function.offset(&element, &source, from);
            let (value, to) =
                (function.load(&element, &from), function.offset(&element, &target, to));
            function.store(&value, &to);
            Ok(())
        })?;
        self.call(&Type::Void, "__lockstep_note_copied", &[], Effects::Any);
        Ok(event)
    }

    fn size_of(&mut self, ty: &Type) -> Value {
        let end = format_args!("ptrtoint ptr getelementptr ({ty}, ptr null, i32 1) to i64");
        self.compute(&Type::I64, end)
    }

    pub(super) fn wait_for_events(&mut self, inst: Inst<'m>) -> Result<()> {
        self.barrier(inst)?;
        let (count, events) = (self.index(inst, 1, 64)?, self.pointer(inst, 2)?);
        let is_private = matches!(events.ty, Type::Pointer(Space::Private, _));
        let name = format!("__lockstep_note_waited_{}", if is_private { "own" } else { "any" });
        self.call(&Type::Void, &name, &[&events, &count], Effects::Any);
        Ok(())
    }
}
