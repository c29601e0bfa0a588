//! Types, and the operands that no instruction makes: constants, parameters and objects.

use lockstep_ir::{self as ir, BinaryOp, CastOp, Function, ObjectData, Op, Scalar, Storage};
use lockstep_llvm::{Opcode, Type, TypeKind, Value, ValueKind};
use smallvec::{SmallVec, smallvec};

use super::{Leaves, Lifter, Result, variable_name};
use crate::pointee::LOCAL;
use crate::prepare::OFFSET_METADATA;
use crate::{ARGUMENT_ALIGN, Cause, constant};

const MAX_LEAVES: u64 = 1 << 16;
/// A constant is part of the code, and takes several times its size while that is compiled.
const MAX_CONSTANT_BYTES: u64 = 128 << 20;

/// A scalar or a vector within a type.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub ty: ir::Type,
    /// In bytes.
    pub offset: u64,
}

/// The type of a scalar or a vector. A vector of one element is a scalar.
pub(super) fn lift_type(ty: Type<'_>) -> Result<ir::Type> {
    Ok(match ty.kind() {
        TypeKind::Void => ir::Type::VOID,
        TypeKind::Int(bits) => ir::Type::int(bits),
        TypeKind::Float(bits) => ir::Type::of(Scalar::Float(bits)),
        TypeKind::Pointer(_) | TypeKind::Handle => ir::Type::PTR,
        TypeKind::Vector(len) => lift_type(ty.scalar())?.with_len(len),
        _ => return Err(Cause::unsupported(ty)),
    })
}

pub(super) fn leaf_count(ty: Type<'_>) -> u64 {
    match ty.kind() {
        TypeKind::Array(len) => len.saturating_mul(leaf_count(ty.member(0))),
        TypeKind::Struct => {
            (0..ty.member_count()).map(|i| leaf_count(ty.member(i))).fold(0, u64::saturating_add)
        }
        _ => 1,
    }
}

fn is_aggregate(ty: Type<'_>) -> bool {
    matches!(ty.kind(), TypeKind::Array(_) | TypeKind::Struct)
}

