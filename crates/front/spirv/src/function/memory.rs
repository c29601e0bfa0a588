//! Variables, loads, stores, copies and pointer arithmetic.

use std::rc::Rc;

use spirv::{MemoryAccess, Op};

use super::builder::Effects;
use super::{Function, Operation};
use crate::binary::Inst;
use crate::decorations::alignment;
use crate::error::{Result, require, unsupported, within_limit};
use crate::limits;
use crate::text::{Value, append};
use crate::types::{Space, Type};

/// What a memory operand says about one access.
#[derive(Clone, Copy, Default)]
struct Access {
    volatile: bool,
    align: Option<u32>,
}

impl Access {
    /// Reads a memory operand, if `args` has one, and gives the operands after it.
    fn read(args: Inst) -> Result<(Self, Inst)> {
        let Some(mask) = args.get(0) else { return Ok((Self::default(), args)) };
        let mask = MemoryAccess::from_bits_retain(mask);
        let aligned = mask.contains(MemoryAccess::ALIGNED);
        let align = if aligned { alignment(args.word(1)?.into())? } else { None };
        let with_operand = MemoryAccess::ALIGNED
            | MemoryAccess::MAKE_POINTER_AVAILABLE
            | MemoryAccess::MAKE_POINTER_VISIBLE
            | MemoryAccess::ALIAS_SCOPE_INTEL_MASK
            | MemoryAccess::NO_ALIAS_INTEL_MASK;
        let rest = args.skip(1 + (mask & with_operand).bits().count_ones() as usize);
        Ok((Self { volatile: mask.contains(MemoryAccess::VOLATILE), align }, rest))
    }

    fn keyword(self) -> &'static str {
        if self.volatile { "volatile " } else { "" }
    }

    fn align_or(self, natural: u64) -> u64 {
        self.align.map_or(natural, u64::from)
    }
}

