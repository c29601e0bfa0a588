//! Appends instructions to a block.

use crate::{
    BinaryOp, Block, CastOp, ContextField, Edge, Function, Inst, Location, Op, Predicate, Query,
    Terminator, Type, Value, Variable,
};

/// A position at the end of a block.
pub struct Builder<'f> {
    /// The function being built.
    pub function: &'f mut Function,
    /// The block that gets the next instruction.
    pub block: Block,
    /// Given to each new instruction.
    pub location: Option<Location>,
}

impl<'f> Builder<'f> {
    /// Starts at the end of `block`.
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, location: None }
    }

    /// Appends any instruction.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = Inst { op, ty, args: args.into(), location: self.location };
        let value = self.function.values.push(inst);
        self.function[self.block].insts.push(value);
        value
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// An integer constant, wrapped to `ty`.
    pub fn int(&mut self, ty: Type, value: impl Into<i128>) -> Value {
        self.function.constant(ty, value.into() as u128)
    }

    /// The value that `op` leaves others unchanged with, in every element of `ty`.
    pub fn identity(&mut self, op: BinaryOp, ty: Type) -> Value {
        self.function.constant(ty, op.identity(ty))
    }

    /// `x op y`
    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(x), &[x, y])
    }

    /// `x op y`, for a constant `y`.
    pub fn binary_int(&mut self, op: BinaryOp, x: Value, y: impl Into<i128>) -> Value {
        let y = y.into();
        match (op, y) {
            (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Shl | BinaryOp::LShr, 0)
            | (BinaryOp::Mul | BinaryOp::UDiv, 1) => x,
            _ => {
                let y = self.int(self.ty(x), y);
                self.binary(op, x, y)
            }
        }
    }

    /// `x predicate y`
    pub fn compare(&mut self, predicate: Predicate, x: Value, y: Value) -> Value {
        self.emit(Op::Compare(predicate), Type::BOOL.with_len(self.ty(x).len), &[x, y])
    }

    /// `x predicate y`, for a constant `y`.
    pub fn compare_int(&mut self, predicate: Predicate, x: Value, y: impl Into<i128>) -> Value {
        let y = self.int(self.ty(x), y);
        self.compare(predicate, x, y)
    }

    /// Converts to `ty`; nothing, if the value has that type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.emit(Op::Cast(op), ty, &[value]) }
    }

    /// Truncates or zero-extends an integer to `ty`.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        let op = if ty.bits() < self.ty(value).bits() { CastOp::Trunc } else { CastOp::ZExt };
        self.cast(op, value, ty)
    }

    /// `condition ? then : otherwise`
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, self.ty(then), &[condition, then, otherwise])
    }

    /// `pointer + bytes`
    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.emit(Op::PtrAdd, self.ty(pointer), &[pointer, bytes])
    }

    /// `len` copies of a scalar.
    pub fn splat(&mut self, value: Value, len: u32) -> Value {
        let ty = self.ty(value).with_len(len);
        match self.function.as_constant(value) {
            _ if len == 1 => value,
            Some(bits) => self.function.constant(ty, bits),
            None => self.emit(Op::Splat, ty, &[value]),
        }
    }

    /// A vector of these scalars; the scalar itself, if there is one.
    pub fn build(&mut self, elements: &[Value]) -> Value {
        match elements {
            [only] => *only,
            _ => {
                self.emit(Op::Build, self.ty(elements[0]).with_len(elements.len() as u32), elements)
            }
        }
    }

    /// One element of a vector; a scalar is its own only element.
    pub fn extract(&mut self, vector: Value, index: u32) -> Value {
        if !self.ty(vector).is_vector() {
            return vector;
        }
        let index = self.int(Type::I32, index);
        self.emit(Op::Extract, self.ty(vector).element(), &[vector, index])
    }

    /// The answer to a query.
    pub fn query(&mut self, query: Query) -> Value {
        self.emit(Op::Query(query), Type::I64, &[])
    }

    /// Something that the group function knows.
    pub fn context(&mut self, field: ContextField) -> Value {
        self.emit(Op::Context(field), field.ty(), &[])
    }

    /// `pointer + bytes`, for a constant number of bytes.
    pub fn offset_by(&mut self, pointer: Value, bytes: impl Into<i128>) -> Value {
        let bytes = self.int(Type::I64.with_len(self.ty(pointer).len), bytes);
        self.ptr_add(pointer, bytes)
    }

    /// Adds a variable.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.function.variables.push(ty)
    }

    /// Reads a variable.
    pub fn get(&mut self, variable: Variable) -> Value {
        self.emit(Op::Get(variable), self.function.variables[variable], &[])
    }

    /// Writes a variable.
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.emit(Op::Set(variable), Type::VOID, &[value]);
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.function[self.block].terminator = Terminator::Jump(edge.into());
    }

    /// Goes on in a new block if the bit is set, and otherwise along the edge.
    pub fn require(&mut self, bit: Value, otherwise: impl Into<Edge>) {
        let next = self.function.add_block();
        self.branch(bit, next, otherwise);
        self.block = next;
    }

    /// Ends the block with a branch.
    pub fn branch(&mut self, condition: Value, then: impl Into<Edge>, otherwise: impl Into<Edge>) {
        self.function[self.block].terminator =
            Terminator::Branch(condition, [then.into(), otherwise.into()]);
    }
}
