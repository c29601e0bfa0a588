//! How much of a kernel's work is written on vectors of its own, such as `float8`.

use lockstep_ir::{Cfg, Function, Op, Type};
use lockstep_passes::loops::Loops;

use crate::Reach;

/// A vector of this size fills a register well enough without help from other work-items.
const WIDE_BYTES: u64 = 32;
/// From this size on, that is at least open.
const USEFUL_BYTES: u64 = 16;

/// The elements of arithmetic, weighted by the loops around them.
#[derive(Clone, Copy, Default)]
pub struct OwnVectors {
    all: f64,
    useful: f64,
    wide: f64,
    exist: bool,
    /// They come from regrouped sums, whose loops may be short, and there are work-items for lanes.
    are_doubtful: bool,
}

impl OwnVectors {
    /// `share` is how many work-items there are for each thread.
    pub fn of(function: &Function, share: Reach) -> Self {
        let exist = function.values.values().any(|inst| inst.ty.is_vector());
        let mut found = Self { exist, ..Self::default() };
        if !exist {
            return found;
        }
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        for &block in &cfg.order {
            let weight = f64::from(loops.weight(block));
            for inst in function[block].insts.iter().map(|&value| &function[value]) {
                if matches!(inst.op, Op::Unary(_) | Op::Binary(_) | Op::Ternary(_)) {
                    found.count(inst.ty, weight);
                }
                found.are_doubtful |= matches!(inst.op, Op::Reduce(_)) && share == Reach::Long;
            }
        }
        found
    }

    fn count(&mut self, ty: Type, weight: f64) {
        let elements = weight * f64::from(ty.len);
        self.all += elements;
        if ty.is_vector() && ty.size() >= USEFUL_BYTES {
            self.useful += elements;
        }
        if ty.is_vector() && ty.size() >= WIDE_BYTES {
            self.wide += elements;
        }
    }

    /// Whether there is any vector at all.
    pub fn exist(self) -> bool {
        self.exist
    }

    /// Whether one work-item at a time may be faster.
    pub fn are_many(self) -> bool {
        self.useful > 0.5 * self.all
    }

    /// Whether the author has vectorized the kernel.
    pub fn are_wide(self) -> bool {
        self.wide > 0.75 * self.all && !self.are_doubtful
    }
}