impl<'m> Function<'_, 'm> {
    pub(super) fn memory(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, id, ref ty, args, .. } = *operation;
        match op {
            Op::Load => {
                if let Some(built_in) = self.module.decorations(args.word(0)?).built_in {
                    return self.built_in(built_in, ty);
                }
                let (pointer, access) = (self.pointer(args, 0)?, self.access(args, 1)?);
                let (volatile, align) = (access.keyword(), access.align_or(ty.layout().align));
                Ok(self.compute(ty, format_args!("load {volatile}{ty}, {pointer}, align {align}")))
            }
            Op::SaveMemoryINTEL => Ok(Value::zero(ty)),
            _ => {
                let mut held = self.unit.pointee(ty)?;
                ty.expect(&Type::Pointer(Space::Private, None))?;
                if op == Op::VariableLengthArrayINTEL {
                    let refusal = || unsupported("a private array whose length is not constant");
                    held = Type::Array(self.known(args, 0).ok_or_else(refusal)?, Rc::new(held));
                    within_limit("a type's size in bytes", held.layout().size, limits::TYPE_BYTES)?;
                }
                let align = self.unit.variable_alignment(id, &held)?;
                let variable = self.named_alloca(self.module.local_name(id), &held, align);
                if op == Op::Variable && args.get(1).is_some() {
                    let initial = self.typed(args, 1, &held)?;
                    self.store(&initial, &variable);
                }
                Ok(variable)
            }
        }
    }

    /// The memory operand at `index`, with what is said of the pointer in the first operand.
    fn access(&self, args: Inst, index: usize) -> Result<Access> {
        let mut access = Access::read(args.skip(index))?.0;
        access.volatile |= self.module.is_volatile(args.word(0)?);
        Ok(access)
    }

    pub(super) fn store_instruction(&mut self, inst: Inst<'m>) -> Result<()> {
        let (pointer, value) = (self.pointer(inst, 0)?, self.operand(inst, 1)?);
        let access = self.access(inst, 2)?;
        let (volatile, align) = (access.keyword(), access.align_or(value.ty.layout().align));
        self.emit(format_args!("store {volatile}{value}, {pointer}, align {align}"));
        Ok(())
    }

    pub(super) fn copy_memory(&mut self, inst: Inst<'m>) -> Result<()> {
        let (target, source) = (self.pointer(inst, 0)?, self.pointer(inst, 1)?);
        let (size, natural, rest) = if inst.is(Op::CopyMemorySized) {
            (self.index(inst, 2, 64)?, 1, inst.skip(3))
        } else {
            let layout = self.unit.pointee(&target.ty)?.layout();
            (Value::splat(&Type::I64, layout.size), layout.align, inst.skip(2))
        };
        let (write, rest) = Access::read(rest)?;
        let read = if rest.operands.is_empty() { write } else { Access::read(rest)?.0 };
        let [target, source] = [(target, write), (source, read)].map(|(pointer, access)| {
            format!("{} align {} {}", pointer.ty, access.align_or(natural), pointer.name)
        });
        let is_volatile = |&pointer: &u32| self.module.is_volatile(pointer);
        let volatile =
            write.volatile || read.volatile || inst.operands[..2].iter().any(is_volatile);
        self.emit(format_args!(
            "call void @llvm.memcpy({target}, {source}, {size}, i1 {volatile})"
        ));
        Ok(())
    }

    pub(super) fn pointer_operation(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, ref ty, args, .. } = *operation;
        let base = self.pointer(args, 0)?;
        match op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.access_chain(operation, &base, &Value::i32(0), 1)
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let element = self.signed_index(args, 1)?;
                self.access_chain(operation, &base, &element, 2)
            }
            Op::PtrEqual | Op::PtrNotEqual => {
                let other = self.typed(args, 1, &base.ty)?;
                Ok(self.compare(
                    if op == Op::PtrEqual { "icmp eq" } else { "icmp ne" },
                    &base,
                    &other,
                ))
            }
            Op::PtrDiff => {
                require(ty.is_int(), "the result must be an integer")?;
                let size = self.unit.pointee(&base.ty)?.layout().size.max(1);
                let other = self.pointer(args, 1)?;
                let (base, other) = (self.bits_of(&base), self.bits_of(&other));
                let bytes = self.binary("sub", &base, &other);
                let elements = self.binary_with("sdiv", &bytes, size);
                Ok(self.resize(&elements, ty.bits(), true))
            }
            Op::SizeOf => {
                require(ty.is_int(), "the result must be an integer")?;
                Ok(Value::splat(ty, self.unit.pointee(&base.ty)?.layout().size))
            }
            Op::GenericPtrMemSemantics => {
                let local = self.is_in_space(&base, Space::Local);
                let global = self.is_in_space(&base, Space::Global);
                let bit = |semantics: spirv::MemorySemantics| Value::i32(semantics.bits());
                let global_bit = bit(spirv::MemorySemantics::CROSS_WORKGROUP_MEMORY);
                let other = self.select(&global, &global_bit, &Value::i32(0));
                Ok(self.select(&local, &bit(spirv::MemorySemantics::WORKGROUP_MEMORY), &other))
            }
            _ => Err(args.unsupported()),
        }
    }

    pub(super) fn is_in_space(&mut self, pointer: &Value, space: Space) -> Value {
        let generic = self.cast("addrspacecast", pointer, &Type::Pointer(Space::Generic, None));
        let found = self.call(&Type::I32, "__lockstep_address_space", &[&generic], Effects::None);
        self.compare_with("icmp eq", &found, space as u32)
    }

    /// LLVM sign-extends an index of any width, as SPIR-V does.
    fn signed_index(&mut self, args: Inst<'m>, index: usize) -> Result<Value> {
        self.checked(args, index, |ty| matches!(ty, Type::Int(_)), "an integer")
    }

    fn access_chain(
        &mut self,
        operation: &Operation<'m>,
        base: &Value,
        element: &Value,
        first_index: usize,
    ) -> Result<Value> {
        let Operation { op, args, .. } = *operation;
        let mut part = self.unit.pointee(&base.ty)?;
        let in_bounds = matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        let flag = if in_bounds { "inbounds " } else { "" };
        let mut text = format!("getelementptr {flag}{part}, {base}, {element}");
        for position in first_index..args.operands.len() {
            let known = self.known(args, position);
            let inner = part.step(known)?.1;
            match (&part, known) {
                (Type::Struct(_), Some(member)) => append!(text, ", i32 {member}"),
                _ => append!(text, ", {}", self.signed_index(args, position)?),
            }
            part = inner;
        }
        Ok(self.compute(&base.ty, format_args!("{text}")))
    }
}
