//! Sums of multiples, in which addresses are compared and simplified.

use lockstep_ir::Value;
use smallvec::{SmallVec, smallvec};

/// `constant + Σ term × factor`, as far as its low bits go. Accesses with equal terms are neighbours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sum {
    /// In the order of their values. No factor is zero.
    pub terms: SmallVec<[(Value, i64); 3]>,
    pub constant: i64,
    /// How many low bits it gives: from 32 to 64. The numbers are wrapped to that width.
    bits: u32,
}

impl Sum {
    pub fn constant(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant, bits: 64 }
    }

    pub fn term(value: Value) -> Self {
        Self { terms: smallvec![(value, 1)], constant: 0, bits: 64 }
    }

    /// The same, of which no more than the low `bits` are known.
    pub fn truncated(mut self, bits: u32) -> Self {
        self.bits = self.bits.min(bits);
        let unused = 64 - self.bits;
        let wrapped = |number: i64| number << unused >> unused;
        self.constant = wrapped(self.constant);
        for (_, factor) in &mut self.terms {
            *factor = wrapped(*factor);
        }
        self.terms.retain(|&mut (_, factor)| factor != 0);
        self
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.constant = self.constant.wrapping_add(other.constant);
        for &(value, factor) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(factor),
                Err(index) => self.terms.insert(index, (value, factor)),
            }
        }
        self.truncated(other.bits)
    }

    /// Each factor of two makes one more bit known.
    pub fn times(mut self, factor: i64) -> Self {
        self.constant = self.constant.wrapping_mul(factor);
        for (_, own) in &mut self.terms {
            *own = own.wrapping_mul(factor);
        }
        self.bits = (self.bits + factor.trailing_zeros()).min(64);
        self.truncated(64)
    }

    /// `self >> count`, if the bits shifted out are plainly zero and enough are left. LLVM writes the
    /// sign extension of a truncation as such a pair of shifts.
    pub fn shifted_down(mut self, count: u32) -> Option<Self> {
        let mut numbers = self.terms.iter().map(|term| term.1).chain([self.constant]);
        if self.bits < count + 32 || numbers.any(|number| number.trailing_zeros() < count) {
            return None;
        }
        self.constant >>= count;
        for (_, factor) in &mut self.terms {
            *factor >>= count;
        }
        self.bits -= count;
        Some(self)
    }

    /// Whether two factors are the same in the bits that count.
    pub fn are_alike(&self, x: i64, y: i64) -> bool {
        x.wrapping_sub(y).trailing_zeros() >= self.bits
    }
}
