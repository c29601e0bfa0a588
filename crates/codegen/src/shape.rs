//! Cuts a launch into groups, where the user or the kernel leaves that to the device.

/// Enough units that threads finish together, and few enough that handing them out is free.
const UNITS_A_THREAD: u64 = 32;
/// The most work-items in a box.
const MAX_BOX: u64 = 1 << 20;
/// The size that kernels written for GPUs are used to.
const USUAL_GROUP: u64 = 256;

/// A local size that divides the global size, for a kernel that can tell what it is.
pub fn suggest_local_size(global: [u64; 3], threads: usize) -> [u64; 3] {
    let mut room = (items(global) / threads as u64).clamp(1, USUAL_GROUP);
    global.map(|size| {
        let divisors = (1..=room.min(size)).filter(|&divisor| size.is_multiple_of(divisor));
        let best = divisors.max_by_key(|&divisor| (divisor.is_multiple_of(16), divisor));
        room /= best.unwrap_or(1);
        best.unwrap_or(1)
    })
}

/// The box of work-items that one unit runs, for a kernel that cannot tell how it is cut. Rows stay
/// whole where they can, since memory is fastest in long runs.
pub fn free_box(global: [u64; 3], tile: [u32; 2], lanes: u32, threads: usize) -> [u64; 3] {
    let [columns, rows] = tile.map(u64::from);
    let share = items(global).div_ceil(threads as u64);
    let wanted = share.div_ceil(UNITS_A_THREAD).min(MAX_BOX);
    // With less than a tile for each thread, it is better that all have something to do.
    let (columns, rows) = if share < columns * rows { (lanes.into(), 1) } else { (columns, rows) };
    let rows = rows.min(global[1]);
    let x = wanted.div_ceil(rows).next_multiple_of(columns).min(global[0]);
    let y = (wanted.max(columns) / x).max(1).next_multiple_of(rows).min(global[1]);
    [x, y, (wanted.max(columns) / (x * y)).clamp(1, global[2])]
}

/// The work-items in a box, as far as they can be counted.
pub fn items(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}

/// Whether a group can have this size.
pub fn is_group(size: [u32; 3]) -> bool {
    (1..=crate::MAX_GROUP_SIZE as u64).contains(&items(size.map(u64::from)))
}
