//! Tracks undefined bits. The *shadow* of a value is an integer of its size with those bits set.
//!
//! Most values can be shown to be defined, and have none.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{
    BinaryOp, Block, CastOp, Collective, Function, Inst, Kernel, Op, Predicate, Space, Storage,
    Type, Value, reverse_postorder,
};
use lockstep_passes::roots::{Root, Roots};
use lockstep_passes::used_values;

use super::Instrumenter;
use super::roots::shown_name;

/// Keeps the sites of the collectives on shadows apart from the kernel's own.
const SHADOW_SITE: u32 = 1 << 30;

/// The values that may be undefined.
pub struct Suspects {
    /// The names of the variables that may be to blame, up to two.
    causes: SecondaryMap<Value, Option<Vec<String>>>,
    used: SecondaryMap<Value, bool>,
}

impl Suspects {
    pub fn new(function: &Function, kernel: &Kernel, roots: &Roots) -> Self {
        let mut suspects = Self { causes: SecondaryMap::new(), used: used_values(function) };
        let order = reverse_postorder(function);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &order {
                for &value in &function[block].insts {
                    let inst = &function[value];
                    match inst.op {
                        Op::Undefined => {
                            let name = function.names.get(&value).cloned().unwrap_or_default();
                            changed |= suspects.blame(value, vec![name]);
                        }
                        Op::Load(_) | Op::Atomic(..) if has_shadow(inst, kernel, roots) => {
                            let name = match roots.root(inst.args[0]) {
                                Some(Root::Object(object)) => shown_name(&kernel.objects[object]),
                                _ => String::new(),
                            };
                            changed |= suspects.blame(value, vec![name]);
                        }
                        ref op if op.is_pure() || matches!(op, Op::Collective(..)) => {
                            inst.args.iter().for_each(|&arg| changed |= suspects.pass(arg, value));
                        }
                        _ => {}
                    }
                }
                for edge in function[block].terminator.edges() {
                    for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                        changed |= suspects.pass(arg, param);
                    }
                }
            }
        }
        suspects
    }

    fn pass(&mut self, from: Value, to: Value) -> bool {
        self.causes[from].clone().is_some_and(|names| self.blame(to, names))
    }

    /// Says whether that is news.
    fn blame(&mut self, value: Value, names: Vec<String>) -> bool {
        let known = self.causes[value].get_or_insert_default();
        let before = known.len();
        for name in names {
            if known.len() < 2 && !known.contains(&name) {
                known.push(name);
            }
        }
        known.len() > before
    }

    /// The variable that an undefined value comes from, if only one can be to blame.
    pub fn origin(&self, value: Value) -> Option<String> {
        match self.causes[value].as_deref()? {
            [only] if !only.is_empty() => Some(only.clone()),
            _ => None,
        }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.used[value]
    }
}

/// Whether an access may be to private or local memory.
pub fn has_shadow(access: &Inst, kernel: &Kernel, roots: &Roots) -> bool {
    match (roots.root(access.args[0]), &access.op) {
        (Some(Root::Object(object)), _) => matches!(
            kernel.objects[object].storage,
            Storage::Private | Storage::Local | Storage::LocalArgument(_)
        ),
        (None, Op::Load(how) | Op::Store(how)) => !is_global(how.space),
        (None, &Op::Atomic(_, space, ..)) => !is_global(space),
        _ => false,
    }
}

fn is_global(space: Space) -> bool {
    matches!(space, Space::Global | Space::Constant)
}

pub fn shadow_type(ty: Type) -> Type {
    Type::int(ty.bits()).with_len(ty.len)
}

