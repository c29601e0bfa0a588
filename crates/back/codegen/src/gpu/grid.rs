//! Cuts a launch into what one launch of the hardware can be.

use lockstep_ir::Grid;
use lockstep_planner::items;

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u64 = 1024;
/// The most in each of its dimensions.
pub const MAX_EXTENT: [u64; 3] = [1024, 1024, 64];

const MAX_GROUPS: [u64; 3] = [(1 << 31) - 1, 65535, 65535];
const USUAL_GROUP: u64 = 256;
/// Smaller groups cannot fill a multiprocessor.
pub(super) const LEAST_GROUP: u64 = 64;

/// Groups of one size, and few enough for the hardware.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub first_group: [u64; 3],
    pub groups: [u64; 3],
    pub size: [u64; 3],
}

/// With `has_surplus`, the groups at the far edges are as large as the others.
pub(super) fn parts(grid: Grid, has_surplus: bool) -> impl Iterator<Item = Part> {
    let runs = move |dim: usize| {
        let (global, local, most) = (grid.global[dim], grid.local[dim], MAX_GROUPS[dim]);
        let full = if has_surplus { global.div_ceil(local) } else { global / local };
        let rest = (!has_surplus && global % local > 0).then_some([full, 1, global % local]);
        let starts = (0..full).step_by(most as usize);
        starts.map(move |first| [first, most.min(full - first), local]).chain(rest)
    };
    runs(2).flat_map(move |z| runs(1).map(move |y| (y, z))).flat_map(move |(y, z)| {
        runs(0).map(move |x| {
            let [first_group, groups, size] = [0, 1, 2].map(|field| [x[field], y[field], z[field]]);
            Part { first_group, groups, size }
        })
    })
}

/// A local size that divides the global size, for a kernel that can tell what it is.
pub fn suggest_local_size(global: [u64; 3]) -> [u64; 3] {
    let [x, y, z] = lockstep_planner::suggest_local_size(global, 1);
    [x, y, (1..=MAX_EXTENT[2]).rfind(|&part| z.is_multiple_of(part)).unwrap_or(1)]
}

/// The size of a group for a kernel that cannot tell. It need not divide the global size.
pub(super) fn free_size(global: [u64; 3], multiprocessors: u64) -> [u64; 3] {
    let share = (items(global) / multiprocessors).clamp(LEAST_GROUP, USUAL_GROUP);
    let mut room = 1u64 << share.ilog2();
    // Neighbouring rows often share what they read, so a group takes several.
    let widest = if global[1] >= 4 { room / 4 } else { room }.max(32);
    [0, 1, 2].map(|dim| {
        let most = room.min(if dim == 0 { widest } else { MAX_EXTENT[dim] });
        let size = global[dim].min(most).next_power_of_two();
        room /= size;
        size
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_a_ragged_launch_beyond_the_limits() {
        let grid = Grid { global: [70, 200_001, 3], local: [32, 2, 3], offset: [0; 3], dims: 3 };
        let all: Vec<_> = parts(grid, false).collect();
        let covered: u64 = all.iter().map(|part| items(part.groups) * items(part.size)).sum();
        assert_eq!((all.len(), covered), (6, items(grid.global)));
        assert_eq!(all[5], Part { first_group: [2, 100_000, 0], groups: [1; 3], size: [6, 1, 3] });
        assert!(all.iter().all(|part| part.groups[1] <= MAX_GROUPS[1]));
    }
}