impl<'c> Lifter<'_, 'c> {
    pub(super) fn leaf_types(&self, ty: Type<'c>) -> Result<SmallVec<[Leaf; 2]>> {
        if !is_aggregate(ty) {
            return Ok(smallvec![Leaf { ty: lift_type(ty)?, offset: 0 }]);
        } else if leaf_count(ty).max(ty.member_count()) > MAX_LEAVES {
            return Err(Cause::Limit { what: "members in one value", limit: MAX_LEAVES });
        }
        let mut leaves = SmallVec::new();
        for index in 0..ty.member_count() {
            let start = self.module.layout().offset(ty, index);
            let inner = self.leaf_types(ty.member(index))?;
            leaves.extend(inner.iter().map(|leaf| Leaf { offset: start + leaf.offset, ..*leaf }));
        }
        Ok(leaves)
    }

    /// An operand that is a scalar or a vector.
    pub(super) fn value(&mut self, source: Value<'c>) -> Result<ir::Value> {
        match self.leaves(source)?[..] {
            [only] => Ok(only),
            _ => Err(Cause::unsupported(source)),
        }
    }

    /// Any operand.
    pub(super) fn leaves(&mut self, source: Value<'c>) -> Result<Leaves> {
        if let Some(leaves) = self.values.get(&source) {
            return Ok(leaves.clone());
        }
        let block = std::mem::replace(&mut self.b.block, Function::ENTRY);
        let location = self.b.location.take();
        let leaves = self.materialize(source)?;
        (self.b.block, self.b.location) = (block, location);
        self.values.insert(source, leaves.clone());
        Ok(leaves)
    }

    fn materialize(&mut self, source: Value<'c>) -> Result<Leaves> {
        let ty = source.ty();
        let value = match source.kind() {
            ValueKind::Parameter => return self.parameter(source),
            ValueKind::Expression => return self.operation(source),
            // Nothing can call through the address of a function.
            ValueKind::Zero | ValueKind::Undefined | ValueKind::Function => {
                let leaves = self.leaf_types(ty)?;
                return Ok(leaves.iter().map(|leaf| self.b.int(leaf.ty, 0)).collect());
            }
            ValueKind::Variable => self.variable(source)?,
            ValueKind::Instruction if source.is(Opcode::Alloca) => self.private(source)?,
            ValueKind::Int | ValueKind::Float | ValueKind::Aggregate if ty.member_count() > 0 => {
                let mut members = Leaves::new();
                for index in 0..ty.member_count() as u32 {
                    let member = source.member(index).ok_or_else(|| Cause::unsupported(source))?;
                    members.extend(self.leaves(member)?);
                }
                if is_aggregate(ty) {
                    return Ok(members);
                }
                self.vector(&members)
            }
            _ => {
                let words = source.as_words().ok_or_else(|| Cause::unsupported(source))?;
                self.number(lift_type(ty)?, &words)
            }
        };
        Ok(smallvec![value])
    }

    fn vector(&mut self, elements: &[ir::Value]) -> ir::Value {
        if elements.iter().all(|&element| element == elements[0]) {
            self.b.splat(elements[0], elements.len() as u32)
        } else {
            self.b.build(elements)
        }
    }

    /// A constant holds 128 bits, so a wider number is put together from pieces.
    fn number(&mut self, ty: ir::Type, words: &[u64]) -> ir::Value {
        let piece =
            |words: &[u64]| words.iter().rev().fold(0, |high, &low| high << 64 | u128::from(low));
        let mut pieces = (0..).step_by(128).zip(words.chunks(2).map(piece));
        let mut number = self.b.function.constant(ty, pieces.next().map_or(0, |(_, bits)| bits));
        for (shift, bits) in pieces.filter(|&(_, bits)| bits != 0) {
            let piece = self.b.function.constant(ty, bits);
            let piece = self.b.binary_int(BinaryOp::Shl, piece, shift);
            number = self.b.binary(BinaryOp::Or, number, piece);
        }
        number
    }

    fn parameter(&mut self, source: Value<'c>) -> Result<Leaves> {
        let param = self.params[&source];
        let (storage, size, align) = if param.is_local {
            (Storage::LocalArgument(param.offset), 0, ARGUMENT_ALIGN)
        } else if param.is_by_value {
            (Storage::Argument(param.offset), param.size.into(), param.align)
        } else {
            let leaves = self.arguments(param.offset, source.ty())?;
            self.name(source, &leaves);
            return Ok(leaves);
        };
        Ok(smallvec![self.object(ObjectData {
            name: variable_name(&source.name()),
            storage,
            size,
            align
        })])
    }

    /// The value of this type at an offset in the argument block.
    pub(super) fn arguments(&mut self, offset: u32, ty: Type<'c>) -> Result<Leaves> {
        let types = self.leaf_types(ty)?;
        let read = |leaf: &Leaf| {
            let op = Op::Argument(offset + leaf.offset as u32);
            let stored = self.b.emit(op, super::memory::stored_type(leaf.ty), &[]);
            self.b.cast(CastOp::Bitcast, stored, leaf.ty)
        };
        Ok(types.iter().map(read).collect())
    }

    fn private(&mut self, alloca: Value<'c>) -> Result<ir::Value> {
        let count = alloca.operand(0).as_unsigned().ok_or(Cause::DynamicArray)?;
        let ty = alloca.allocated_type().array(count.min(constant::MAX_BYTES + 1));
        let size = constant::checked_size(self.module.layout(), ty)?;
        let (name, align) = (variable_name(&alloca.name()), alloca.align());
        let (storage, size) = match self.mirrors.get(&alloca) {
            Some(bytes) => (Storage::Argument(bytes.start), bytes.len() as u64),
            None => (Storage::Private, size),
        };
        Ok(self.object(ObjectData { name, storage, size, align }))
    }

    fn variable(&mut self, variable: Value<'c>) -> Result<ir::Value> {
        let layout = self.module.layout();
        let unresolved = || Cause::UnresolvedVariable(variable.name());
        let initializer = variable.initializer().ok_or_else(unresolved)?;
        let size = constant::checked_size(layout, variable.content_type())?;
        let placed = variable.metadata(self.module.context().metadata_kind(OFFSET_METADATA));
        let storage = if variable.ty().kind() == TypeKind::Pointer(LOCAL) {
            Storage::Local
        } else if let Some(offset) = placed.and_then(|node| node.items().first()?.as_unsigned()) {
            Storage::Program(offset)
        } else if size > MAX_CONSTANT_BYTES {
            return Err(Cause::Limit { what: "bytes in a constant", limit: MAX_CONSTANT_BYTES });
        } else {
            let (mut bytes, mut addresses) = (vec![0; size as usize], Vec::new());
            constant::write(layout, initializer, &mut bytes, 0, &mut addresses)?;
            if !addresses.is_empty() || !variable.is_read_only() {
                return Err(unresolved());
            }
            Storage::Constant(bytes.into())
        };
        // Clang names a function's variable `function.variable`, and a string `.str.N`.
        let name = variable.name();
        let name = name.rsplit('.').find(|part| part.parse::<u32>().is_err()).unwrap_or_default();
        let name = variable_name(name);
        let align = constant::variable_align(layout, variable);
        Ok(self.object(ObjectData { name, storage, size, align }))
    }

    fn object(&mut self, data: ObjectData) -> ir::Value {
        let object = self.kernel.objects.push(data);
        self.b.emit(Op::Address(object), ir::Type::PTR, &[])
    }
}
