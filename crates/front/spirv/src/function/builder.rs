//! Writes LLVM instructions. Callers have checked the types, so nothing here fails: when the
//! output grows past its limit, writing stops and the next check of the limit reports it.

use std::fmt::{Arguments, Display};

use super::Function;
use crate::error::Result;
use crate::text::{List, Value, append};
use crate::types::{Space, Type};

/// What LLVM may assume of a declared function.
#[derive(Clone, Copy)]
pub(super) enum Effects {
    Any = 0,
    None = 1,
}

impl Function<'_, '_> {
    pub(super) fn emit(&mut self, instruction: Arguments) {
        if self.unit.room == 0 {
            return;
        }
        let before = self.text.len() + self.unit.lines.size_in_bytes();
        append!(self.text, "  {instruction}");
        if let Some(scope) = self.scope {
            let location = self.unit.lines.location(self.module, scope, self.position);
            append!(self.text, ", !dbg !{location}");
        }
        self.text.push('\n');
        let written = self.text.len() + self.unit.lines.size_in_bytes() - before;
        self.unit.room = self.unit.room.saturating_sub(written);
    }

    pub(super) fn fresh_name(&mut self) -> String {
        self.temporaries += 1;
        format!(".t{}", self.temporaries)
    }

    /// Emits an instruction whose result has the type `ty`.
    pub(super) fn compute(&mut self, ty: &Type, instruction: Arguments) -> Value {
        let name = format!("%{}", self.fresh_name());
        match ty {
            Type::Void => self.emit(instruction),
            _ => self.emit(format_args!("{name} = {instruction}")),
        }
        Value::new(ty.clone(), name)
    }

