//! Guards loads, stores and atomic operations, and repeats them on the shadow of their memory.

use lockstep_ir::{
    Access, AtomicOp, BinaryOp, CastOp, Edge, Inst, Object, Op, Predicate, Space, Type, Value,
};
use lockstep_passes::bits::Bits;
use lockstep_passes::roots::Root;

use super::shadow::{has_shadow, shadow_type};
use super::{Instrumenter, ordering};
use crate::site::{self, Action, Home, Target};

/// An access, whatever its instruction.
struct Transfer {
    inst: Inst,
    /// What it moves.
    ty: Type,
    offset: Value,
    stored: Option<Value>,
    is_used: bool,
}

/// Whether an access may go ahead, unless it surely may, and where its shadow is.
type Verdict = (Option<Value>, Option<Value>);

impl Instrumenter<'_> {
    pub(super) fn access(&mut self, value: Value) {
        let inst = self.b.function[value].clone();
        let (offset, stored) = match inst.op {
            Op::Atomic(..) => (self.b.int(Type::I64, 0), inst.args[1..].last().copied()),
            _ => (self.b.cast(CastOp::SExt, inst.args[1], Type::I64), inst.args.get(2).copied()),
        };
        let (pointer, ty) = (inst.args[0], stored.map_or(inst.ty, |stored| self.b.ty(stored)));
        let transfer = Transfer { inst, ty, offset, stored, is_used: self.suspects.is_used(value) };
        self.require_defined(pointer, false);
        let (is_allowed, shadow) = match self.own_object(pointer) {
            Some(object) => self.judge_alone(&transfer, object),
            None => self.ask_monitor(&transfer),
        };

        // The value becomes a parameter of the block where the two ways meet.
        let (then, after) = (self.b.function.add_block(), self.b.function.add_block());
        let result = transfer.inst.ty;
        let gives_shadow = shadow.is_some() && result != Type::VOID;
        let types =
            [(result != Type::VOID).then_some(result), gives_shadow.then(|| shadow_type(result))];
        let zeros = types.iter().flatten().map(|&ty| self.b.int(ty, 0)).collect();
        match is_allowed {
            Some(bit) => self.b.branch(bit, then, Edge { target: after, args: zeros }),
            None => self.b.jump(then),
        }
        self.b.block = then;
        let mut op = transfer.inst.op.clone();
        if let Op::Load(access) | Op::Store(access) = &mut op {
            access.volatile = false;
        }
        let done = self.b.emit(op, result, &transfer.inst.args);
        let undefined = shadow.and_then(|shadow| self.repeat_on(shadow, &transfer));
        let args = types[0].map(|_| done).into_iter().chain(undefined).collect();
        self.b.jump(Edge { target: after, args });
        self.b.block = after;
        if result != Type::VOID {
            self.b.function[value] =
                Inst { location: self.b.location, ..Inst::new(Op::Param, result, &[]) };
            self.b.function[after].params.push(value);
            self.shadows[value] = types[1].map(|ty| self.b.function.add_param(after, ty));
        }
    }

    fn judge_alone(&mut self, transfer: &Transfer, object: Object) -> Verdict {
        let pointer = transfer.inst.args[0];
        let within = self.companion_for(pointer, pointer);
        let offset = self.sum(within, transfer.offset);
        let (variable, size) = (self.variable(object), transfer.ty.size());
        let shadow = (variable.home == Home::Private).then(|| {
            let twin = self.twin(object);
            let start = self.b.emit(Op::Address(twin), Type::PTR, &[]);
            self.b.ptr_add(start, offset)
        });
        let starts = (self.kernel.objects[object].size + 1).saturating_sub(size);
        if self.b.function.as_constant(offset).is_some_and(|offset| offset < starts.into()) {
            return (None, shadow);
        }
        let [fits, misses] =
            [Predicate::ULt, Predicate::UGe].map(|test| self.b.compare_int(test, offset, starts));
        let writes = transfer.stored.is_some();
        self.call_if(misses, Action::Outside { variable, size, writes }, &[offset]);
        (Some(fits), shadow)
    }

    fn ask_monitor(&mut self, transfer: &Transfer) -> Verdict {
        let (inst, pointer) = (&transfer.inst, transfer.inst.args[0]);
        let start = self.b.cast(CastOp::PtrToInt, pointer, Type::I64);
        let mut operands =
            vec![self.sum(start, transfer.offset), self.companion_for(pointer, pointer)];
        if let Some(stored) = transfer.stored {
            let bits = Type::int(8 * transfer.ty.size().min(8) as u32);
            let first = self.first_bytes(stored, bits);
            let is_undefined = self.stores_undefined(inst, stored);
            operands.extend([first, is_undefined].map(|it| self.b.resize(it, Type::I64)));
        }
        let ordering = match inst.op {
            Op::Atomic(op, _, order, scope) => {
                // OpenCL 1 has no way to acquire, so its programs go by what an update answers.
                let is_heeded = op != AtomicOp::Load && transfer.is_used;
                let asked = ordering(order, scope);
                Some(site::Ordering { acquires: asked.acquires || is_heeded, ..asked })
            }
            _ => None,
        };
        let access = site::Access {
            size: transfer.ty.size(),
            writes: transfer.stored.is_some(),
            ordering,
            target: self.target(pointer),
            origin: transfer.stored.and_then(|stored| self.suspects.origin(stored)),
        };
        let answer = self.call(Action::Access(access), &operands);
        let shadow = has_shadow(inst, self.kernel, &self.roots)
            .then(|| self.b.cast(CastOp::IntToPtr, answer, Type::PTR));
        (Some(self.b.compare_int(Predicate::Ne, answer, 0)), shadow)
    }

    fn target(&mut self, pointer: Value) -> Target {
        match self.roots.root(pointer) {
            Some(Root::Buffer(offset)) => {
                let function = &self.b.function;
                let mut names = function.names.iter();
                let named = names.find(|&(&value, _)| function[value].op == Op::Argument(offset));
                if self.sites.pointers.iter().all(|known| known.0 != offset) {
                    let name = named.map(|(_, name)| name.clone()).unwrap_or_default();
                    self.sites.pointers.push((offset, name));
                }
                Target::Buffer(offset)
            }
            Some(Root::Object(object)) if self.variable(object).home == Home::Local => Target::Own,
            _ => Target::Unknown,
        }
    }

    fn first_bytes(&mut self, value: Value, bits: Type) -> Value {
        let ty = self.b.ty(value);
        if !ty.bits().is_multiple_of(8) {
            return self.b.int(bits, 0);
        }
        let count = ty.len.min(bits.bits().div_ceil(ty.bits()));
        let elements: Vec<_> = (0..count).map(|index| self.b.extract(value, index)).collect();
        Bits::of(&elements, ty.bits()).read(&mut self.b, 0, bits)
    }

    /// A copy of a structure takes its padding along, so it counts only if nothing is defined.
    fn stores_undefined(&mut self, inst: &Inst, stored: Value) -> Value {
        match (self.shadows[stored], &inst.op) {
            (None, _) => self.b.int(Type::BOOL, 0),
            (Some(shadow), Op::Store(Access { volatile: false, .. })) => {
                let defined = self.b.binary_int(BinaryOp::Xor, shadow, -1);
                let some = self.any_bit(defined);
                self.b.binary_int(BinaryOp::Xor, some, 1)
            }
            (Some(shadow), _) => self.any_bit(shadow),
        }
    }

    /// Does to the shadow what the access does to memory, and gives the shadow of its result.
    fn repeat_on(&mut self, shadow: Value, transfer: &Transfer) -> Option<Value> {
        let (ty, zero) = (shadow_type(transfer.ty), self.b.int(Type::I64, 0));
        let align = match transfer.inst.op {
            Op::Load(access) | Op::Store(access) => access.align,
            _ => ty.size() as u32,
        };
        // The monitor's shadows are not aligned.
        let align = if self.own_object(transfer.inst.args[0]).is_some() { align } else { 1 };
        let access = Access { space: Space::Generic, align, volatile: false };
        let old = (transfer.inst.ty != Type::VOID)
            .then(|| self.b.emit(Op::Load(access), ty, &[shadow, zero]));
        if let Some(stored) = transfer.stored {
            let mut new = self.shadow_or_zero(stored);
            if let (Some(old), Op::Atomic(AtomicOp::Update(_) | AtomicOp::CompareExchange, ..)) =
                (old, &transfer.inst.op)
            {
                new = self.b.binary(BinaryOp::Or, old, new);
            }
            self.b.emit(Op::Store(access), Type::VOID, &[shadow, zero, new]);
        }
        old
    }
}
