//! Follows each pointer from where it starts, so that an access is judged by the object that it
//! was meant for and not by the one that it hits.
//!
//! A pointer has an `i64` for a *companion*. Into a private or constant object, that is its offset,
//! and the work-item checks it alone. Otherwise it is the address that the pointer started from.

use lockstep_ir::{BinaryOp, Block, CastOp, Object, ObjectData, Op, Storage, Type, Value};
use lockstep_passes::roots::Root;

use super::Instrumenter;
use crate::site::{Action, Extent, Home, Variable};

/// The offset of a null pointer from any object.
const FAR: i64 = i64::MIN / 2;
/// `lockstep c++` passes all local accessors in the one parameter of this name.
const ALL_ACCESSORS: &str = "local_memory";

/// Empty if the user did not name it.
pub(super) fn shown_name(object: &ObjectData) -> String {
    if object.name == ALL_ACCESSORS { String::new() } else { object.name.clone() }
}

impl Instrumenter<'_> {
    /// The object of a pointer, if no other work-item can change it.
    pub(super) fn own_object(&self, pointer: Value) -> Option<Object> {
        let Some(Root::Object(object)) = self.roots.root(pointer) else { return None };
        matches!(self.variable(object).home, Home::Private | Home::Constant).then_some(object)
    }

    pub(super) fn variable(&self, object: Object) -> Variable {
        let data = &self.kernel.objects[object];
        let (extent, home) = match data.storage {
            Storage::Private => (Extent::Bytes(data.size), Home::Private),
            Storage::Local => (Extent::Bytes(data.size), Home::Local),
            Storage::LocalArgument(offset) => (Extent::OfArgument(offset), Home::Local),
            Storage::Argument(_) | Storage::Constant(_) => {
                (Extent::Bytes(data.size), Home::Constant)
            }
            Storage::Program(_) => (Extent::Bytes(data.size), Home::Global),
        };
        Variable { name: shown_name(data), extent, home }
    }

    /// The objects that the monitor must know, and then the local accessors within one of them,
    /// each with the place of its offset in the argument block.
    pub(super) fn announcements(&self, order: &[Block]) -> Vec<(Object, Option<u32>)> {
        let is_seen = |&object: &Object| {
            let is_shared = matches!(self.variable(object).home, Home::Local | Home::Global);
            is_shared || self.roots.escapes(Root::Object(object))
        };
        let mut all: Vec<_> =
            self.kernel.objects.keys().filter(is_seen).map(|it| (it, None)).collect();
        for &value in order.iter().flat_map(|&block| &self.b.function[block].insts) {
            let part = self.accessor(value).map(|(object, offset)| (object, Some(offset)));
            all.extend(part.filter(|part| !all.contains(part)));
        }
        all
    }

    fn accessor(&self, pointer: Value) -> Option<(Object, u32)> {
        let function = &self.b.function;
        let (Op::PtrAdd, &[base, offset]) = (&function[pointer].op, &function[pointer].args[..])
        else {
            return None;
        };
        let offset = Some(&function[offset]).filter(|it| it.op == Op::Cast(CastOp::ZExt))?.args[0];
        let (&Op::Address(object), &Op::Argument(at)) = (&function[base].op, &function[offset].op)
        else {
            return None;
        };
        (self.kernel.objects[object].name == ALL_ACCESSORS).then_some((object, at))
    }

    pub(super) fn announce(&mut self, object: Object, part: Option<u32>) {
        let (mut variable, mut address) = (self.variable(object), self.address_of(object));
        if let Some(at) = part {
            let offset = self.b.emit(Op::Argument(at), Type::I32, &[]);
            let offset = self.b.cast(CastOp::ZExt, offset, Type::I64);
            (variable.extent, address) =
                (Extent::Part, self.b.binary(BinaryOp::Add, address, offset));
        }
        let mut operands = vec![address];
        if variable.home == Home::Private {
            let twin = self.twin(object);
            operands.push(self.address_of(twin));
        }
        self.call(Action::Announce(variable), &operands);
    }

    fn address_of(&mut self, object: Object) -> Value {
        let pointer = self.b.emit(Op::Address(object), Type::PTR, &[]);
        self.b.cast(CastOp::PtrToInt, pointer, Type::I64)
    }

    pub(super) fn twin(&mut self, object: Object) -> Object {
        let objects = &mut self.kernel.objects;
        *self.twins[object].get_or_insert_with(|| objects.push(objects[object].clone()))
    }

    pub(super) fn add_companion_param(&mut self, block: Block, param: Value) {
        if self.b.ty(param) == Type::PTR {
            self.companions[param] = Some(self.b.function.add_param(block, Type::I64));
        }
    }

    pub(super) fn derive_companion(&mut self, value: Value) {
        let inst = self.b.function[value].clone();
        if inst.ty != Type::PTR {
            return;
        }
        let is_own = self.own_object(value).is_some();
        self.companions[value] = Some(match inst.op {
            Op::Address(_) if is_own => self.b.int(Type::I64, 0),
            Op::PtrAdd if is_own => {
                let offset = self.companion_for(value, inst.args[0]);
                self.sum(offset, inst.args[1])
            }
            Op::PtrAdd if self.accessor(value).is_none() => self.companion_for(value, inst.args[0]),
            Op::Select => {
                let [x, y] = [1, 2].map(|index| self.companion_for(value, inst.args[index]));
                self.b.select(inst.args[0], x, y)
            }
            _ => self.b.cast(CastOp::PtrToInt, value, Type::I64),
        });
    }

    /// `x + y`, as a constant if both are.
    pub(super) fn sum(&mut self, x: Value, y: Value) -> Value {
        match [x, y].map(|term| self.b.function.as_constant(term)) {
            [Some(x), Some(y)] => self.b.function.constant(Type::I64, x + y),
            [_, Some(0)] => x,
            _ => self.b.binary(BinaryOp::Add, x, y),
        }
    }

    /// The companion of `source`, in the form that `pointer` has.
    pub(super) fn companion_for(&mut self, pointer: Value, source: Value) -> Value {
        match (self.own_object(pointer), self.own_object(source), self.companions[source]) {
            (Some(_), Some(_), Some(companion)) | (None, None, Some(companion)) => companion,
            (Some(_), ..) => self.b.int(Type::I64, FAR),
            (None, Some(object), _) => self.address_of(object),
            (None, None, None) => self.b.cast(CastOp::PtrToInt, source, Type::I64),
        }
    }
}
