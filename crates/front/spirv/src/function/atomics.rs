//! Atomics, fences and barriers.
//!
//! Unoptimized code passes scopes and semantics as run-time values. An atomic then takes the
//! strongest form. A fence or barrier branches on its scope, which inlining makes constant.

use spirv::{MemorySemantics as Semantics, Op, Scope};

use super::builder::Effects;
use super::{Function, Operation};
use crate::binary::Inst;
use crate::error::{Result, require};
use crate::text::Value;
use crate::types::Type;

#[derive(Clone, Copy, PartialEq)]
struct Order {
    acquire: bool,
    release: bool,
    sequential: bool,
}

impl Order {
    const RELAXED: Self = Self { acquire: false, release: false, sequential: false };

    fn new(semantics: Option<u64>) -> Self {
        let has = |flags: Semantics| semantics.is_none_or(|s| s & u64::from(flags.bits()) != 0);
        Self {
            acquire: has(Semantics::ACQUIRE | Semantics::ACQUIRE_RELEASE),
            release: has(Semantics::RELEASE | Semantics::ACQUIRE_RELEASE),
            sequential: has(Semantics::SEQUENTIALLY_CONSISTENT),
        }
    }

    fn keyword(self) -> &'static str {
        match (self.acquire, self.release) {
            _ if self.sequential => "seq_cst",
            (true, true) => "acq_rel",
            (true, false) => "acquire",
            (false, true) => "release",
            (false, false) => "monotonic",
        }
    }

    fn for_load(self) -> &'static str {
        Self { release: false, ..self }.keyword()
    }

    fn for_store(self) -> &'static str {
        Self { acquire: false, ..self }.keyword()
    }
}

const GROUP_SCOPE: &str = "syncscope(\"workgroup\") ";

fn sync_scope(scope: Option<u64>) -> &'static str {
    match scope.and_then(|scope| Scope::from_u32(scope as u32)) {
        Some(Scope::Device) => "syncscope(\"device\") ",
        Some(Scope::Workgroup) => GROUP_SCOPE,
        Some(Scope::Subgroup | Scope::Invocation) => "syncscope(\"subgroup\") ",
        _ => "",
    }
}

fn atomic_size(ty: &Type) -> Result<u32> {
    let fits = !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64);
    require(fits, "an atomic value must be a scalar of 8, 16, 32 or 64 bits")?;
    Ok(ty.bits() / 8)
}

