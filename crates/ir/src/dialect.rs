//! The subsets of the operations that code has on its way through the vectorizer.

use crate::Op;

/// What a function stands for, and so which operations it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// One work-item's code.
    Item,
    /// The same, or a region of it, in which the work-item may pause.
    Paused,
    /// One thread's code for a range of groups. Its entry block has parameters.
    Group,
}

impl Dialect {
    /// Whether a function of this dialect may hold an operation.
    pub fn has(self, op: &Op) -> bool {
        match op {
            Op::Pause(..) => self == Self::Paused,
            Op::Permute
            | Op::Claim
            | Op::StreamStore(_)
            | Op::MaskedLoad(_)
            | Op::MaskedStore(_)
            | Op::Gather(_)
            | Op::Scatter(_)
            | Op::Call => self == Self::Group,
            Op::Argument(_)
            | Op::Query(_)
            | Op::Barrier(..)
            | Op::Collective(..)
            | Op::Host(_)
            | Op::Check(_)
            | Op::Undefined
            | Op::Get(_)
            | Op::Set(_) => self != Self::Group,
            _ => true,
        }
    }
}
