//! The choices that a measurement may make in place of the cost model.
//!
//! None changes a result, and one that does not apply to a kernel is ignored. So any strategy is
//! right for any kernel.

use std::fmt;

use lockstep_ir::Dim;
use serde::{Deserialize, Serialize};

use crate::plan::Tile;

/// How to vectorize a kernel. What is absent is left to the cost model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Strategy {
    /// Work-items in a vector: a power of two up to 64.
    pub lanes: Option<u32>,
    /// The dimension that lanes run along.
    pub axis: Option<Dim>,
    /// Local arrays are stored by columns.
    pub transposes: Option<bool>,
    /// What the rows of a launch all read in a loop is copied into panels first.
    pub packs: Option<bool>,
    /// A lane that leaves the main loop takes the next work-item.
    pub refills: bool,
    /// Lanes at unrelated addresses take one instruction, and not one each.
    pub gathers: Option<bool>,
    /// No thread gets a copy of a buffer for its atomics. The caller sees to that.
    pub shares_buffers: bool,
    /// The index of a region, and its tile.
    pub tile: Option<(usize, Tile)>,
}

impl Strategy {
    /// Says how this differs from another.
    pub fn beside(self, other: Self) -> impl fmt::Display {
        let either = |is_on: bool, on: &str, off: &str| if is_on { on } else { off }.to_owned();
        match self {
            Self { refills: true, lanes: Some(lanes), .. } if !other.refills => {
                format!("{lanes} lanes that take the next work-item")
            }
            Self { lanes: Some(lanes), .. } if self.lanes != other.lanes => {
                format!("lane width {lanes}")
            }
            Self { axis: Some(axis), .. } if self.axis != other.axis => {
                format!("lanes along dimension {axis}")
            }
            Self { transposes: Some(is_on), .. } if self.transposes != other.transposes => {
                either(is_on, "local arrays by columns", "local arrays by rows")
            }
            _ if self.packs != other.packs => "panels that the rows share".to_owned(),
            _ if self.refills != other.refills => "lanes that wait for each other".to_owned(),
            Self { shares_buffers, .. } if shares_buffers != other.shares_buffers => {
                either(shares_buffers, "atomics on the buffer itself", "atomics on copies")
            }
            Self { gathers: Some(is_on), .. } if self.gathers != other.gathers => {
                either(is_on, "gather instructions", "no gather instructions")
            }
            Self { tile: Some((_, Tile { columns, rows })), .. } => {
                format!("{columns}x{rows} vectors together")
            }
            _ => "the same".to_owned(),
        }
    }
}
