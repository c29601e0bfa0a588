//! How a reduction over a range is cut into groups.

use lockstep_runtime::Device;

use crate::device;
use crate::header::lockstep_reduction_plan as Plan;

/// A group with more turns than this hides its own cost, so a larger range gets more groups.
const LONG_TURNS: u64 = 1024;

#[unsafe(no_mangle)]
extern "C" fn lockstep_plan_reduction(device: u32, points: u64, values: u64) -> Plan {
    let cut = device::numbered(device).unwrap_or_else(|_| Device::cpu()).limits().reduction;
    let turns = points.div_ceil(cut.items).max(1);
    // Each group pays once for each value.
    let weight = (values / 4).clamp(1, 8);
    let wanted = (turns / LONG_TURNS).clamp(cut.usual_groups, cut.most_groups) / weight;
    let turns_each = turns.div_ceil(wanted);
    Plan { items: cut.items, groups: turns.div_ceil(turns_each), block: turns_each * cut.items }
}
