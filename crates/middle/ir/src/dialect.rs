//! The subsets of the operations that code has on its way through the vectorizer.

use strum::{Display, EnumString};

use crate::{Op, Type};

/// What a function stands for, and so which operations it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// One work-item's code.
    Item,
    /// The same, or a region of it, in which the work-item may pause and ask about its tile.
    Paused,
    /// A work-item's code within a tile, all of whose work-items take the same branches. Each
    /// access and effect has a mask. Unless it was a masked load, that is set for at least one.
    Masked,
    /// A tile's code, in vectors. Accesses, atomics and collectives are still one operation for each
    /// vector, and its copies follow each other. An id is that of the tile's first work-item.
    Vector,
    /// The same, with only what a processor has in place of those operations.
    Tile,
    /// One thread's code for a range of groups. Its entry block has parameters.
    Group,
}

impl Dialect {
    /// Whether a function of this dialect may hold an operation.
    pub fn has(self, op: &Op) -> bool {
        use Dialect::{Group, Item, Masked, Paused, Tile, Vector};
        let dialects: &[Self] = match op {
            Op::Masked(op, _) => match **op {
                Op::Barrier(..) | Op::Pause(..) | Op::Set(_) | Op::Tile(TileOp::Resume) => {
                    &[Masked]
                }
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) => &[Masked, Vector],
                Op::Collective(..) | Op::Host(_) | Op::Check(_) => &[Masked, Vector],
                _ => &[],
            },
            Op::Barrier(..) | Op::Collective(..) | Op::Host(_) | Op::Check(_) | Op::Undefined => {
                &[Item, Paused]
            }
            Op::Note(_) => &[Item],
            Op::Pause(..) => &[Paused],
            Op::Load(_) | Op::Store(_) => &[Item, Paused, Vector, Tile, Group],
            Op::Atomic(..) => &[Item, Paused, Tile, Group],
            Op::Set(_) => &[Item, Paused, Vector, Tile],
            Op::Argument(_) | Op::Query(_) | Op::Get(_) => &[Item, Paused, Masked, Vector, Tile],
            Op::Tile(TileOp::Retreat) => &[Masked, Vector, Tile],
            Op::Tile(TileOp::Resume) => &[],
            Op::Tile(TileOp::All | TileOp::IsSparse) => &[Paused, Masked],
            Op::Tile(_) => &[Masked],
            Op::MaskedLoad(_) => &[Paused, Tile, Group],
            Op::Ramp(_) | Op::Likely(_) | Op::Word(_) => &[Vector],
            Op::Context(_) => &[Vector, Tile],
            Op::Permute
            | Op::Claim
            | Op::StreamStore(_)
            | Op::MaskedStore(_)
            | Op::Gather(_)
            | Op::Scatter(_)
            | Op::Call => &[Tile, Group],
            _ => return true,
        };
        dialects.contains(&self)
    }
}

/// What the work-items of a tile do together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TileOp {
    /// Whether this lane lies within the group.
    Exists,
    /// Whether this lane waits to run the region, and may.
    Waits,
    /// The lanes of its mask wait no longer.
    Resume,
    /// `[bit]`: whether it is set in any lane.
    Any,
    /// `[bit]`: whether it is set in all. In a work-item's code, that is in all that are active.
    All,
    /// `[mask]`: whether many lanes are idle. A work-item's code leaves the mask out.
    IsSparse,
    /// `[value]`: whether it has the shape that was assumed for it.
    HasShape,
    /// Leaves the tile, which has had no effect, to another body. A return follows.
    Retreat,
}

/// What a group function knows of its thread and of the running group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ContextField {
    /// The thread's scratch memory.
    Scratch,
    /// Its size.
    ScratchBytes,
    /// The part of it that all work-items share, up to the end of local memory.
    SharedBytes,
    /// The function that serves the kernel's requests.
    Host,
    /// Its first argument.
    HostState,
    /// What the loop along a row counts to.
    Width,
    /// What the loop over rows counts to.
    Height,
    /// What the loop over planes counts to.
    Depth,
}

impl ContextField {
    /// The extents of the loops over a group, by dimension.
    pub const EXTENTS: [Self; 3] = [Self::Width, Self::Height, Self::Depth];

    /// Its type.
    pub fn ty(self) -> Type {
        match self {
            Self::Scratch | Self::Host | Self::HostState => Type::PTR,
            _ => Type::I64,
        }
    }
}
