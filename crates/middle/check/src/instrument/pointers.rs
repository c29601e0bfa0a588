//! Follows each pointer from where it starts, so that an access is judged by the object that it
//! was meant for and not by the one that it hits.
//!
//! A pointer has an `i64` for a *companion*. If its origin is known, that is its offset from there.
//! Otherwise it is the address that the pointer started from.

use lockstep_ir::{BinaryOp, Block, CastOp, Object, Odds, Op, Predicate, Storage, Type, Value};
use lockstep_passes::roots::Root;

use super::Instrumenter;
use super::origins::{Origin, shown_name};
use crate::site::{Action, Extent, Field, Home, Source, Variable, Window};

/// The offset of a null pointer from any object.
const FAR: i64 = i64::MIN / 2;

impl Instrumenter<'_> {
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

    /// Tells the monitor where the objects are that it must know.
    pub(super) fn announce_variables(&mut self) {
        let (mut own, mut shared) = (Vec::new(), Vec::new());
        for object in self.kernel.objects.keys() {
            let escapes = self.origins.roots.escapes(Root::Object(object));
            match self.variable(object).home {
                Home::Private if escapes => own.push(object),
                Home::Constant if escapes => shared.push(object),
                Home::Local | Home::Global => shared.push(object),
                Home::Private | Home::Constant => {}
            }
        }
        if !shared.is_empty() {
            let id = self.local_linear_id();
            let is_first = self.b.compare_int(Predicate::Eq, id, 0);
            self.when(is_first, Odds::Rare, |this| shared.iter().for_each(|&it| this.announce(it)));
        }
        own.into_iter().for_each(|object| self.announce(object));
        for accessor in self.origins.accessors.clone() {
            self.window(accessor);
        }
    }

    fn announce(&mut self, object: Object) {
        let (variable, address) = (self.variable(object), self.address_of(object));
        match variable.home {
            Home::Local => {
                self.locals.push(object);
                self.sites.locals.push(variable);
                self.call(Action::AnnounceLocal(self.locals.len() - 1), &[address])
            }
            Home::Private => {
                let twin = self.twin(object);
                let shadow = self.address_of(twin);
                self.call(Action::Announce(variable), &[address, shadow])
            }
            Home::Global | Home::Constant => self.call(Action::Announce(variable), &[address]),
        };
    }

    /// The number of the window on a buffer or on local memory.
    pub(super) fn window(&mut self, origin: Origin) -> usize {
        if let Some(known) = self.windows.iter().position(|&it| it == origin) {
            return known;
        }
        let source = match origin {
            Origin::Local(object, part) => {
                Source::Local { number: self.locals.partition_point(|&it| it < object), part }
            }
            Origin::Buffer(offset) => {
                let function = &self.b.function;
                let mut names = function.names.iter();
                let named = names.find(|&(&value, _)| function[value].op == Op::Argument(offset));
                Source::Buffer { offset, name: named.map(|it| it.1.clone()).unwrap_or_default() }
            }
            Origin::Own(_) => unreachable!("a work-item judges its own objects alone"),
        };
        self.windows.push(origin);
        self.sites.windows.push(Window {
            source,
            reads: false,
            writes: false,
            quiet: Default::default(),
            patterns: Vec::new(),
        });
        self.windows.len() - 1
    }

    pub(super) fn field(&mut self, window: usize, field: Field, ty: Type) -> Value {
        self.b.emit(Op::Argument(self.sites.place_of(window, field)), ty, &[])
    }

    fn address_of(&mut self, object: Object) -> Value {
        let pointer = self.b.emit(Op::Address(object), Type::PTR, &[]);
        self.b.cast(CastOp::PtrToInt, pointer, Type::I64)
    }

    fn start_of(&mut self, origin: Origin) -> Value {
        match origin {
            Origin::Own(object) | Origin::Local(object, None) => self.address_of(object),
            Origin::Local(object, Some(at)) => {
                let offset = self.b.emit(Op::Argument(at), Type::I32, &[]);
                let (start, offset) = (self.address_of(object), self.b.resize(offset, Type::I64));
                self.b.binary(BinaryOp::Add, start, offset)
            }
            Origin::Buffer(at) => {
                let pointer = self.b.emit(Op::Argument(at), Type::PTR, &[]);
                self.b.cast(CastOp::PtrToInt, pointer, Type::I64)
            }
        }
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
        let is_known = self.origins.of(value).is_some();
        let steps = inst.op == Op::PtrAdd
            && !self.origins.is_start_of_accessors(&self.b.function[inst.args[0]].op);
        self.companions[value] = Some(match inst.op {
            Op::Select => {
                let [x, y] = [1, 2].map(|index| self.companion_for(value, inst.args[index]));
                self.b.select(inst.args[0], x, y)
            }
            _ if steps && is_known => {
                let offset = self.companion_for(value, inst.args[0]);
                self.sum(offset, inst.args[1])
            }
            _ if steps => self.companion_for(value, inst.args[0]),
            _ if is_known => self.b.int(Type::I64, 0),
            _ => self.b.cast(CastOp::PtrToInt, value, Type::I64),
        });
    }

    /// `x + y`, as a constant if both are.
    pub(super) fn sum(&mut self, x: Value, y: Value) -> Value {
        match [x, y].map(|term| self.b.function.as_constant(term)) {
            [Some(x), Some(y)] => self.b.int(Type::I64, (x as i64).wrapping_add(y as i64)),
            [_, Some(0)] => x,
            [Some(0), _] => y,
            _ => self.b.binary(BinaryOp::Add, x, y),
        }
    }

    /// The companion of `source`, in the form that `pointer` has.
    pub(super) fn companion_for(&mut self, pointer: Value, source: Value) -> Value {
        match (self.origins.of(pointer), self.origins.of(source), self.companions[source]) {
            (Some(_), Some(_), Some(companion)) | (None, None, Some(companion)) => companion,
            (Some(_), ..) => self.b.int(Type::I64, FAR),
            (None, Some(origin), _) => self.start_of(origin),
            (None, None, None) => self.b.cast(CastOp::PtrToInt, source, Type::I64),
        }
    }
}
