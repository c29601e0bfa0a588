//! How a value differs between work-items.

use std::ops::{BitAnd, BitOr};

/// How a value differs between the lanes of one vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// Each lane exceeds the one before by this much, wrapping. Zero is uniform.
    Exact(i64),
    /// The same whenever a scalar flag, computed beside the value, is set.
    Likely(i64),
    Varying,
}

impl Stride {
    pub const UNIFORM: Self = Self::Exact(0);

    /// What it is, for sure or likely.
    pub fn amount(self) -> Option<i64> {
        match self {
            Self::Exact(stride) | Self::Likely(stride) => Some(stride),
            Self::Varying => None,
        }
    }

    pub fn is_exact(self) -> bool {
        matches!(self, Self::Exact(_))
    }

    fn join(self, other: Self) -> Self {
        match (self.amount(), other.amount()) {
            _ if self == other => self,
            (Some(x), Some(y)) if x == y => Self::Likely(x),
            _ => Self::Varying,
        }
    }
}

/// The directions in which a value differs between the vectors of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread(u8);

impl Spread {
    pub const NONE: Self = Self(0);
    pub const COLUMNS: Self = Self::along(0);
    pub const ROWS: Self = Self::along(1);
    pub const ALL: Self = Self(7);

    pub const fn along(dim: u8) -> Self {
        Self(1 << dim)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Spread {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Spread {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// All that is known of a value across a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub stride: Stride,
    pub spread: Spread,
    /// This many low bits of the first lane are zero.
    pub zeros: u32,
}

impl Shape {
    /// The same in the whole group.
    pub const SAME: Self = Self::new(Stride::UNIFORM, Spread::NONE);

    pub const fn new(stride: Stride, spread: Spread) -> Self {
        Self { stride, spread, zeros: 0 }
    }

    /// Nothing is known. With one lane, every value is still uniform within its vector.
    pub const fn any(lanes: u32) -> Self {
        Self::new(if lanes == 1 { Stride::UNIFORM } else { Stride::Varying }, Spread::ALL)
    }

    /// The most that is true of both.
    pub fn join(self, other: Self) -> Self {
        Self {
            stride: self.stride.join(other.stride),
            spread: self.spread | other.spread,
            zeros: self.zeros.min(other.zeros),
        }
    }

    /// Whether it is one value in all lanes of vectors that lie apart in these directions.
    pub fn is_uniform_over(self, directions: Spread) -> bool {
        self.stride == Stride::UNIFORM && !self.spread.meets(directions)
    }
}
