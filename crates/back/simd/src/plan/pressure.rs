//! How many vector registers a body wants.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Value};

use super::cost::Costs;
use super::latency::level_of;

/// For each level, the most vector registers that its own values take at once. What a loop only
/// reads may as well be an operand in memory.
pub fn pressure(costs: &Costs) -> SecondaryMap<Block, u32> {
    let Costs { function, nest, .. } = *costs;
    let mut home = SecondaryMap::<Value, Option<Block>>::new();
    for &block in &nest.order {
        for &value in function[block].params.iter().chain(&function[block].insts) {
            home[value] = Some(level_of(nest, block));
        }
    }
    let mut now = SecondaryMap::<Block, u32>::new();
    let mut peak = SecondaryMap::<Block, u32>::new();
    let mut live = SecondaryMap::<Value, bool>::new();
    for block in costs.usual_blocks().into_iter().rev() {
        let (data, level) = (&function[block], level_of(nest, block));
        let mut mark = |value: Value, is_live: bool| {
            if home[value] != Some(level) || live[value] == is_live {
                return;
            }
            live[value] = is_live;
            if is_live {
                now[level] += registers(costs, value);
            } else {
                now[level] -= registers(costs, value);
            }
            peak[level] = peak[level].max(now[level]);
        };
        data.terminator.uses().for_each(|value| mark(value, true));
        for &value in data.insts.iter().rev() {
            mark(value, false);
            function[value].args.iter().for_each(|&arg| mark(arg, true));
        }
        data.params.iter().for_each(|&param| mark(param, false));
    }
    peak
}

/// The vector registers that a loop hands from one turn to the next.
pub fn carried(costs: &Costs, header: Block) -> u32 {
    costs.function[header].params.iter().map(|&param| registers(costs, param)).sum()
}

fn registers(costs: &Costs, value: Value) -> u32 {
    match costs.function[value].ty {
        ty if costs.is_varying(value) && ty.bits() > 1 => {
            costs.registers(ty) * costs.body.tile.copies(costs.body.shapes.of(value).spread)
        }
        _ => 0,
    }
}
