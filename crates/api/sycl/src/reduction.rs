//! How a reduction over a range is cut into groups.
//!
//! The cut decides how floats round, so it depends on the kind of device and not on its size.

use crate::device;
use crate::header::lockstep_reduction_plan as Plan;

/// A CPU runs a group's vectors one after the other, so one vector reads memory in order.
const CPU: Cut = Cut { items: 16, usual_groups: 512, most_groups: 8192 };
const GPU: Cut = Cut { items: 256, usual_groups: 2048, most_groups: 2048 };
/// A group with more turns than this hides its own cost, so a larger range gets more groups.
const LONG_TURNS: u64 = 1024;

struct Cut {
    items: u64,
    usual_groups: u64,
    most_groups: u64,
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_plan_reduction(device: u32, points: u64, values: u64) -> Plan {
    let cut = if device::numbered(device).is_ok_and(|it| it.is_gpu()) { GPU } else { CPU };
    let turns = points.div_ceil(cut.items).max(1);
    // Each group pays once for each value.
    let weight = (values / 4).clamp(1, 8);
    let wanted = (turns / LONG_TURNS).clamp(cut.usual_groups, cut.most_groups) / weight;
    let turns_each = turns.div_ceil(wanted);
    Plan { items: cut.items, groups: turns.div_ceil(turns_each), block: turns_each * cut.items }
}