impl<'m> Function<'_, 'm> {
    pub(super) fn atomic(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, args, .. } = *operation;
        let ty = if op == Op::AtomicFlagTestAndSet { &Type::I32 } else { &operation.ty };
        let (pointer, size) = (self.pointer(args, 0)?, atomic_size(ty)?);
        let (scope, order) = (sync_scope(self.known(args, 1)), Order::new(self.known(args, 2)));
        let name = match op {
            Op::AtomicLoad => {
                let order = order.for_load();
                let load = format_args!("load atomic {ty}, {pointer} {scope}{order}, align {size}");
                return Ok(self.compute(ty, load));
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let (success, failure) =
                    (order.keyword(), Order::new(self.known(args, 3)).for_load());
                let (new, expected) = (self.typed(args, 4, ty)?, self.typed(args, 5, ty)?);
                let (new, expected) = (self.bits_of(&new), self.bits_of(&expected));
                let pair = self.fresh_name();
                self.emit(format_args!(
                    "%{pair} = cmpxchg {pointer}, {expected}, {new} {scope}{success} {failure}"
                ));
                let old = format_args!("extractvalue {{{}, i1}} %{pair}, 0", new.ty);
                let old = self.compute(&new.ty, old);
                return Ok(self.bits_as(&old, ty));
            }
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => "xchg",
            Op::AtomicIAdd | Op::AtomicIIncrement => "add",
            Op::AtomicISub | Op::AtomicIDecrement => "sub",
            Op::AtomicSMin => "min",
            Op::AtomicUMin => "umin",
            Op::AtomicSMax => "max",
            Op::AtomicUMax => "umax",
            Op::AtomicAnd => "and",
            Op::AtomicOr => "or",
            Op::AtomicXor => "xor",
            Op::AtomicFAddEXT => "fadd",
            Op::AtomicFMinEXT => "fmin",
            Op::AtomicFMaxEXT => "fmax",
            _ => return Err(args.unsupported()),
        };
        let fits = if name.starts_with('f') { ty.is_float() } else { ty.is_int() };
        require(fits || name == "xchg", "the operation does not apply to this type")?;
        let value = match op {
            Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet => {
                Value::splat(ty, 1)
            }
            _ => self.typed(args, 3, ty)?,
        };
        let order = order.keyword();
        let old =
            self.compute(ty, format_args!("atomicrmw {name} {pointer}, {value} {scope}{order}"));
        Ok(if op == Op::AtomicFlagTestAndSet { self.compare_with("icmp ne", &old, 0) } else { old })
    }

    pub(super) fn atomic_store(&mut self, inst: Inst<'m>) -> Result<()> {
        let value = if inst.is(Op::AtomicStore) { self.operand(inst, 3)? } else { Value::i32(0) };
        let (pointer, size) = (self.pointer(inst, 0)?, atomic_size(&value.ty)?);
        let scope = sync_scope(self.known(inst, 1));
        let order = Order::new(self.known(inst, 2)).for_store();
        self.emit(format_args!("store atomic {value}, {pointer} {scope}{order}, align {size}"));
        Ok(())
    }

    /// `args` holds a memory scope and semantics.
    pub(super) fn memory_barrier(&mut self, args: Inst<'m>) -> Result<()> {
        let order = Order::new(self.known(args, 1));
        if order == Order::RELAXED {
            return Ok(());
        }
        let fence = |function: &mut Self, scope: &str| {
            Ok(function.compute(&Type::Void, format_args!("fence {scope}{}", order.keyword())))
        };
        if let scope @ Some(_) = self.known(args, 0) {
            return fence(self, sync_scope(scope)).map(drop);
        }
        let scope = self.index(args, 0, 32)?;
        let narrow = self.compare_with("icmp uge", &scope, Scope::Workgroup as u32);
        self.branch_on(&narrow, |f, narrow| fence(f, if narrow { GROUP_SCOPE } else { "" }))
            .map(drop)
    }

    pub(super) fn control_barrier(&mut self, inst: Inst<'m>) -> Result<()> {
        // The barrier itself orders memory among those who meet at it.
        let meeting = self.known(inst, 0);
        let covered = self.known(inst, 1).zip(meeting).is_some_and(|(memory, run)| memory >= run);
        if !covered {
            self.memory_barrier(inst.skip(1))?;
        }
        if meeting == Some(Scope::Invocation as u64) {
            return Ok(());
        }
        if let Some(semantics) = self.known(inst, 2) {
            self.note_fenced(Semantics::from_bits_retain(semantics as u32));
        }
        self.barrier(inst)?;
        if covered { Ok(()) } else { self.memory_barrier(inst.skip(1)) }
    }

    fn note_fenced(&mut self, semantics: Semantics) {
        let global = Semantics::CROSS_WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY;
        let is_local = semantics.contains(Semantics::WORKGROUP_MEMORY);
        let spaces = Value::i32(u32::from(is_local) | u32::from(semantics.intersects(global)) << 1);
        let spaces = self.resize(&spaces, 64, false);
        self.call(&Type::Void, "__lockstep_note_fenced", &[&spaces], Effects::Any);
    }

    /// Waits for the others in the execution scope, which is the first operand.
    pub(super) fn barrier(&mut self, args: Inst<'m>) -> Result<()> {
        let wait = |function: &mut Self, level| {
            Ok(function.call(
                &Type::Void,
                &format!("__lockstep_{level}_barrier"),
                &[],
                Effects::Any,
            ))
        };
        self.at_level(args, wait).map(drop)
    }
}
