//! Tracks undefined bits. The *shadow* of a value is an integer of its size with those bits set.
//!
//! A value that is shown to be defined has none.

use lockstep_ir::{BinaryOp, Block, CastOp, Collective, Inst, Op, Predicate, Scope, Type, Value};

use super::Instrumenter;

/// These keep the sites of the checker's own collectives apart from the kernel's.
const SHADOW_SITE: u32 = 1 << 30;
const PRESENCE_SITE: u32 = 1 << 29;

pub fn shadow_type(ty: Type) -> Type {
    Type::int(ty.bits()).with_len(ty.len)
}

impl Instrumenter<'_> {
    pub(super) fn add_shadow_param(&mut self, block: Block, param: Value) {
        if self.suspects.has(param) {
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
        if !self.suspects.has(value) {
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

    /// Whether the sub-group has no active work-item with this index.
    fn is_absent(&mut self, index: Value, site: u32) -> Value {
        let ballot = Op::Collective(Scope::SubGroup, Collective::Ballot, site | PRESENCE_SITE);
        let (everyone, lane) = (self.b.int(Type::BOOL, 1), self.b.resize(index, Type::I64));
        let active = self.b.emit(ballot, Type::I64, &[everyone]);
        let shifted = self.b.binary(BinaryOp::LShr, active, lane);
        let bit = self.b.binary_int(BinaryOp::And, shifted, 1);
        let is_inactive = self.b.compare_int(Predicate::Eq, bit, 0);
        let is_outside = self.b.compare_int(Predicate::UGe, index, self.kernel.sub_group_size);
        self.b.binary(BinaryOp::Or, is_inactive, is_outside)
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
                    Collective::TileProduct => unreachable!("only GPUs have tensor cores"),
                    Collective::Ballot => return self.b.emit(across(collective), ty, shadows),
                    Collective::Shuffle => {
                        let moved = self.b.emit(across(collective), ty, &[shadows[0], args[1]]);
                        if scope != Scope::SubGroup {
                            return moved;
                        }
                        let is_absent = self.is_absent(args[1], site);
                        let missing = self.b.cast(SExt, is_absent, ty);
                        return self.union(&[moved, missing]);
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