    /// Puts the straight-line code that `build` writes at the function's entry.
    pub(super) fn on_entry<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let Some(prologue) = self.prologue.take() else { return build(self) };
        let block = std::mem::replace(&mut self.text, prologue);
        let result = build(self);
        self.prologue = Some(std::mem::replace(&mut self.text, block));
        result
    }

    pub(super) fn alloca(&mut self, ty: &Type, align: u64) -> Value {
        let name = format!("%{}", self.fresh_name());
        self.named_alloca(name, ty, align)
    }

    pub(super) fn named_alloca(&mut self, name: String, ty: &Type, align: u64) -> Value {
        let line = format!("  {name} = alloca {ty}, align {align}\n");
        self.unit.room = self.unit.room.saturating_sub(line.len());
        self.allocas.push_str(&line);
        Value::new(Type::Pointer(Space::Private, None), name)
    }

    /// A private variable that starts as `initial`.
    pub(super) fn spill(&mut self, initial: &Value) -> Value {
        let slot = self.alloca(&initial.ty, initial.ty.layout().align);
        self.store(initial, &slot);
        slot
    }

    pub(super) fn load(&mut self, ty: &Type, pointer: &Value) -> Value {
        self.compute(ty, format_args!("load {ty}, {pointer}"))
    }

    pub(super) fn store(&mut self, value: &Value, pointer: &Value) {
        self.emit(format_args!("store {value}, {pointer}"));
    }

    /// The address of the `index`th `element` from `base`.
    pub(super) fn offset(&mut self, element: &Type, base: &Value, index: &Value) -> Value {
        self.compute(&base.ty, format_args!("getelementptr {element}, {base}, {index}"))
    }

    pub(super) fn binary(&mut self, op: impl Display, a: &Value, b: &Value) -> Value {
        self.compute(&a.ty, format_args!("{op} {a}, {}", b.name))
    }

    /// A binary operation whose second operand is a literal.
    pub(super) fn binary_with(&mut self, op: &str, a: &Value, literal: impl Display) -> Value {
        self.binary(op, a, &a.like(literal))
    }

    pub(super) fn compare(&mut self, test: impl Display, a: &Value, b: &Value) -> Value {
        self.compute(&a.ty.with_element(Type::BOOL), format_args!("{test} {a}, {}", b.name))
    }

    pub(super) fn compare_with(&mut self, test: &str, a: &Value, literal: impl Display) -> Value {
        self.compare(test, a, &a.like(literal))
    }

    pub(super) fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.compute(&yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    /// Converts `value` to `ty`, unless it has that type.
    pub(super) fn cast(&mut self, op: &str, value: &Value, ty: &Type) -> Value {
        if value.ty == *ty {
            return Value::new(ty.clone(), value.name.clone());
        }
        self.compute(ty, format_args!("{op} {value} to {ty}"))
    }

    /// Cuts or extends each integer component to `bits`.
    pub(super) fn resize(&mut self, value: &Value, bits: u32, signed: bool) -> Value {
        let extend = if signed { "sext" } else { "zext" };
        let op = if bits < value.ty.bits() { "trunc" } else { extend };
        self.cast(op, value, &value.ty.with_element(Type::Int(bits)))
    }

    pub(super) fn bits_of(&mut self, value: &Value) -> Value {
        let op = if value.ty.is_pointer() { "ptrtoint" } else { "bitcast" };
        self.cast(op, value, &value.ty.as_int())
    }

    pub(super) fn bits_as(&mut self, bits: &Value, ty: &Type) -> Value {
        self.cast(if ty.is_pointer() { "inttoptr" } else { "bitcast" }, bits, ty)
    }

    /// A vector's component. A scalar is each of its own components.
    pub(super) fn component(&mut self, value: &Value, index: u32) -> Value {
        if !value.ty.is_vector() {
            return value.clone();
        }
        self.compute(value.ty.element(), format_args!("extractelement {value}, i32 {index}"))
    }

    /// A scalar or vector with the shape of `shape`, made of the components that `make` gives.
    pub(super) fn each_component(
        &mut self,
        shape: &Type,
        mut make: impl FnMut(&mut Self, u32) -> Result<Value>,
    ) -> Result<Value> {
        if !shape.is_vector() {
            return make(self, 0);
        }
        let mut whole = None;
        for index in 0..shape.length() {
            let part = make(self, index)?;
            let ty = shape.with_element(part.ty.clone());
            let rest = whole.unwrap_or_else(|| Value::new(ty.clone(), "poison"));
            whole =
                Some(self.compute(&ty, format_args!("insertelement {rest}, {part}, i32 {index}")));
        }
        Ok(whole.unwrap_or_else(|| Value::zero(shape)))
    }

    /// Combines a vector's components from first to last.
    pub(super) fn combine_components(&mut self, op: &str, vector: &Value) -> Value {
        let first = self.component(vector, 0);
        (1..vector.ty.length()).fold(first, |total, index| {
            let part = self.component(vector, index);
            self.binary(op, &total, &part)
        })
    }

    /// Repeats a scalar into the shape of `shape`. A vector must have that shape already.
    pub(super) fn spread(&mut self, value: &Value, shape: &Type) -> Result<Value> {
        if value.ty.is_vector() {
            value.ty.expect(&shape.with_element(value.ty.element().clone()))?;
            return Ok(value.clone());
        }
        self.each_component(shape, |_, _| Ok(value.clone()))
    }

    /// Calls an intrinsic whose result has the type of its first argument.
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[&Value]) -> Value {
        self.intrinsic_to(&arguments[0].ty, name, arguments)
    }

    /// LLVM's parser declares an intrinsic, and adds the types to its name.
    pub(super) fn intrinsic_to(&mut self, ty: &Type, name: &str, arguments: &[&Value]) -> Value {
        self.compute(ty, format_args!("call {ty} @llvm.{name}({})", List(arguments)))
    }

    /// Calls a function of the library or of the device module's vocabulary.
    pub(super) fn call(
        &mut self,
        ty: &Type,
        name: &str,
        args: &[&Value],
        effects: Effects,
    ) -> Value {
        let symbol = format!("@\"{name}\"");
        self.unit.declare(&symbol, || {
            let types = List(args.iter().map(|argument| &argument.ty));
            format!("declare spir_func {ty} {symbol}({types}) #{}", effects as u32)
        });
        self.compute(ty, format_args!("call spir_func {ty} {symbol}({})", List(args)))
    }

    /// Calls an OpenCL C function. `parameters` are its mangled parameter types.
    pub(super) fn library(
        &mut self,
        ty: &Type,
        name: &str,
        parameters: &str,
        args: &[&Value],
    ) -> Value {
        let writes = args.iter().any(|it| it.ty.is_pointer() || matches!(it.ty, Type::Image(_)));
        let effects = if writes { Effects::Any } else { Effects::None };
        self.call(ty, &format!("_Z{}{name}{parameters}", name.len()), args, effects)
    }
}
