//! Sets of facts, which a launch is checked against without allocating.

use std::ops::{BitAnd, BitOr};

use cranelift_bitset::ScalarBitSet;

/// Nothing is assumed of further arguments.
pub const MAX_POINTERS: usize = 24;
pub const MAX_SIZES: usize = 12;
pub const MAX_INTEGERS: usize = 42;

/// Something that may be true of a launch. See [`lockstep_ir::Facts`].
#[derive(Clone, Copy)]
pub enum Fact {
    ZeroOffset,
    SmallGrid,
    /// About the pointer with this index.
    Buffer(BufferFact, usize),
    /// The allocation behind the pointer with this index has a certain size. That number, and the
    /// next one's, are kept beside the set.
    Size(usize),
    /// The integer with this index has a certain value.
    Integer(usize),
}

/// What may be true of the allocation behind a pointer.
#[derive(Clone, Copy)]
pub enum BufferFact {
    Small,
    Separate,
    /// It is worth copying, if the kernel allows that.
    Copyable,
}

impl Fact {
    fn bit(self) -> u8 {
        const SIZES: usize = 2 + 3 * MAX_POINTERS;
        const _: () = assert!(SIZES + MAX_SIZES + MAX_INTEGERS <= 128);
        (match self {
            Self::ZeroOffset => 0,
            Self::SmallGrid => 1,
            Self::Buffer(fact, index) => 2 + fact as usize * MAX_POINTERS + index,
            Self::Size(index) => SIZES + index,
            Self::Integer(index) => SIZES + MAX_SIZES + index,
        }) as u8
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FactSet(ScalarBitSet<u128>);

impl FactSet {
    pub const ALL: Self = Self(ScalarBitSet(u128::MAX));

    pub fn from_bits(bits: u128) -> Self {
        Self(ScalarBitSet(bits))
    }

    pub fn bits(self) -> u128 {
        self.0.0
    }

    /// One fact about each pointer.
    pub fn of_every_buffer(fact: BufferFact) -> Self {
        (0..MAX_POINTERS).map(|index| Fact::Buffer(fact, index)).collect()
    }

    pub fn insert_if(&mut self, fact: Fact, holds: bool) {
        if holds {
            self.0.insert(fact.bit());
        }
    }

    pub fn has(self, fact: Fact) -> bool {
        self.0.contains(fact.bit())
    }

    pub fn includes(self, other: Self) -> bool {
        self & other == other
    }

    pub fn without(self, other: Self) -> Self {
        Self(ScalarBitSet(self.0.0 & !other.0.0))
    }
}

impl BitAnd for FactSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(ScalarBitSet(self.0.0 & other.0.0))
    }
}

impl BitOr for FactSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(ScalarBitSet(self.0.0 | other.0.0))
    }
}

impl FromIterator<Fact> for FactSet {
    fn from_iter<I: IntoIterator<Item = Fact>>(facts: I) -> Self {
        let mut set = Self::default();
        facts.into_iter().for_each(|fact| set.insert_if(fact, true));
        set
    }
}
