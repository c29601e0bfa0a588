//! Guards loads, stores and atomic operations, and repeats them on the shadow of their memory.

use lockstep_ir::{
    Access, AtomicOp, BinaryOp, CastOp, Edge, Inst, Object, Odds, Op, Predicate, Space, Storage,
    Type, Value,
};
use lockstep_passes::bits::Bits;
use lockstep_passes::roots::Root;

use super::Instrumenter;
use super::origins::{Origin, space_of};
use super::shadow::shadow_type;
use super::suspects::has_shadow;
use crate::site::{self, Action, Answer, Field, Home, Quiet, Target};

/// Later places of a window share the last one's mark.
const MAX_QUIET_PLACES: usize = 40;
/// A longer vector is set or unset as a whole.
const MAX_PARTS: u32 = 32;
const EACH_BYTE: i64 = 0x0101_0101_0101_0101;

/// An access, whatever its instruction.
struct Transfer {
    value: Value,
    inst: Inst,
    /// What it moves.
    ty: Type,
    offset: Value,
    stored: Option<Value>,
}

/// What is to be done about an access.
#[derive(Default)]
struct Verdict {
    /// Absent if it surely is.
    is_allowed: Option<Value>,
    /// The base and the offset of its shadow.
    shadow: Option<[Value; 2]>,
    /// For a load of global memory, a bit for each element that was never set.
    unset: Option<Value>,
    /// The window and the offset at which it leaves its mark.
    mark: Option<(usize, Value)>,
    /// Its site, if it may be to global memory.
    global_site: Option<usize>,
}