impl Instrumenter<'_> {
    pub(super) fn add_shadow_param(&mut self, block: Block, param: Value) {
        if self.suspects.causes[param].is_some() {
            let ty = shadow_type(self.b.ty(param));
            self.shadows[param] = Some(self.b.function.add_param(block, ty));
        }
    }

    pub(super) fn shadow_or_zero(&mut self, value: Value) -> Value {
        let ty = shadow_type(self.b.ty(value));
        self.shadows[value].unwrap_or_else(|| self.b.int(ty, 0))
    }

    /// Whether any bit of any element is set.
    pub(super) fn any_bit(&mut self, mut bits: Value) -> Value {
        let ty = self.b.ty(bits);
        if ty.is_vector() {
            bits = self.b.emit(Op::Reduce(BinaryOp::Or), ty.element(), &[bits]);
        }
        self.b.compare_int(Predicate::Ne, bits, 0)
    }

    /// Makes each element that has an undefined bit an undefined element of `ty`.
    fn smeared(&mut self, shadow: Value, ty: Type) -> Value {
        let any = self.b.compare_int(Predicate::Ne, shadow, 0);
        self.b.cast(CastOp::SExt, any, ty)
    }

    fn union(&mut self, shadows: &[Value]) -> Value {
        shadows[1..].iter().fold(shadows[0], |all, &next| self.b.binary(BinaryOp::Or, all, next))
    }

    pub(super) fn propagate(&mut self, value: Value) {
        let inst = self.b.function[value].clone();
        if self.suspects.causes[value].is_none() {
            return;
        }
        let ty = shadow_type(inst.ty);
        if inst.op == Op::Undefined {
            let zero = self.b.int(ty, 0);
            self.shadows[value] = Some(self.smeared_constant(ty));
            let cast = if inst.ty == Type::PTR { CastOp::IntToPtr } else { CastOp::Bitcast };
            self.b.function[value] = match ty == inst.ty {
                true => Inst::new(Op::Binary(BinaryOp::Or), ty, &[zero, zero]),
                false => Inst::new(Op::Cast(cast), inst.ty, &[zero]),
            };
            return;
        }
        let shadows: Vec<_> = inst.args.iter().map(|&arg| self.shadow_or_zero(arg)).collect();
        self.shadows[value] = Some(self.rule(&inst, &shadows, ty));
    }

    /// A constant holds 128 bits, and a type may have more.
    fn smeared_constant(&mut self, ty: Type) -> Value {
        let set = self.b.int(Type::BOOL.with_len(ty.len), 1);
        self.b.cast(CastOp::SExt, set, ty)
    }

    fn rule(&mut self, inst: &Inst, shadows: &[Value], ty: Type) -> Value {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
        use CastOp::{Bitcast, IntToPtr, PtrToInt, SExt, Trunc, ZExt};
        let (args, op) = (&inst.args, inst.op.clone());
        match op {
            Op::Build | Op::Splat | Op::Shuffle(_) => self.b.emit(op, ty, shadows),
            Op::Extract => self.b.emit(op, ty, &[shadows[0], args[1]]),
            Op::Insert => self.b.emit(op, ty, &[shadows[0], shadows[1], args[2]]),
            Op::Cast(cast @ (Trunc | ZExt | SExt | Bitcast | PtrToInt | IntToPtr)) => {
                self.b.cast(cast, shadows[0], ty)
            }
            Op::Binary(Xor) => self.union(shadows),
            // A defined bit that decides the result makes it defined.
            Op::Binary(op @ (And | Or)) => {
                let [x, y] = [0, 1].map(|index| {
                    let yields = match op {
                        And => args[index],
                        _ => self.b.binary_int(Xor, args[index], -1),
                    };
                    self.b.binary(Or, yields, shadows[index])
                });
                let (open, any) = (self.b.binary(And, x, y), self.union(shadows));
                self.b.binary(And, open, any)
            }
            Op::Binary(op @ (Shl | LShr | AShr)) => {
                let parts = [self.b.binary(op, shadows[0], args[1]), self.smeared(shadows[1], ty)];
                self.union(&parts)
            }
            // Carries go upward only.
            Op::Binary(Add | Sub | Mul) | Op::PtrAdd => {
                let (any, zero) = (self.union(shadows), self.b.int(ty, 0));
                let above = self.b.binary(Sub, zero, any);
                self.union(&[any, above])
            }
            Op::Select => {
                let (chosen, all) =
                    (self.b.select(args[0], shadows[1], shadows[2]), self.smeared_constant(ty));
                self.b.select(shadows[0], all, chosen)
            }
            Op::Reduce(_) => {
                let any = self.any_bit(shadows[0]);
                self.b.cast(SExt, any, ty)
            }
            Op::Collective(scope, collective, site) => {
                let across = |collective| Op::Collective(scope, collective, site | SHADOW_SITE);
                let or = match collective {
                    Collective::Ballot => return self.b.emit(across(collective), ty, shadows),
                    Collective::Shuffle => {
                        return self.b.emit(across(collective), ty, &[shadows[0], args[1]]);
                    }
                    Collective::Reduce(_) => Collective::Reduce(Or),
                    Collective::InclusiveScan(_) => Collective::InclusiveScan(Or),
                    Collective::ExclusiveScan(_) => Collective::ExclusiveScan(Or),
                };
                let own = self.smeared(shadows[0], ty);
                self.b.emit(across(or), ty, &[own])
            }
            _ => {
                let any = self.union(shadows);
                self.smeared(any, ty)
            }
        }
    }
}
