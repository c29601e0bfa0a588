//! Sums of multiples, in which addresses are compared and simplified.

use lockstep_ir::{BinaryOp, Builder, CastOp, Function, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// A longer sum is computed, and is then a single term.
const MAX_TERMS: usize = 6;

/// The low 32 bits of `constant + Σ value × factor`. Accesses with equal terms are neighbours.
#[derive(Clone, Default)]
pub struct Low {
    /// In the order of their values, which is about the order in which they become known.
    terms: SmallVec<[(Value, i32); 3]>,
    pub constant: i32,
}

impl Low {
    /// An integer of at least 32 bits.
    pub fn of(value: Value) -> Self {
        Self { terms: smallvec![(value, 1)], constant: 0 }
    }

    pub fn constant(constant: i32) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn times(mut self, factor: i32) -> Self {
        self.terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_mul(factor));
        self.terms.retain(|term| term.1 != 0);
        Self { constant: self.constant.wrapping_mul(factor), ..self }
    }

    pub fn plus(mut self, b: &mut Builder, other: Self) -> Self {
        self.constant = self.constant.wrapping_add(other.constant);
        other.terms.into_iter().for_each(|(value, factor)| self.add_term(value, factor));
        self.undo_division(b);
        if self.terms.len() > MAX_TERMS {
            self.terms = smallvec![(self.variable_part(b), 1)];
        }
        self
    }

    fn add_term(&mut self, value: Value, factor: i32) {
        match self.terms.binary_search_by_key(&value, |term| term.0) {
            Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(factor),
            Err(index) => self.terms.insert(index, (value, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    /// `x / n * n + x % n` is `x`: an id that was split into a row and a column is whole again.
    fn undo_division(&mut self, b: &mut Builder) {
        for (remainder, factor) in self.terms.clone() {
            let Some((op, x, divisor)) = division(b.function, remainder) else { continue };
            let op = match op {
                BinaryOp::URem => BinaryOp::UDiv,
                BinaryOp::SRem if b.ty(x).bits() >= 32 => BinaryOp::SDiv,
                _ => continue,
            };
            let whole = factor.wrapping_mul(divisor as i32);
            let is_quotient = |term: &&(Value, i32)| {
                term.1 == whole && division(b.function, term.0) == Some((op, x, divisor))
            };
            if let Some(&(quotient, _)) = self.terms.iter().find(is_quotient) {
                self.terms.retain(|term| term.0 != quotient && term.0 != remainder);
                self.add_term(b.resize(x, Type::I32), factor);
                return;
            }
        }
    }

    /// The sum without its constant.
    pub fn variable_part(&self, b: &mut Builder) -> Value {
        let shift = self.terms.iter().map(|term| term.1.trailing_zeros()).min().unwrap_or(0);
        let mut sum = None;
        for &(value, factor) in &self.terms {
            let low = b.resize(value, Type::I32);
            let term = b.binary_int(BinaryOp::Mul, low, factor >> shift);
            sum = Some(sum.map_or(term, |sum| b.binary(BinaryOp::Add, sum, term)));
        }
        match sum {
            Some(sum) => b.binary_int(BinaryOp::Shl, sum, shift),
            None => b.int(Type::I32, 0),
        }
    }

    pub fn value(&self, b: &mut Builder) -> Value {
        let variable = self.variable_part(b);
        b.binary_int(BinaryOp::Add, variable, self.constant)
    }
}

/// The operation, the dividend and the positive constant divisor, if the value may be a division.
fn division(function: &Function, mut value: Value) -> Option<(BinaryOp, Value, u32)> {
    if function[value].op == Op::Cast(CastOp::ZExt) {
        value = function[value].args[0];
    }
    let inst = &function[value];
    let Op::Binary(op) = inst.op else { return None };
    let divisor = function.as_constant(inst.args[1]).filter(|bits| (1..1 << 31).contains(bits))?;
    Some((op, inst.args[0], divisor as u32))
}