impl Instrumenter<'_> {
    pub(super) fn access(&mut self, value: Value) {
        let inst = self.b.function[value].clone();
        let (offset, stored) = match inst.op {
            Op::Atomic(..) => (self.b.int(Type::I64, 0), inst.args[1..].last().copied()),
            _ => (self.b.cast(CastOp::SExt, inst.args[1], Type::I64), inst.args.get(2).copied()),
        };
        let (pointer, ty) = (inst.args[0], stored.map_or(inst.ty, |stored| self.b.ty(stored)));
        let transfer = Transfer { value, inst, ty, offset, stored };
        self.require_defined(pointer, false);
        let verdict = match self.origins.of(pointer) {
            Some(Origin::Own(object)) => self.judge_alone(&transfer, object),
            Some(origin) => self.judge_by_window(&transfer, origin),
            None => self.judge_by_monitor(&transfer),
        };
        self.carry_out(&transfer, &verdict);
    }

    /// The value becomes a parameter of the block where the two ways meet.
    fn carry_out(&mut self, transfer: &Transfer, verdict: &Verdict) {
        let (then, after) = (self.b.function.add_block(), self.b.function.add_block());
        let (value, result) = (transfer.value, transfer.inst.ty);
        let gives_shadow = verdict.shadow.is_some() && result != Type::VOID;
        let types =
            [(result != Type::VOID).then_some(result), gives_shadow.then(|| shadow_type(result))];
        let zeros = types.iter().flatten().map(|&ty| self.b.int(ty, 0)).collect();
        match verdict.is_allowed {
            Some(bit) => self.b.branch(bit, then, Edge { target: after, args: zeros }),
            None => self.b.jump(then),
        }
        self.b.block = then;
        let mut op = transfer.inst.op.clone();
        if let Op::Load(access) | Op::Store(access) = &mut op {
            access.volatile = false;
        }
        let done = self.b.emit(op, result, &transfer.inst.args);
        let undefined = verdict.shadow.and_then(|shadow| self.repeat_on(shadow, transfer));
        if let Some((window, offset)) = verdict.mark {
            self.leave_mark(window, offset, transfer);
        }
        if let Some(site) = verdict.global_site {
            self.require_stored_defined(transfer, site);
        }
        let args = types[0].map(|_| done).into_iter().chain(undefined).collect();
        self.b.jump(Edge { target: after, args });
        self.b.block = after;
        if result != Type::VOID {
            self.b.function[value] =
                Inst { location: self.b.location, ..Inst::new(Op::Param, result, &[]) };
            self.b.function[after].params.push(value);
            self.shadows[value] = types[1].map(|ty| self.b.function.add_param(after, ty));
        }
        if let Some(unset) = verdict.unset {
            self.shadows[value] = Some(self.b.cast(CastOp::SExt, unset, shadow_type(result)));
        }
    }

    /// From the start of its origin.
    fn whole_offset(&mut self, transfer: &Transfer) -> Value {
        let pointer = transfer.inst.args[0];
        let within = self.companion_for(pointer, pointer);
        self.sum(within, transfer.offset)
    }

    fn judge_alone(&mut self, transfer: &Transfer, object: Object) -> Verdict {
        let offset = self.whole_offset(transfer);
        let (variable, size) = (self.variable(object), transfer.ty.size());
        let shadow = (variable.home == Home::Private).then(|| {
            let twin = self.twin(object);
            [self.b.emit(Op::Address(twin), Type::PTR, &[]), offset]
        });
        let starts = (self.kernel.objects[object].size + 1).saturating_sub(size);
        if self.b.function.as_constant(offset).is_some_and(|offset| offset < starts.into()) {
            return Verdict { shadow, ..Verdict::default() };
        }
        let [fits, misses] =
            [Predicate::ULt, Predicate::UGe].map(|test| self.b.compare_int(test, offset, starts));
        let writes = transfer.stored.is_some();
        self.call_if(misses, Action::Outside { variable, size, writes }, &[offset]);
        Verdict { is_allowed: Some(fits), shadow, ..Verdict::default() }
    }

    fn judge_by_window(&mut self, transfer: &Transfer, origin: Origin) -> Verdict {
        let (window, offset) = (self.window(origin), self.whole_offset(transfer));
        let is_local = matches!(origin, Origin::Local(..));
        self.sites.windows[window].writes |= transfer.stored.is_some();
        self.sites.windows[window].reads |= self.reads(transfer);
        let has_whole_bytes = matches!(transfer.ty.bits(), 8 | 16 | 32 | 64);
        let mut verdict = match self.quiet.remove(&transfer.value).filter(|_| has_whole_bytes) {
            Some(pattern) => {
                let (patterns, is_sure) =
                    (&mut self.sites.windows[window].patterns, pattern.is_none());
                patterns.extend(pattern.filter(|pattern| !patterns.contains(pattern)));
                let fits = self.fits_window(window, offset, transfer.ty.size(), is_sure);
                let mark = (!is_local).then_some((window, offset));
                Verdict { mark, ..self.ask_unless(fits, transfer, window) }
            }
            None => self.ask_for_parts(transfer, Target::Window(window)),
        };
        if is_local {
            verdict.shadow = Some([self.field(window, Field::Shadow, Type::PTR), offset]);
            verdict.global_site = None;
        }
        verdict
    }

    /// `is_sure` says that the access is quiet in every launch, if its memory is local.
    fn fits_window(&mut self, window: usize, mut offset: Value, size: u64, is_sure: bool) -> Value {
        let room = match self.windows[window] {
            Origin::Local(object, None)
                if is_sure && self.kernel.objects[object].storage == Storage::Local =>
            {
                self.b.int(Type::I64, self.kernel.objects[object].size)
            }
            _ => self.field(window, Field::Room, Type::I64),
        };
        if let Origin::Buffer(_) = self.windows[window] {
            let before = self.field(window, Field::Before, Type::I64);
            offset = self.sum(offset, before);
        }
        let starts = self.b.binary_int(BinaryOp::USubSat, room, size - 1);
        self.b.compare(Predicate::ULt, offset, starts)
    }

    /// Asks the monitor for the work-items whose bit is clear.
    fn ask_unless(&mut self, fits: Value, transfer: &Transfer, window: usize) -> Verdict {
        let (before, asking, after) =
            (self.b.block, self.b.function.add_block(), self.b.function.add_block());
        self.b.function[asking].odds = Odds::Rare;
        self.b.block = asking;
        let asked = self.ask_for_parts(transfer, Target::Window(window));
        self.b.jump(Edge {
            target: after,
            args: asked.is_allowed.into_iter().chain(asked.unset).collect(),
        });

        self.b.block = before;
        let unset = asked.unset.map(|bits| self.b.ty(bits));
        let mut args = vec![self.b.int(Type::BOOL, 1)];
        args.extend(unset.map(|ty| self.b.int(ty, 0)));
        self.b.branch(fits, Edge { target: after, args }, asking);
        self.b.block = after;
        let is_allowed = Some(self.b.function.add_param(after, Type::BOOL));
        Verdict { is_allowed, unset: unset.map(|ty| self.b.function.add_param(after, ty)), ..asked }
    }

    fn judge_by_monitor(&mut self, transfer: &Transfer) -> Verdict {
        let inst = &transfer.inst;
        let is_own = match self.origins.roots.root(inst.args[0]) {
            Some(Root::Object(object)) => self.variable(object).home == Home::Local,
            _ => matches!(space_of(&inst.op), Some(Space::Local | Space::Private)),
        };
        let target = if is_own { Target::Own } else { Target::Unknown };
        if !has_shadow(inst, self.kernel, &self.origins) {
            return self.ask_for_parts(transfer, target);
        }
        let answer = self.ask(transfer, target, Answer::Shadow);
        Verdict {
            is_allowed: Some(self.b.compare_int(Predicate::Ne, answer, 0)),
            shadow: Some([
                self.b.cast(CastOp::IntToPtr, answer, Type::PTR),
                self.b.int(Type::I64, 0),
            ]),
            global_site: (!is_own).then_some(self.sites.list.len() - 1),
            ..Verdict::default()
        }
    }

    fn ask_for_parts(&mut self, transfer: &Transfer, target: Target) -> Verdict {
        let len = transfer.ty.len;
        let parts = if len > MAX_PARTS || !transfer.ty.bits().is_multiple_of(8) { 1 } else { len };
        let answer = self.ask(transfer, target, Answer::Parts(parts));
        let may_be_unset = self.suspects.has(transfer.value)
            && !has_shadow(&transfer.inst, self.kernel, &self.origins);
        let mut bit = |number: u32| {
            let alone = self.b.binary_int(BinaryOp::And, answer, 1_i64 << number);
            self.b.compare_int(Predicate::Ne, alone, 0)
        };
        let is_allowed = Some(bit(0));
        let bits: Vec<_> = (1..=parts).filter(|_| may_be_unset).map(bit).collect();
        let unset = match bits[..] {
            [] => None,
            [whole] => Some(self.b.splat(whole, len)),
            _ => Some(self.b.build(&bits)),
        };
        let global_site = Some(self.sites.list.len() - 1);
        Verdict { is_allowed, unset, global_site, ..Verdict::default() }
    }

    fn reads(&self, transfer: &Transfer) -> bool {
        !matches!(transfer.inst.op, Op::Store(_)) && !self.survey.overwrites(transfer.value)
    }

    fn address(&mut self, transfer: &Transfer) -> Value {
        let start = self.b.cast(CastOp::PtrToInt, transfer.inst.args[0], Type::I64);
        self.sum(start, transfer.offset)
    }

    fn ask(&mut self, transfer: &Transfer, target: Target, answer: Answer) -> Value {
        let mut operands = vec![self.address(transfer)];
        if let (Some(stored), Op::Store(_)) = (transfer.stored, &transfer.inst.op) {
            let bits = Type::int(8 * transfer.ty.size().min(8) as u32);
            let first = self.first_bytes(stored, bits);
            operands.push(self.b.resize(first, Type::I64));
        }
        if !matches!(target, Target::Window(_)) {
            let pointer = transfer.inst.args[0];
            operands.resize(2, self.b.int(Type::I64, 0));
            operands.push(self.companion_for(pointer, pointer));
        }
        let access = site::Access {
            size: transfer.ty.size(),
            writes: transfer.stored.is_some(),
            reads: self.reads(transfer),
            ordering: self.survey.ordering(transfer.value),
            target,
            answer,
        };
        self.call(Action::Access(access), &operands)
    }

    fn leave_mark(&mut self, window: usize, offset: Value, transfer: &Transfer) {
        let (ty, writes) = (transfer.ty, transfer.stored.is_some());
        let own = Quiet {
            place: self.place(),
            is_atomic: self.survey.ordering(transfer.value).is_some(),
        };
        let list = &mut self.sites.windows[window].quiet[usize::from(writes)];
        let key = |it: &Quiet| (it.place.clone().map(|at| (at.file, at.line)), it.is_atomic);
        let number = list.iter().position(|known| key(known) == key(&own)).unwrap_or_else(|| {
            // The last is shared, and so must not seem to race with an atomic.
            list.push(if list.len() + 1 < MAX_QUIET_PLACES {
                own
            } else {
                Quiet { place: None, is_atomic: true }
            });
            list.truncate(MAX_QUIET_PLACES);
            list.len() - 1
        });
        let [marks, first] = match writes {
            true => [Field::WriteMarks, Field::FirstWriteMark],
            false => [Field::ReadMarks, Field::FirstReadMark],
        };
        let marks = self.field(window, marks, Type::PTR);
        let are_kept = self.b.compare_int(Predicate::Ne, marks, 0);
        self.when(are_kept, Odds::default(), |this| {
            let first = this.field(window, first, Type::I64);
            let mark = this.b.binary_int(BinaryOp::Add, first, number as i64 * EACH_BYTE);
            let mark = this.b.resize(mark, Type::int(ty.bits()));
            let (all, access) = (this.b.splat(mark, ty.len), unaligned());
            this.b.emit(Op::Store(access), Type::VOID, &[marks, offset, all]);
        });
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
    fn require_stored_defined(&mut self, transfer: &Transfer, access: usize) {
        let Some((stored, shadow)) = transfer.stored.and_then(|it| Some((it, self.shadows[it]?)))
        else {
            return;
        };
        let is_undefined = match transfer.inst.op {
            Op::Store(Access { volatile: false, .. }) => {
                let defined = self.b.binary_int(BinaryOp::Xor, shadow, -1);
                let some = self.any_bit(defined);
                self.b.binary_int(BinaryOp::Xor, some, 1)
            }
            _ => self.any_bit(shadow),
        };
        let action = Action::StoresUndefined { blame: self.suspects.blame(stored), access };
        self.when(is_undefined, Odds::Rare, |this| {
            let address = this.address(transfer);
            this.call(action, &[address]);
        });
    }

    /// Does to the shadow what the access does to memory, and gives the shadow of its result.
    fn repeat_on(&mut self, [base, offset]: [Value; 2], transfer: &Transfer) -> Option<Value> {
        let ty = shadow_type(transfer.ty);
        let align = match transfer.inst.op {
            Op::Load(access) | Op::Store(access) => access.align,
            _ => ty.size() as u32,
        };
        let access = match self.origins.of(transfer.inst.args[0]) {
            Some(Origin::Own(_)) => Access { align, ..unaligned() },
            _ => unaligned(),
        };
        let old = (transfer.inst.ty != Type::VOID)
            .then(|| self.b.emit(Op::Load(access), ty, &[base, offset]));
        if let Some(stored) = transfer.stored {
            let mut new = self.shadow_or_zero(stored);
            if let (Some(old), Op::Atomic(AtomicOp::Update(_) | AtomicOp::CompareExchange, ..)) =
                (old, &transfer.inst.op)
            {
                new = self.b.binary(BinaryOp::Or, old, new);
            }
            self.b.emit(Op::Store(access), Type::VOID, &[base, offset, new]);
        }
        old
    }
}

/// For the monitor's own memory.
fn unaligned() -> Access {
    Access { space: Space::Generic, align: 1, volatile: false }
}
