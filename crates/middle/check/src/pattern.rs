//! Places in memory that each work-item has for itself, if the launch is as the code expects.

use lockstep_ir::Grid;
use serde::{Deserialize, Serialize};

/// A work-item accesses `bytes` at a sum of multiples of its ids. All is modulo 2^32, where `int`
/// and `size_t` agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    pub steps: Vec<Step>,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Step {
    pub id: Id,
    /// The offset in the argument block of a second factor.
    pub argument: Option<u32>,
    pub factor: u32,
}

/// With its dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Id {
    Global(u8),
    Local(u8),
    Group(u8),
}

impl Pattern {
    /// Whether no two work-items share a byte: of one group, or else of the whole launch.
    pub fn keeps_apart(
        &self,
        grid: &Grid,
        within_group: bool,
        argument: impl Fn(u32) -> u32,
    ) -> bool {
        let stride = |id| {
            let steps = self.steps.iter().filter(|step| step.id == id);
            steps.fold(0_u32, |sum, step| {
                sum.wrapping_add(step.factor.wrapping_mul(step.argument.map_or(1, &argument)))
            })
        };
        // Each is a stride with the number of places that lie so far apart.
        let mut axes = Vec::new();
        for dim in 0..3 {
            let [global, local, group] =
                [Id::Global, Id::Local, Id::Group].map(|id| stride(id(dim as u8)));
            let (size, groups) =
                (grid.local[dim], if within_group { 1 } else { grid.groups()[dim] });
            axes.push((global.wrapping_add(local), size));
            axes.push((global.wrapping_mul(size as u32).wrapping_add(group), groups));
        }
        axes.retain(|&(_, count)| count > 1);
        let distance = |stride: u32| u64::from(stride.cast_signed().unsigned_abs());
        axes.sort_unstable_by_key(|&(stride, _)| distance(stride));
        let extent = axes.into_iter().try_fold(self.bytes, |extent, (stride, count)| {
            (distance(stride) >= extent).then_some(())?;
            distance(stride).checked_mul(count - 1)?.checked_add(extent)
        });
        extent.is_some_and(|extent| extent <= 1 << 32)
    }
}
