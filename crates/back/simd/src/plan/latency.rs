//! How long chains of dependent instructions take, in the units of the cost table.
//!
//! A processor hides a chain only behind other work that it can see, and several vectors in one
//! body are such work.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Block, Function, Inst, Op, TernaryOp, UnaryOp, Value};
use lockstep_passes::nest::Nest;

use super::cost::Costs;

/// What one operation becomes.
pub struct Timing {
    pub latency: u32,
    pub instructions: u32,
}

/// What one pass waits for, however few work-items share it.
#[derive(Clone, Copy, Default)]
pub struct Waits {
    /// The part of its longest chain that the next pass cannot start behind.
    pub exposed: f64,
    /// The chain from one turn of a loop to the next.
    pub carried: f64,
}

/// For each loop by its header, and for the code outside all loops by the entry.
pub fn waits(costs: &Costs, timing: impl Fn(Value) -> Timing) -> SecondaryMap<Block, Waits> {
    #[derive(Clone, Copy, Default)]
    struct Ready {
        /// The level in which it was computed. Seen from another, it is there from the start.
        level: Option<Block>,
        after_start: u32,
        /// Absent if it does not depend on the previous turn.
        after_last_turn: Option<u32>,
    }
    let mut ready = SecondaryMap::<Value, Ready>::new();
    let mut longest = SecondaryMap::<Block, u32>::new();
    let mut carried = SecondaryMap::<Block, u32>::new();
    let mut sizes = SecondaryMap::<Block, u32>::new();
    let Costs { function, nest, .. } = *costs;
    for block in costs.usual_blocks() {
        let level = level_of(nest, block);
        let latest = |ready: &SecondaryMap<Value, Ready>, values: &[Value], delay: u32| {
            let here =
                || values.iter().map(|&value| ready[value]).filter(|it| it.level == Some(level));
            Ready {
                level: Some(level),
                after_start: here().map(|it| it.after_start).max().unwrap_or(0) + delay,
                after_last_turn: here()
                    .filter_map(|it| it.after_last_turn)
                    .max()
                    .map(|time| time + delay),
            }
        };
        for &param in function[block].params.iter().filter(|_| block == level) {
            ready[param] = Ready { level: Some(level), after_start: 0, after_last_turn: Some(0) };
        }
        for &value in &function[block].insts {
            let Timing { latency, instructions } = timing(value);
            ready[value] = latest(&ready, &function[value].args, latency);
            longest[level] = longest[level].max(ready[value].after_start);
            sizes[level] += instructions;
        }
        for edge in function[block].terminator.edges() {
            if edge.target == level {
                carried[level] = latest(&ready, &edge.args, 0).after_last_turn.unwrap_or(0);
            } else if level_of(nest, edge.target) == level {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    ready[param] = latest(&ready, &[param, arg], 0);
                }
            }
        }
    }
    let mut times = SecondaryMap::new();
    for (level, &size) in sizes.iter() {
        let unseen = f64::from(size) / f64::from(costs.machine.costs.lookahead);
        let exposed = f64::from(longest[level]) * unseen.min(1.0);
        times[level] = Waits { exposed, carried: carried[level].into() };
    }
    times
}

/// The innermost loop around a block, or the entry.
pub fn level_of(nest: &Nest, block: Block) -> Block {
    nest.loops.innermost(block).unwrap_or(Function::ENTRY)
}

/// The latency of an operation that is one instruction.
pub fn latency(inst: &Inst) -> u32 {
    use BinaryOp::*;
    4 * match inst.op {
        Op::Binary(FDiv | UDiv | SDiv | URem | SRem) | Op::Unary(UnaryOp::Sqrt) => 14,
        Op::Unary(UnaryOp::EstimatedInverseRoot) => 20,
        Op::Load(_) | Op::MaskedLoad(_) => 6,
        Op::Binary(FAdd | FSub | FMul | FMin | FMax | Mul | Scale)
        | Op::Unary(UnaryOp::Mantissa | UnaryOp::Exponent)
        | Op::Ternary(TernaryOp::Fma) => 4,
        Op::Compare(_) => 3,
        Op::Cast(_) if inst.ty.is_float() => 4,
        Op::Binary(_) | Op::Unary(_) | Op::Ternary(_) | Op::Select => 1,
        _ => 0,
    }
}
