//! What became of the user's code, in words for the user.

use std::fmt;

use lockstep_ir::Location;

/// A decision about one operation, in the body that runs most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remark {
    /// Where the operation is, if the source says.
    pub location: Option<Location>,
    /// What was decided.
    pub finding: Finding,
}

/// How an operation is carried out.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Access {
        stores: bool,
        masked: bool,
        pattern: Pattern,
    },
    /// A group barrier or collective, and how many values each work-item saves across it.
    Barrier {
        saved: usize,
        only_first: bool,
    },
    DivergentBranch {
        leaves_loop: bool,
    },
    /// A loop in which a lane that has left takes the next work-item.
    Refill,
    /// A loop with a copy for the turns that all lanes take.
    UnmaskedTurns,
    /// A load at one of two contiguous addresses.
    BothSides,
    PlainAtomic,
    FoldedAtomic,
    /// One lane after the other.
    Scalarized(&'static str),
}

/// How the lanes of an access lie, which sums up its plan.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Uniform,
    Contiguous,
    /// Contiguous whenever a test at run time says so.
    UsuallyContiguous,
    Interleaved,
    Permuted,
    Table,
    /// Each lane moves this many bytes in one piece.
    Transposed(u64),
    Apart(Cause),
}

/// Why lanes are not neighbours.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Stride(i64),
    Data,
    Path,
    UnknownFactor,
    Arithmetic,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Access { stores, masked, pattern } => {
                let [access, apart] =
                    if stores { ["store", "scatter"] } else { ["load", "gather"] };
                match pattern {
                    Pattern::Uniform => write!(f, "uniform {access}: one for all lanes"),
                    Pattern::Contiguous => write!(f, "contiguous {access}"),
                    Pattern::UsuallyContiguous => write!(
                        f,
                        "contiguous {access}, behind a test for an edge within the vector"
                    ),
                    Pattern::Interleaved => {
                        write!(f, "interleaved {access}: whole vectors and shuffles")
                    }
                    Pattern::Permuted => write!(
                        f,
                        "permuted {access}, where the lanes lie close together; otherwise a {apart}"
                    ),
                    Pattern::Table => write!(f, "table lookup: the whole table, and permutations"),
                    Pattern::Transposed(bytes) => {
                        write!(f, "transposed {access}: {bytes} bytes a lane, and shuffles")
                    }
                    Pattern::Apart(cause) => write!(f, "{apart}: {cause}"),
                }?;
                f.write_str(if masked { " (masked)" } else { "" })
            }
            Self::Barrier { saved, only_first } => {
                write!(
                    f,
                    "barrier kept: each work-item saves {saved} value{}",
                    if saved == 1 { "" } else { "s" }
                )?;
                f.write_str(if only_first {
                    "; after it, only the first vectors of a row run"
                } else {
                    ""
                })
            }
            Self::DivergentBranch { leaves_loop: true } => {
                f.write_str("divergent loop: it runs until the last lane has left")
            }
            Self::DivergentBranch { .. } => {
                f.write_str("divergent branch: each side runs under a mask, if a lane takes it")
            }
            Self::Refill => f.write_str("a lane that leaves the loop takes the next work-item"),
            Self::UnmaskedTurns => f.write_str("the loop has no mask until a lane leaves it"),
            Self::BothSides => f.write_str("contiguous load for each side of a choice (masked)"),
            Self::PlainAtomic => {
                f.write_str("atomic made plain: only one thread touches this memory")
            }
            Self::FoldedAtomic => f.write_str("atomic folded: one operation for all lanes"),
            Self::Scalarized(what) => write!(f, "scalarized: {what}"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stride(bytes) => {
                write!(f, "neighbouring work-items are {} bytes apart", bytes.unsigned_abs())
            }
            Self::Data => f.write_str("the address depends on data"),
            Self::Path => f.write_str("the address depends on the path that each work-item took"),
            Self::UnknownFactor => {
                f.write_str("the id is multiplied by a number that is not known yet")
            }
            Self::Arithmetic => f.write_str("the address is not a linear function of the id"),
        }
    }
}
